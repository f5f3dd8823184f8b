#include "support/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "support/buffer.h"

typedef struct {
    ParallelBody *body;
    void *context;
    size_t count;
    atomic_size_t next_item;
    atomic_int next_thread;
    atomic_bool failed;
    Error *error;
} Loop;

static void *take_items(void *argument) {
    Loop *loop = argument;
    int thread = loop->next_thread++;
    Error error;
    for (size_t item = loop->next_item++; item < loop->count && !loop->failed; item = loop->next_item++)
        if (!loop->body(loop->context, item, thread, &error) && !atomic_exchange(&loop->failed, true))
            *loop->error = error;
    return NULL;
}

bool parallel_for(int threads, size_t count, ParallelBody *body, void *context, Error *error) {
    Loop loop = {.body = body, .context = context, .count = count, .error = error};
    size_t wanted = (size_t)threads < count ? (size_t)threads : count, started = 0;
    pthread_t *handles = allocate_zeroed(wanted, sizeof *handles, error);
    if (!handles)
        return false;
    /* The caller's thread works too, so a thread that can't be started only costs time. */
    while (started + 1 < wanted && pthread_create(&handles[started], NULL, take_items, &loop) == 0)
        started++;
    take_items(&loop);
    while (started > 0)
        pthread_join(handles[--started], NULL);
    free(handles);
    return !loop.failed;
}

static void *do_nothing(void *argument) {
    return argument;
}

bool thread_can_start(void) {
    pthread_t thread;
    return pthread_create(&thread, NULL, do_nothing, NULL) == 0 && pthread_join(thread, NULL) == 0;
}
