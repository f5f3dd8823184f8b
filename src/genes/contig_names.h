/* Matches an annotation's contigs with the reference's. Those that the reference lacks, such as patches, are left
 * out, unless the two only name them in different styles. */
#pragma once
#include "feature_file.h"
#include "index/index.h"
#include "support/name_table.h"

enum { SHOWN_NAME_BYTES = 100 };

typedef struct {
    const Index *index;
    NameTable numbers;
    size_t lacking; /* how many of the annotation's contigs the reference lacks */
    char first_lacking[SHOWN_NAME_BYTES];
} ContigNames;

#define NO_CONTIG UINT32_MAX

/* Call contig_names_free even after a failure. */
MUST_CHECK bool contig_names_init(ContigNames *names, const Index *index, Error *error);

/* For the file's last line. `*contig` may be NO_CONTIG. */
MUST_CHECK bool contig_names_find(ContigNames *names, const FeatureFile *file, const char *name, uint32_t *contig,
                                  Error *error);
void contig_names_free(ContigNames *names);
