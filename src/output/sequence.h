/* A read's letters and qualities as records hold them. Each routine returns the new end. It may read READ_TEXT_SLACK
 * bytes past its input, and scribble on PUT_SLACK past that end. Letters are upper-case IUPAC ones. */
#pragma once
#include <stdbool.h>

char *put_reverse_complement(char *out, const char *letters, int count);

/* In BAM's four bits each. */
char *put_packed_letters(char *out, const char *letters, int count);

/* Each less `offset`. */
char *put_qualities(char *out, const char *qualities, int count, bool reverse, char offset);
