/* Tells what a file that can't be read is, so that the message can name the remedy. */
#pragma once
#include <stddef.h>

#include "support/error.h"

/* Fails if a file's first bytes, after any inflating, are those of a known format that isn't plain text. */
MUST_CHECK bool refuse_known_format(const char *name, const void *bytes, size_t size, Error *error);
