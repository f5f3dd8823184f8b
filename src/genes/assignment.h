/* Which gene a fragment counts for, by featureCounts' default rules: the only one whose exons its aligned bases touch,
 * or of several, the only one that both mates touch. */
#pragma once
#include "genes/expression.h"

/* The columns of the gene counts: whatever the strand, with read 1 on the gene's, and on the other. */
enum { COUNT_UNSTRANDED, COUNT_FORWARD, COUNT_REVERSE, COUNT_COLUMNS };

/* The rows of the gene counts. */
enum { ROW_NO_FEATURE, ROW_AMBIGUOUS, FIRST_GENE_ROW };

typedef struct {
    uint32_t rows[COUNT_COLUMNS];
    uint32_t bases[REGION_KINDS];
} Assignment;

/* Goes by the primary placements. `touched` is working memory. */
MUST_CHECK bool assign_fragment(const GeneMap *map, const Reference *reference, PlacedFragment fragment,
                                Buffer *touched, Assignment *assignment, Error *error);
