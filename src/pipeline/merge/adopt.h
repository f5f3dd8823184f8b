/* Checks a finished file's records, and changes them to suit the merged file. */
#pragma once
#include <stdatomic.h>

#include "merge_input.h"
#include "support/name_table.h"

typedef struct {
    int32_t number;  /* in the index */
    bool is_doubted; /* its M5 differs */
} AdoptedContig;

/* One file's. Zeroed, it can be freed. */
typedef struct {
    const char *path; /* borrowed, as is the reference */
    const Reference *reference;
    AdoptedContig *contigs; /* by the file's numbers */
    uint32_t contig_count;
    NameTable renamed_programs; /* from a @PG line's ID to the number that it gains, after a dot */
    bool clears_duplicates;     /* as they will be marked anew */
    bool refuses_bisulfite;
    atomic_bool has_mapped, has_bisulfite; /* among the records so far; the second goes by their tags */
} Adoption;

/* Replaces `adopted` with the records, which are then safe to sort and count. `first_number` counts those before them.
 */
MUST_CHECK bool adopt_records(Adoption *adoption, const Buffer *records, uint64_t first_number, Buffer *adopted,
                              Error *error);

typedef struct {
    char text[sizeof ".18446744073709551615"];
} IdSuffix;

/* Empty when the ID stays. */
IdSuffix program_suffix(const Adoption *adoption, const char *id, size_t length);

void adoption_free(Adoption *adoption);
