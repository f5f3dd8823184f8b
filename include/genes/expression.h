/* What an RNA-seq sample's fragments add up to: counts for each gene and junction, and figures of the library. */
#pragma once
#include <stdio.h>

#include "genes/gene_map.h"
#include "genes/places.h"

typedef enum { SPLICE_GT_AG, SPLICE_GC_AG, SPLICE_AT_AC, SPLICE_OTHER, SPLICE_KINDS } SpliceKind;
typedef enum { IN_EXON, IN_INTRON, BETWEEN_GENES, REGION_KINDS } RegionKind;

/* Nothing but counters. All but the first three are of the fragments with one place. */
typedef struct {
    uint64_t unmapped, unique, multiple; /* fragments; a pair is unmapped when both mates are */
    uint64_t sense, antisense;    /* read 1 lies on its gene's strand, or on the other; without genes, its introns' */
    uint64_t bases[REGION_KINDS]; /* aligned ones; none without genes */
    uint64_t splices[SPLICE_KINDS], annotated_splices; /* a fragment counts once for each junction */
    uint64_t junctions, annotated_junctions;
} RnaFigures;

static inline uint64_t all_fragments(const RnaFigures *figures) {
    return figures->unmapped + figures->unique + figures->multiple;
}

static inline uint64_t placed_bases(const RnaFigures *figures) {
    return figures->bases[IN_EXON] + figures->bases[IN_INTRON] + figures->bases[BETWEEN_GENES];
}

typedef enum {
    STRANDEDNESS_UNKNOWN, /* too few fragments tell */
    STRANDEDNESS_NONE,
    STRANDEDNESS_FORWARD,
    STRANDEDNESS_REVERSE,
    STRANDEDNESS_MIXED,
} Strandedness;

Strandedness infer_strandedness(const RnaFigures *figures);
const char *strandedness_name(Strandedness strandedness);

typedef struct Expression Expression;

/* Borrows the map, which may have no genes, and the index. Splices and junctions are counted only `with_junctions`. The
 * caller owns the result. */
MUST_CHECK Expression *expression_new(const GeneMap *map, const Index *index, bool with_junctions, int threads,
                                      Error *error);
void expression_free(Expression *expression);

/* Threads may add at once, each under its own number. */
MUST_CHECK bool expression_add_slice(Expression *expression, int thread, const ReadBatch *batch,
                                     const BatchResults *results, ReadSlice slice, Error *error);

/* The same for BAM records that have been checked, where a read's other records follow its primary one. `has_mates`:
 * each read 1 is followed by its read 2. */
MUST_CHECK bool expression_add_records(Expression *expression, int thread, const char *records, size_t size,
                                       bool has_mates, Error *error);

/* Comes after the last fragment, and before what follows. */
MUST_CHECK bool expression_finish(Expression *expression, Error *error);
const RnaFigures *expression_figures(const Expression *expression);

/* In the formats of STAR's ReadsPerGene.out.tab and SJ.out.tab. */
void print_gene_counts(FILE *file, const Expression *expression);
void print_junction_counts(FILE *file, const Expression *expression);
