/* Checks a finished file's records, and changes them to suit the merged file. */
#pragma once
#include "merge_input.h"

typedef struct {
    int32_t number;  /* in the index */
    bool is_doubted; /* its M5 differs */
} AdoptedContig;

/* Of a @PG line's ID. */
typedef struct {
    char from[256], to[256];
} Renaming;

/* One file's. Zeroed, it can be freed. */
typedef struct {
    const char *path; /* borrowed, as is the reference */
    const Reference *reference;
    AdoptedContig *contigs; /* by the file's numbers */
    uint32_t contig_count;
    Buffer renamings;
    bool clears_duplicates; /* as they will be marked anew */
} Adoption;

/* Replaces `adopted` with the records, which are then safe to sort and count. `first_number` counts those before them.
 */
MUST_CHECK bool adopt_records(const Adoption *adoption, const Buffer *records, uint64_t first_number, Buffer *adopted,
                              Error *error);

/* NULL when the ID stays. */
const char *renamed_program(const Adoption *adoption, const char *id, size_t length);

void adoption_free(Adoption *adoption);
