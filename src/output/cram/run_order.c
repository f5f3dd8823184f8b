#include "run_order.h"

#include <stdlib.h>

EncodedRun *run_order_take(RunOrder *order, uint64_t number, Error *error) {
    pthread_mutex_lock(&order->lock);
    EncodedRun *run = order->spare;
    order->spare = run ? run->next : NULL;
    pthread_mutex_unlock(&order->lock);
    if (!run && !(run = allocate_zeroed(1, sizeof *run, error)))
        return NULL;
    run->next = NULL;
    run->number = number;
    run->bodies.size = 0;
    return run;
}

void run_order_add(RunOrder *order, EncodedRun *run) {
    pthread_mutex_lock(&order->lock);
    EncodedRun **link = &order->done;
    while (*link && (*link)->number < run->number)
        link = &(*link)->next;
    run->next = *link;
    *link = run;
    pthread_mutex_unlock(&order->lock);
}

bool run_order_write(RunOrder *order, CramFile *file, Error *error) {
    bool done = true;
    pthread_mutex_lock(&order->lock);
    for (EncodedRun *run; done && (run = order->done) && run->number == order->written; order->written++) {
        order->done = run->next;
        pthread_mutex_unlock(&order->lock);
        done = cram_write(file, &run->bodies, error);
        pthread_mutex_lock(&order->lock);
        run->next = order->spare;
        order->spare = run;
    }
    pthread_mutex_unlock(&order->lock);
    return done;
}

void free_runs(EncodedRun *first) {
    for (EncodedRun *run = first, *next; run; run = next) {
        next = run->next;
        buffer_free(&run->bodies);
        free(run);
    }
}

void run_order_free(RunOrder *order) {
    free_runs(order->done);
    free_runs(order->spare);
    pthread_mutex_destroy(&order->lock);
}
