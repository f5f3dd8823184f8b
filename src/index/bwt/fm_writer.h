/* Joins sorted ranges, in order, into the FM-index's sections of the file. */
#pragma once
#include "../writer.h"
#include "index/bwt/sorter.h"
#include "support/buffer.h"

/* Set `writer`, and zero the rest. */
typedef struct {
    RankBlock unfinished; /* the block that the last range ended in */
    IndexWriter *writer;
    uint64_t totals[4]; /* of each base in the finished blocks */
    uint64_t samples;   /* in the finished blocks */
    Superblock latest;  /* the totals at the start of this superblock */
    Buffer superblocks, sample_ranks;
} FmWriter;

/* Spoils `sorted`. The last range completes the sections. */
MUST_CHECK bool fm_writer_add(FmWriter *fm, BucketRange range, SortedRows *sorted, Error *error);
void fm_writer_free(FmWriter *fm);
