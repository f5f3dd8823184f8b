/* An input's insert models are checked at fixed places in it, and where a new read group starts. A check has a thread
 * of its own. It seldom changes a model, so the batches from its place on are aligned meanwhile, and once more if it
 * does.
 */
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
    uint64_t begun;       /* checks, after the first choice; the cutter's own */

    pthread_mutex_t lock; /* guards the rest */
    uint64_t ended;
    Parcel *waiting;        /* aligned, but their check has not ended */
    const ModelSet *models; /* as the last check that ended left them; NULL when mates are placed apart */
} InsertCheck;

/* Chooses the input's first models, and sets the reader's stop for the first check. The workers must be running, and
 * the cutter not yet. */
MUST_CHECK bool insert_check_begin(struct Run *run, struct Input *input, Error *error);

/* For the cutter, when the reader has stopped and the input's window has been read there: starts the check, and sets
 * the next stop. */
MUST_CHECK bool insert_check_start(struct Input *input, Error *error);

/* For the cutter: gives the parcel the models that are known so far, and to the workers. */
void insert_check_pass(struct Input *input, Parcel *parcel);

/* For a worker: whether the parcel was aligned with the models that its check chose. If not, the worker has lost it:
 * it comes back to the queue when the check has ended, and to be aligned again if need be. */
bool insert_check_confirm(Parcel *parcel);

/* Once the cutter has ended: waits for the thread. */
void insert_check_end(InsertCheck *check);
