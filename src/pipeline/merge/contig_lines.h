/* Holds a file's @SQ lines against the index. */
#pragma once
#include "adopt.h"

typedef struct {
    const MergeInput *input;
    const Index *index;
    const char *index_path;
    /* We compute M5, and a CRAM file depends on it. Other programs copy it from a dictionary, which may be stale, so
     * there the records decide. */
    bool trusts_checksums;
} ContigCheck;

/* The file must have each of the index's contigs and no other, in any order. Fills in the adoption's contigs. Unless
 * `lines` is NULL, appends the file's lines to it in the index's order. */
MUST_CHECK bool match_contigs(const ContigCheck *check, Adoption *adoption, Buffer *lines, Error *error);
