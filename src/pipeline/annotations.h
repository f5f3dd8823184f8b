/* The known sites, the targets and the genes. They belong to the reference, so any number of sinks may share them at
 * once. */
#pragma once
#include "genes/gene_map.h"
#include "pipeline/postprocessing.h"

/* Zeroed, it can be freed. */
typedef struct {
    KnownSites *sites;  /* NULL without any */
    QcRegions *regions; /* NULL unless there are statistics of sorted output */
    GeneMap genes;
} Annotations;

/* Known sites go on loading in the background. Borrows the paths and the index. Call annotations_free even after a
 * failure. */
MUST_CHECK bool annotations_open(Annotations *annotations, const Postprocessing *post, bool sorted, const Index *index,
                                 int threads, Error *error);
void annotations_free(Annotations *annotations);
