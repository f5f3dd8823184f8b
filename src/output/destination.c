#include "destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/cleanup.h"
#include "support/descriptor.h"
#include "support/starts_with.h"

/* A pipe copies all that it carries twice, under one lock. From this size on a buffer has huge pages, which are quickly
 * replaced, so the first copy is spared. */
enum { LEAST_GIFT_BYTES = 4 << 20 };

enum { KEPT_NAME = 200 }; /* of the file's name in the temporary one, which must stay within NAME_MAX */

static const char STANDARD_OUTPUT[] = "standard output";

static bool destination_failed(const Destination *destination, Error *error) {
    const char *remedy = errno == EPIPE                       ? "; the program that reads it has stopped"
                         : errno == ENOSPC || errno == EDQUOT ? "; free some space, or write elsewhere"
                         : errno == ENOENT                    ? "; create its folder first"
                                                              : "";
    return FAIL(error, "cannot write %.700s: %s%s", destination->name, strerror(errno), remedy);
}

static bool fits_path(int length) {
    if (length < 0 || length >= PATH_MAX)
        errno = ENAMETOOLONG;
    return length >= 0 && length < PATH_MAX;
}

int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

bool follow_link(char path[PATH_MAX]) {
    char text[PATH_MAX];
    ssize_t size = readlink(path, text, sizeof text);
    int kept = size > 0 && text[0] != '/' ? folder_length(path) : 0;
    if (size <= 0 || !fits_path(kept + (int)size))
        return false;
    (void)snprintf(path + kept, PATH_MAX - (size_t)kept, "%.*s", (int)size, text);
    return true;
}

/* Unlike realpath, works for a file that doesn't exist yet, and follows a link to one. Sets errno on failure. */
static bool resolve(const char *name, char target[PATH_MAX]) {
    char path[PATH_MAX], text[PATH_MAX];
    if (!fits_path(snprintf(path, sizeof path, "%s", name)))
        return false;
    errno = 0;
    for (int links = 0; links < MAX_LINKS && follow_link(path);)
        links++;
    if (errno == ENAMETOOLONG)
        return false;
    char folder[PATH_MAX];
    return fits_path(snprintf(text, sizeof text, "%.*s.", folder_length(path), path)) && realpath(text, folder) &&
           fits_path(snprintf(target, PATH_MAX, "%s/%s", folder, path + folder_length(path)));
}

/* Such a path stands for a file that the shell has opened, perhaps to append to it. */
static bool names_a_descriptor(const char *path) {
    return starts_with(path, "/dev/fd/") || starts_with(path, "/proc/") || starts_with(path, "/dev/std");
}

bool destination_find(Destination *destination, const char *path, Error *error) {
    bool is_standard = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
    *destination = (Destination){.descriptor = is_standard ? STDOUT_FILENO : -1};
    if (!fits_path(snprintf(destination->name, PATH_MAX, "%s", is_standard ? STANDARD_OUTPUT : path)))
        return destination_failed(destination, error);
    destination->exists =
        (is_standard ? fstat(STDOUT_FILENO, &destination->status) : stat(path, &destination->status)) == 0;
    if (!destination->exists && errno != ENOENT)
        return destination_failed(destination, error);
    if (destination->exists && !S_ISREG(destination->status.st_mode))
        return true;
    if (is_standard || names_a_descriptor(path)) {
        if (!realpath(is_standard ? "/dev/stdout" : path, destination->redirected))
            *destination->redirected = '\0';
        return true;
    }
    /* A rename would go through a file's write protection. */
    if ((destination->exists && access(path, W_OK) != 0) || !resolve(path, destination->target))
        return destination_failed(destination, error);
    return true;
}

/* Devices, such as /dev/null and a terminal, may serve twice. */
static bool is_same_file(const Destination *destination, const struct stat *other) {
    return destination->exists && (S_ISREG(other->st_mode) || S_ISFIFO(other->st_mode)) &&
           destination->status.st_dev == other->st_dev && destination->status.st_ino == other->st_ino;
}

const Destination *find_replacer(const Destination *destinations, int count, const char *path) {
    const Destination *found = destinations, *end = destinations + count;
    while (found < end && !found->exists)
        found++;
    struct stat status;
    if (found == end || (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0)
        return NULL;
    while (found < end && !is_same_file(found, &status))
        found++;
    return found < end ? found : NULL;
}

bool destinations_collide(const Destination *first, const Destination *second) {
    return (*first->target && strcmp(first->target, second->target) == 0) ||
           (second->exists && is_same_file(first, &second->status));
}

static int create_temporary(Destination *destination) {
    const char *target = destination->target;
    unsigned tag = (unsigned)unique_tag();
    int descriptor = -1;
    cleanup_defer();
    cleanup_track(destination->temporary);
    if (fits_path(snprintf(destination->temporary, PATH_MAX, "%.*s.%08x.partial", folder_length(target) + KEPT_NAME,
                           target, tag)))
        descriptor = open(destination->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        *destination->temporary = '\0';
    else if (destination->exists)
        (void)fchmod(descriptor, destination->status.st_mode & ACCESSPERMS);
    cleanup_resume();
    return descriptor;
}

static bool is_pipe(const Destination *destination) {
    return destination->exists && S_ISFIFO(destination->status.st_mode);
}

bool destination_open(Destination *destination, Error *error) {
    if (*destination->target)
        destination->descriptor = create_temporary(destination);
    else if (strcmp(destination->name, "/dev/stderr") == 0) /* the log would write over a file opened anew */
        destination->descriptor = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (destination->descriptor < 0)
        destination->descriptor = open(destination->name, O_WRONLY | O_APPEND | O_CLOEXEC);
    destination->is_open = destination->descriptor >= 0;
    if (!destination->is_open)
        return destination_failed(destination, error);
    if (is_pipe(destination))
        widen_pipe(destination->descriptor);
    return true;
}

bool destination_write(Destination *destination, const void *bytes, size_t size, Error *error) {
    if (!write_all(destination->descriptor, bytes, size))
        return destination_failed(destination, error);
    if (*destination->temporary)
        syncer_add(&destination->syncer, destination->descriptor, size);
    return true;
}

bool destination_give(Destination *destination, char *bytes, size_t size, Error *error) {
    if (size < LEAST_GIFT_BYTES || !is_pipe(destination))
        return destination_write(destination, bytes, size, error);
    return give_to_pipe(destination->descriptor, bytes, size) || destination_failed(destination, error);
}

bool destination_close(Destination *destination, Error *error) {
    if (!destination->is_open)
        return true;
    if (*destination->temporary && !syncer_finish(&destination->syncer, destination->descriptor))
        return destination_failed(destination, error);
    destination->is_open = false;
    return close(destination->descriptor) == 0 || destination_failed(destination, error);
}

bool destination_publish(Destination *destination) {
    if (*destination->temporary && rename(destination->temporary, destination->target) != 0)
        return false;
    cleanup_forget(destination->temporary);
    *destination->temporary = '\0';
    return true;
}

void destination_discard(Destination *destination) {
    syncer_stop(&destination->syncer);
    if (destination->is_open)
        close(destination->descriptor);
    if (*destination->temporary)
        unlink(destination->temporary);
    cleanup_forget(destination->temporary);
    destination->is_open = false;
    *destination->temporary = '\0';
}
