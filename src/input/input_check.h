/* Looks at an input's first reads for signs that it isn't what the command takes it for. */
#pragma once
#include "batch/reads.h"

/* Zeroed, it has seen nothing. */
typedef struct {
    bool finished;
    bool expects_mates; /* among single reads */
    uint32_t reads;
    uint32_t mate_neighbours; /* single reads that are named as the mate of the one before */
    uint32_t identical_pairs; /* pairs whose mates have the same bases and qualities */
    char lowest_quality, highest_quality;
    char last_name[MAX_NAME_LENGTH];
    size_t last_name_length;
} InputCheck;

/* Adds the next batch, and says whether the check has seen enough. */
bool input_check_add(InputCheck *check, const ReadBatch *batch);

/* Logs the warnings, and fails if the mates are copies. `names[1]` is NULL unless the mates have their own file. */
MUST_CHECK bool input_check_finish(InputCheck *check, const char *const names[2], bool phred64, Error *error);
