#include "support/stream/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/buffer.h"
#include "support/descriptor.h"

static int open_path(const char *path) {
    /* Opening a FIFO would otherwise wait for its writer, which may be waiting for us to open the other one. */
    return strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

/* A file that changes between its two readings fails as one that changes during either. */
static bool use_replay(Source *source, Replay *replay, Error *error) {
    if (replay->is_open) {
        if (!replay->is_copy)
            source->stamp.opened = replay->opened;
        return file_stamp_check(&source->stamp, error);
    }
    source->copy = source->size < 0 ? replay : NULL;
    return replay_begin(replay, source->descriptor, source->name, error);
}

static bool open_descriptors(Source *source, const char *path, Replay *replay, Error *error) {
    bool is_stdin = strcmp(path, "-") == 0;
    source->descriptor = replay && replay->is_open ? replay_rewind(replay) : open_path(path);
    source->cancel_event = eventfd(0, EFD_CLOEXEC);
    source->name = strdup(is_stdin ? "standard input" : path);
    if (source->descriptor < 0 || source->cancel_event < 0 || !source->name ||
        !file_stamp_take(&source->stamp, source->descriptor, source->name))
        return FAIL(error, "cannot open %s: %s", path, strerror(errno));
    struct stat status = source->stamp.opened;
    if (S_ISDIR(status.st_mode))
        return FAIL(error, "cannot read %s: it is a folder; name a file in it", path);
    source->size = S_ISREG(status.st_mode) ? status.st_size : -1;
    if (S_ISREG(status.st_mode))
        source->offset = lseek(source->descriptor, 0, SEEK_CUR);
    if (S_ISFIFO(status.st_mode))
        widen_pipe(source->descriptor);
    return !replay || use_replay(source, replay, error);
}

Source *source_open(const char *path, Replay *replay, Error *error) {
    Source *source = allocate_zeroed(1, sizeof *source, error);
    if (!source)
        return NULL;
    source->next = source->buffer;
    if (!open_descriptors(source, path, replay, error)) {
        source_close(source);
        return NULL;
    }
    return source;
}

static bool read_descriptor(Source *source, void *bytes, size_t capacity, size_t *count, Error *error) {
    *count = 0;
    while (!source->ended && *count == 0) {
        struct pollfd waits[] = {{source->descriptor, POLLIN, 0}, {source->cancel_event, POLLIN, 0}};
        ssize_t result = source->size < 0 ? poll(waits, 2, -1) : 0;
        if (waits[1].revents)
            return FAIL(error, "reading %s was cancelled", source->name);
        if (result >= 0)
            result = read(source->descriptor, bytes, capacity);
        if (result < 0 && errno != EINTR && errno != EAGAIN)
            return FAIL(error, "cannot read %s: %s", source->name, strerror(errno));
        source->ended = result == 0;
        *count = result > 0 ? (size_t)result : 0;
    }
    source->offset += (int64_t)*count;
    return !source->copy || replay_keep(source->copy, bytes, *count, source->name, error);
}

bool source_peek(Source *source, size_t wanted, Error *error) {
    if (source->available >= wanted)
        return true;
    source->next = memmove(source->buffer, source->next, source->available);
    for (size_t count = 1; count > 0 && source->available < wanted; source->available += count)
        if (!read_descriptor(source, source->buffer + source->available, sizeof source->buffer - source->available,
                             &count, error))
            return false;
    return true;
}

bool source_read(Source *source, void *bytes, size_t capacity, size_t *count, Error *error) {
    *count = source->available < capacity ? source->available : capacity;
    memcpy(bytes, source->next, *count);
    source_skip(source, *count);
    for (size_t more = 1; more > 0 && *count < capacity; *count += more)
        if (!read_descriptor(source, (char *)bytes + *count, capacity - *count, &more, error))
            return false;
    return true;
}

bool source_read_at(const Source *source, void *bytes, size_t count, int64_t offset, Error *error) {
    ssize_t got = read_at(source->descriptor, bytes, count, (uint64_t)offset);
    if (got < 0)
        return FAIL(error, "cannot read %s: %s", source->name, strerror(errno));
    return (size_t)got == count ||
           FAIL(error, "%s shrank while it was being read; run again when nothing writes to it", source->name);
}

void source_cancel(Source *source) {
    (void)eventfd_write(source->cancel_event, 1);
}

void source_close(Source *source) {
    if (!source)
        return;
    if (source->descriptor >= 0)
        close(source->descriptor);
    if (source->cancel_event >= 0)
        close(source->cancel_event);
    free(source->name);
    free(source);
}
