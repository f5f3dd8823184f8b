/* A CRAM container and its slice each state how many records come before them in the file. A thread can't know that
 * while it encodes, so the number is put in afterwards. */
#pragma once
#include <stdint.h>

#include "support/buffer.h"

typedef struct {
    size_t old_size;
    uint32_t records;
    size_t slice_offset, slice_size; /* as the index gives them */
} ContainerFacts;

/* Appends a copy of the container, which is htslib's, of version 3 and with one slice, with `earlier_records` in it. */
MUST_CHECK bool renumber_container(const char *container, uint64_t earlier_records, Buffer *out, ContainerFacts *facts,
                                   Error *error);
