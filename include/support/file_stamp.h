/* Tells whether an open input has been written to, by its size and its time of modification. The time of its last
 * change of status is left out, since a new link, name or mode moves that too. */
#pragma once
#include <sys/stat.h>

#include "support/error.h"

typedef struct {
    const char *name; /* borrowed, as is the descriptor */
    int descriptor;
    struct stat opened;
} FileStamp;

/* On failure, leaves the cause in errno. */
MUST_CHECK bool file_stamp_take(FileStamp *stamp, int descriptor, const char *name);

/* Fails if a regular file has changed since, and otherwise leaves `error` alone. Threads may call it at once. */
MUST_CHECK bool file_stamp_check(const FileStamp *stamp, Error *error);
