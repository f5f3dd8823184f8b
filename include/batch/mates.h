/* Which BAM records are of one read, or of one pair. A name need only be unique within its read group. */
#pragma once
#include "batch/tag_walk.h"

/* 1 or 2 for a mate, 0 for a single read, and 3 for a paired read that is flagged as both mates or as neither. */
HOST_DEVICE int record_mate_number(const char *record) {
    int flags = record_core(record).flags, ends = flags & (BAM_FREAD1 | BAM_FREAD2);
    return !(flags & BAM_FPAIRED) ? 0 : ends == BAM_FREAD1 ? 1 : ends == BAM_FREAD2 ? 2 : 3;
}

static inline bool have_one_template(const char *first, const char *second) {
    return strcmp(record_name(first), record_name(second)) == 0 &&
           strcmp(record_read_group(first), record_read_group(second)) == 0;
}

/* In that order. */
static inline bool are_mates(const char *first, const char *second) {
    return record_mate_number(first) == 1 && record_mate_number(second) == 2 && have_one_template(first, second);
}
