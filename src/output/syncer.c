/* A thread calls fdatasync. sync_file_range would make the one writer queue the pages and wait on a busy disk, and does
 * nothing on a container's overlay. */
#include "syncer.h"

#include <errno.h>

#include "support/descriptor.h"

enum { SYNC_BYTES = 64 << 20 }; /* a small part of a second's writing, and far more than a journal's commit costs */

static void *sync_in_background(void *argument) {
    Syncer *syncer = argument;
    if (!sync_contents(syncer->descriptor) && !syncer->failure)
        syncer->failure = errno;
    syncer->is_syncing = false;
    return NULL;
}

void syncer_stop(Syncer *syncer) {
    if (syncer->has_thread)
        pthread_join(syncer->thread, NULL);
    syncer->has_thread = false;
}

void syncer_add(Syncer *syncer, int descriptor, size_t size) {
    syncer->unsynced += size;
    if (syncer->unsynced < SYNC_BYTES || (syncer->has_thread && syncer->is_syncing))
        return;
    syncer_stop(syncer);
    syncer->descriptor = descriptor;
    syncer->unsynced = 0;
    syncer->is_syncing = true;
    /* A thread that can't be started only leaves more for the end. */
    syncer->has_thread = pthread_create(&syncer->thread, NULL, sync_in_background, syncer) == 0;
}

bool syncer_finish(Syncer *syncer, int descriptor) {
    syncer_stop(syncer);
    errno = syncer->failure;
    return !syncer->failure && sync_contents(descriptor);
}
