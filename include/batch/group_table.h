/* A header's read groups, numbered in the order of their IDs, and which of them a record is in. */
#pragma once
#include "batch/reads.h"

/* ID, SM, LB and PU. All but the first are NULL when the line lacks them. */
typedef struct {
    const char *id, *sample, *library, *unit;
} GroupLine;

/* Zeroed, it can be freed. Group number `count` stands for reads that are in none of the header's. */
typedef struct {
    char *text;       /* holds the strings */
    GroupLine *lines; /* and then one of NULLs, for that number */
    size_t count;
} GroupTable;

/* `header` is SAM's text, or some of its lines. Call group_table_free even after a failure. */
MUST_CHECK bool group_table_parse(GroupTable *table, const char *header, Error *error);
void group_table_free(GroupTable *table);

/* By the batch's read group, or else by the read's own RG tag. */
size_t group_in_batch(const GroupTable *table, const ReadBatch *batch, uint32_t number);

/* `id` needn't end in a NUL. */
size_t group_named(const GroupTable *table, const char *id, size_t length);

/* By a BAM record's RG tag. */
size_t group_of(const GroupTable *table, const char *record);
