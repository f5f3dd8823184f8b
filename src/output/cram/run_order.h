/* Puts encoded runs of records back into the file's order. Threads may share it. */
#pragma once
#include <pthread.h>

#include "cram_file.h"

typedef struct EncodedRun {
    struct EncodedRun *next; /* in whichever list holds it */
    uint64_t number;         /* in the file */
    Buffer bodies;
} EncodedRun;

/* Zeroed but for the lock, it is empty. */
typedef struct {
    pthread_mutex_t lock;
    EncodedRun *done;  /* by their numbers */
    EncodedRun *spare; /* these keep their memory */
    uint64_t written;
} RunOrder;

/* An empty run, which is the caller's until run_order_add. */
MUST_CHECK EncodedRun *run_order_take(RunOrder *order, uint64_t number, Error *error);
void run_order_add(RunOrder *order, EncodedRun *run);

/* Writes the runs up to the first that is missing. For one thread at a time. */
MUST_CHECK bool run_order_write(RunOrder *order, CramFile *file, Error *error);

void free_runs(EncodedRun *first);
void run_order_free(RunOrder *order);
