/* Lets an input be read a second time. A file stays open, and a pipe's bytes are copied to a file with no name. */
#pragma once
#include <stddef.h>
#include <sys/stat.h>

#include "support/error.h"

/* The owner sets `folder`, for that copy, and zeroes the rest. */
typedef struct {
    const char *folder;
    bool is_open, is_copy;
    int descriptor;
    off_t start;
    struct stat opened; /* of a file, at its first reading */
} Replay;

/* At the first opening, of `descriptor`. */
MUST_CHECK bool replay_begin(Replay *replay, int descriptor, const char *name, Error *error);

/* For all that the first reading takes from a pipe. */
MUST_CHECK bool replay_keep(const Replay *replay, const void *bytes, size_t count, const char *name, Error *error);

/* Once the first reading is closed: a new descriptor at the input's start, or -1 with errno set. */
int replay_rewind(const Replay *replay);
void replay_close(Replay *replay);
