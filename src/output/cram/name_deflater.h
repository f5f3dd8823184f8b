/* Gzip for read names. A general deflater looks for a match at every byte. But a name is either its mate's, or an
 * earlier name's opening followed by random digits, so one search a name does as well, in a tenth of the time. */
#pragma once
#include "support/buffer.h"

/* One thread's. The caller owns the result. */
typedef struct NameDeflater NameDeflater;
MUST_CHECK NameDeflater *name_deflater_new(Error *error);
void name_deflater_free(NameDeflater *deflater);

/* Replaces the buffer's bytes. Each name ends in a NUL, and has under 256 bytes with it. Reads up to COLUMN_SLACK bytes
 * past the last. */
MUST_CHECK bool deflate_names(NameDeflater *deflater, const char *names, size_t size, Buffer *out, Error *error);
