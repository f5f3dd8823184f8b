#include "source_pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void keep_tail(SourcePipe *copy, const uint8_t *bytes, size_t count) {
    size_t fresh = count < PIPE_TAIL_BYTES ? count : PIPE_TAIL_BYTES;
    memmove(copy->tail, copy->tail + fresh, PIPE_TAIL_BYTES - fresh);
    memcpy(copy->tail + PIPE_TAIL_BYTES - fresh, bytes + count - fresh, fresh);
}

static void *copy_source(void *argument) {
    SourcePipe *copy = argument;
    Source *source = copy->source;
    for (;;) {
        copy->failed = !source_peek(source, 1, &copy->error);
        ssize_t count = copy->failed ? 0 : write(copy->sink, source->next, source->available);
        if (count <= 0)
            break;
        keep_tail(copy, source->next, (size_t)count);
        source_skip(source, (size_t)count);
    }
    close(copy->sink);
    return NULL;
}

bool source_pipe_start(SourcePipe *copy, Source *source, int *descriptor, Error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL(error, "cannot read %s: %s", source->name, strerror(errno));
    (void)fcntl(ends[1], F_SETPIPE_SZ, SOURCE_BUFFER_BYTES);
    *copy = (SourcePipe){.source = source, .sink = ends[1]};
    int status = pthread_create(&copy->thread, NULL, copy_source, copy);
    if (status != 0) {
        close(ends[0]);
        close(ends[1]);
        return FAIL(error, "cannot start a thread to read %s: %s", source->name, strerror(status));
    }
    copy->running = true;
    *descriptor = ends[0];
    return true;
}

void source_pipe_finish(SourcePipe *copy) {
    if (!copy->running)
        return;
    pthread_join(copy->thread, NULL);
    copy->running = false;
}
