/* The two codes of a packed record. Each routine may read and scribble PACK_SLACK bytes past any of its arrays. */
#pragma once
#include <stdbool.h>

#include "pack.h"

/* For each PACK_SLACK bytes, writes a bit a byte, set where it differs from the expected one, and then those bytes.
 * Unless `advances`, `expected` is PACK_SLACK copies of one byte. Returns the end of the output. */
char *put_changes(char *out, const char *bytes, size_t count, const char *expected, bool advances);

/* Returns the end of the input. */
const char *take_changes(const char *in, char *bytes, size_t count, const char *expected, bool advances);

/* Packs an even `count` of bytes of BAM's SEQ at two bits a base. False for a letter besides A, C, G and T. */
bool put_bases(char *out, const char *bases, size_t count);
void take_bases(const char *in, char *bases, size_t count);
