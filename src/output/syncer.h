/* Gets a growing file onto the disk while it is being written, so that little is left to wait for at its end. */
#pragma once
#include <pthread.h>
#include <stddef.h>

#include "support/error.h"

/* Zeroed, it is idle. It must not move from syncer_add until syncer_stop. */
typedef struct {
    int descriptor;
    size_t unsynced; /* bytes written since the last sync began */
    bool has_thread;
    pthread_t thread;
    _Atomic bool is_syncing;
    int failure; /* the first sync's errno, or 0; the kernel reports a failure only once */
} Syncer;

/* Notes that `size` more bytes were written. Never waits for the disk. */
void syncer_add(Syncer *syncer, int descriptor, size_t size);

/* Waits until the whole file is on the disk. Sets errno on failure. */
MUST_CHECK bool syncer_finish(Syncer *syncer, int descriptor);

/* Comes before the descriptor is closed. */
void syncer_stop(Syncer *syncer);
