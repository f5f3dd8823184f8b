/*
 * Checks a record's fields while copying them into a batch. Each function may read and write up to FIELD_SLACK bytes
 * past its field, and a failure describes the problem but not its place.
 */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "support/buffer.h"

enum { FIELD_SLACK = 16 };

/* Takes `length` bytes of the room that a batch's text has reserved. Returns their offset. */
static inline uint32_t take_text(Buffer *text, size_t length) {
    text->size += length;
    return (uint32_t)(text->size - length);
}

/* Copies the header's first word. */
MUST_CHECK bool copy_name(const char *header, size_t header_length, char *name, size_t *length, Error *error);

/* The length of that word, which is left unchecked. */
size_t name_length_in(const char *header, size_t header_length);

/* The result is upper-case IUPAC letters. */
MUST_CHECK bool copy_bases(const char *field, size_t length, char *bases, Error *error);

/* The result is Phred+33. */
MUST_CHECK bool copy_qualities(const char *field, size_t length, bool phred64, char *qualities, Error *error);

/* Copies up to the first control character, or to `limit` bytes, and returns how many that is. */
size_t copy_printable(const char *field, size_t limit, char *text);

/* The name's length without a final slash and digit. */
size_t length_without_mate_suffix(const char *name, size_t length);

/* The length of the name that two mates share, without their suffixes, or 0 if these are not the names of mates. */
size_t shared_name_length(const char *first, size_t first_length, const char *second, size_t second_length);
