/* A read as the reverse strand shows it. Both routines write exactly `count` bytes, and return the new end. */
#pragma once

char *put_reversed(char *out, const char *bytes, int count);

/* Of upper-case IUPAC letters. */
char *put_reverse_complement(char *out, const char *letters, int count);
