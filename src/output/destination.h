/* Where one output goes. A regular file is written under a temporary name, and renamed only when it is whole.
 * Standard output, pipes and devices are written directly. */
#pragma once
#include <limits.h>
#include <stddef.h>
#include <sys/stat.h>

#include "error.h"

/* Zeroed, it is closed. It must not move while it is open. */
typedef struct {
    bool is_open;
    int descriptor;
    char name[PATH_MAX];      /* for messages */
    char target[PATH_MAX];    /* the path with links resolved, or empty when writing directly */
    char temporary[PATH_MAX]; /* empty unless that file exists */
    bool exists;
    struct stat status; /* of what is there already */
} Destination;

/* Looks at `path` without changing anything. "-" is standard output. */
MUST_CHECK bool destination_find(Destination *destination, const char *path, Error *error);

/* Whether writing would destroy the file at `path`, where "-" is standard input. */
bool destination_replaces(const Destination *destination, const char *path);
bool destinations_collide(const Destination *first, const Destination *second);

MUST_CHECK bool destination_open(Destination *destination, Error *error);
MUST_CHECK bool destination_write(Destination *destination, const void *bytes, size_t size, Error *error);

/* Some file systems report a failed write only here. */
MUST_CHECK bool destination_close(Destination *destination, Error *error);

/* Gives a closed file its name. */
MUST_CHECK bool destination_publish(Destination *destination, Error *error);

/* Closes, and removes a file that wasn't published. */
void destination_discard(Destination *destination);
