/* An annotation, arranged for finding what lies at a position. Immutable once opened, so threads may share it. */
#pragma once
#include "genes/genes.h"
#include "genes/junction_set.h"

/* A list of numbers for each segment, all end to end. */
typedef struct {
    uint32_t *starts; /* of each segment's, and one more */
    uint32_t *items;
} SegmentLists;

/* The reference is cut into segments at both ends of every exon. Zeroed, there is no annotation. */
typedef struct {
    Genes genes;
    JunctionSet junctions; /* every intron of MIN_INTRON bases or more */

    int64_t *bounds; /* segment i runs from bounds[i] to before bounds[i + 1]; together they cover the reference */
    uint32_t segment_count;
    uint32_t *bins;            /* as a JunctionOrder's: the segment that holds each bin's first base */
    bool *is_in_transcript;    /* in an exon or an intron */
    SegmentLists transcripts;  /* that have an exon there */
    SegmentLists gene_strands; /* the same by gene, each once: its number, shifted above a TranscriptStrand */
} GeneMap;

enum { STRAND_BITS = 2 };

/* Reads the file, and logs what it has. Call gene_map_free even after a failure. */
MUST_CHECK bool gene_map_open(GeneMap *map, const char *path, const Index *index, int threads, Error *error);
void gene_map_free(GeneMap *map);

static inline bool has_genes(const GeneMap *map) {
    return map->genes.gene_count > 0;
}

uint32_t segment_at(const GeneMap *map, int64_t position);
