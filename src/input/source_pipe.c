#include "source_pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void keep_tail(Relay *relay, const uint8_t *bytes, size_t count) {
    size_t fresh = count < RELAY_TAIL_BYTES ? count : RELAY_TAIL_BYTES;
    memmove(relay->tail, relay->tail + fresh, RELAY_TAIL_BYTES - fresh);
    memcpy(relay->tail + RELAY_TAIL_BYTES - fresh, bytes + count - fresh, fresh);
}

static void *copy_source(void *argument) {
    Relay *relay = argument;
    Source *source = relay->source;
    for (;;) {
        relay->failed = !source_peek(source, 1, &relay->error);
        ssize_t count = relay->failed ? 0 : write(relay->sink, source->next, source->available);
        if (count <= 0)
            break;
        keep_tail(relay, source->next, (size_t)count);
        source_skip(source, (size_t)count);
    }
    close(relay->sink);
    return NULL;
}

bool relay_start(Relay *relay, Source *source, int *descriptor, Error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL(error, "cannot read %s: %s", source->name, strerror(errno));
    (void)fcntl(ends[1], F_SETPIPE_SZ, SOURCE_BUFFER_BYTES);
    *relay = (Relay){.source = source, .sink = ends[1]};
    int status = pthread_create(&relay->thread, NULL, copy_source, relay);
    if (status != 0) {
        close(ends[0]);
        close(ends[1]);
        return FAIL(error, "cannot start a thread to read %s: %s", source->name, strerror(status));
    }
    relay->running = true;
    *descriptor = ends[0];
    return true;
}

void relay_finish(Relay *relay) {
    if (!relay->running)
        return;
    pthread_join(relay->thread, NULL);
    relay->running = false;
}
