/* BAI and CSI, built in pieces: each part of a sorted file is indexed by the thread that deflates it. */
#pragma once
#include "index/reference.h"
#include "support/buffer.h"

enum { MAX_INDEX_LEVELS = 7 };

/* Of the latest record, if it lies within one. */
typedef struct {
    bool is_set;
    int32_t contig;
    int64_t number;
} LastWindow;

/* Zeroed apart from the depth, it is empty. */
typedef struct {
    int depth; /* the levels of bins below the root */
    Buffer chunks, windows, contigs;
    size_t open_chunks[MAX_INDEX_LEVELS]; /* each level's last chunk, from 1 */
    LastWindow last_window;
    uint64_t unplaced;
} BamIndex;

/* BAI reaches 2^29 bases. */
bool needs_csi(const Reference *reference);
BamIndex bam_index_empty(const Reference *reference);
void bam_index_free(BamIndex *index);

/* Takes records in order. `begin` and `end` are virtual offsets: a block's place << 16 | the place in it. */
MUST_CHECK bool bam_index_add(BamIndex *index, const char *record, uint64_t begin, uint64_t end, Error *error);

/* For a piece whose offsets gave each block's number: `starts` has each one's place, and then the end of the last. */
void bam_index_place_blocks(BamIndex *piece, const uint64_t *starts);

/* Empties `piece` into `whole`. Its offsets counted from the file's byte `start`. */
MUST_CHECK bool bam_index_take(BamIndex *whole, BamIndex *piece, uint64_t start, Error *error);

/* The index's file. That of CSI is still to be deflated. */
MUST_CHECK bool bam_index_encode(BamIndex *index, uint32_t contig_count, Buffer *out, Error *error);
