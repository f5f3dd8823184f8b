/* CRAM gives a record's read group as the number of its line among the header's @RG lines. */
#pragma once
#include <stdint.h>

#include "output/header_lines.h"

/* Zeroed, it can be freed. Threads may share it. */
/* Zeroed, it stands for none. Borrows its ID from the header. */
typedef struct {
    HeaderField id;
    int32_t number;
} NumberedGroup;

typedef struct {
    NumberedGroup *slots; /* by a hash of the ID */
    int bits;
} ReadGroupNumbers;

/* Borrows the header, which is SAM's text with a NUL. */
MUST_CHECK bool read_group_numbers_init(ReadGroupNumbers *numbers, const char *header, Error *error);
void read_group_numbers_free(ReadGroupNumbers *numbers);

/* Its number is -1 when the group must be stored as a tag. */
NumberedGroup find_read_group(const ReadGroupNumbers *numbers, const char *id, size_t length);
