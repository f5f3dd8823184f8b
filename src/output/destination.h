/* Where one output goes. A regular file is written under a temporary name, and renamed only when it is whole and on the
 * disk. Standard output, pipes and devices are written directly. */
#pragma once
#include <limits.h>
#include <stddef.h>
#include <sys/stat.h>

#include "support/error.h"
#include "syncer.h"

enum { MAX_LINKS = 40 }; /* Linux's own limit on a chain */

/* Zeroed, it is closed. It must not move while it is open. */
typedef struct {
    bool is_open;
    int descriptor;
    char name[PATH_MAX];       /* for messages */
    char target[PATH_MAX];     /* the path with links resolved, or empty when writing directly */
    char redirected[PATH_MAX]; /* the regular file that a descriptor leads to, or empty */
    char temporary[PATH_MAX];  /* empty unless that file exists */
    bool exists;
    struct stat status; /* of what is there already */
    Syncer syncer;
} Destination;

/* Looks at `path` without changing anything. "-" is standard output. */
MUST_CHECK bool destination_find(Destination *destination, const char *path, Error *error);

/* Of the path up to and with its last slash. */
int folder_length(const char *path);

/* Replaces a symbolic link's path with the one that it leads to. False for anything else. */
bool follow_link(char path[PATH_MAX]);

/* The one of `count` destinations that would destroy the file at `path`, or NULL. "-" is standard input. */
const Destination *find_replacer(const Destination *destinations, int count, const char *path);
bool destinations_collide(const Destination *first, const Destination *second);

MUST_CHECK bool destination_open(Destination *destination, Error *error);
MUST_CHECK bool destination_write(Destination *destination, const void *bytes, size_t size, Error *error);

/* The same for a Buffer's bytes that are of no further use. It may change them. */
MUST_CHECK bool destination_give(Destination *destination, char *bytes, size_t size, Error *error);

/* Syncs a regular file first. Some file systems report a failed write only here. */
MUST_CHECK bool destination_close(Destination *destination, Error *error);

/* Gives a closed file its name. Takes no lock, and sets errno on failure. */
MUST_CHECK bool destination_publish(Destination *destination);

/* Closes, and removes a file that wasn't published. */
void destination_discard(Destination *destination);
