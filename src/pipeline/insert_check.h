/* An input's insert models are checked at fixed places in it, and where a new read group starts. A check has a thread
 * of its own. The batches from its place on wait for it, while earlier ones go on and the cutter cuts more. */
#pragma once
#include "flow.h"

struct Run;
struct Input;

/* Zeroed, with its lock initialized, it is idle. */
typedef struct {
    struct Run *run;
    Window *window;
    pthread_t thread;
    bool has_thread;
    bool *is_group_known; /* by its number: a window has shown it, so it needs no check of its own */

    pthread_mutex_t lock; /* guards the rest */
    bool is_running;
    Parcel *waiting;
    const ModelSet *models; /* for the next batch, unless a check is running; NULL when mates are placed apart */
} InsertCheck;

/* Chooses the input's first models, and sets the reader's stop for the first check. The workers must be running, and
 * the cutter not yet. */
MUST_CHECK bool insert_check_begin(struct Run *run, struct Input *input, Error *error);

/* For the cutter, when the reader has stopped and the input's window has been read there: starts the check, and sets
 * the next stop. */
MUST_CHECK bool insert_check_start(struct Input *input, Error *error);

/* For the cutter: gives the parcel its models, and to the workers, now or once those are known. */
void insert_check_pass(struct Input *input, Parcel *parcel);

/* Once the cutter has ended: waits for the thread. */
void insert_check_end(InsertCheck *check);
