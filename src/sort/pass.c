#include "pass.h"

#include <pthread.h>
#include <stdlib.h>

#include "support/buffer.h"
#include "support/log.h"
#include "support/parallel.h"

typedef struct {
    const PassPlan *plan;
    size_t slot_count; /* parts take the slots in a ring */
    double last_line;  /* the committing thread's */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    bool *is_ready; /* for each slot: its part is processed, and not yet committed */
    size_t committed;
    bool is_committing, failed;
} Pass;

bool pass_needs_host(const PassPlan *plan) {
    for (int i = 0; i < plan->consumer_count; i++)
        if (plan->consumers[i].process)
            return true;
    return false;
}

bool pass_adds_tag(const PassPlan *plan) {
    for (int i = 0; i < plan->consumer_count; i++)
        if (plan->consumers[i].adds_tag)
            return true;
    return false;
}

void queue_consumers_stages(const PassPlan *plan, const DeviceSlice *slice) {
    for (const PartConsumer *consumer = plan->consumers; consumer < plan->consumers + plan->consumer_count; consumer++)
        if (consumer->queue_stages)
            consumer->queue_stages(consumer->context, slice);
}

bool process_slice(const PassPlan *plan, const SortedPart *slice, Error *error) {
    for (const PartConsumer *consumer = plan->consumers; consumer < plan->consumers + plan->consumer_count; consumer++)
        if (consumer->process && !consumer->process(consumer->context, slice, error))
            return false;
    return true;
}

static bool commit_part(const PassPlan *plan, int slot, Error *error) {
    for (const PartConsumer *consumer = plan->consumers; consumer < plan->consumers + plan->consumer_count; consumer++)
        if (consumer->commit && !consumer->commit(consumer->context, slot, error))
            return false;
    return true;
}

/* Is called with the lock held, and lets go of it while it commits. */
static bool commit_ready_parts(Pass *pass, Error *error) {
    bool done = true;
    pass->is_committing = true;
    while (done && pass->is_ready[pass->committed % pass->slot_count]) {
        size_t slot = pass->committed % pass->slot_count;
        pthread_mutex_unlock(&pass->lock);
        done = commit_part(pass->plan, (int)slot, error);
        if (log_progress_is_due(&pass->last_line))
            log_progress("%s, %zu%% done", pass->plan->activity, 100 * pass->committed / pass->plan->part_count);
        pthread_mutex_lock(&pass->lock);
        pass->is_ready[slot] = false;
        pass->committed++;
        pthread_cond_broadcast(&pass->changed);
    }
    pass->is_committing = false;
    return done;
}

static bool handle_part(void *context, size_t number, int thread, Error *error) {
    Pass *pass = context;
    SortedPart part = {.number = number, .thread = thread, .slot = (int)(number % pass->slot_count)};
    pthread_mutex_lock(&pass->lock);
    while (!pass->failed && number >= pass->committed + pass->slot_count)
        pthread_cond_wait(&pass->changed, &pass->lock);
    bool is_pointless = pass->failed;
    pthread_mutex_unlock(&pass->lock);
    if (is_pointless)
        return true;
    bool done = pass->plan->read(pass->plan->context, pass->plan, &part, error);
    pthread_mutex_lock(&pass->lock);
    pass->is_ready[part.slot] = done;
    done = done && (pass->is_committing || pass->failed || commit_ready_parts(pass, error));
    pass->failed |= !done;
    pthread_cond_broadcast(&pass->changed);
    pthread_mutex_unlock(&pass->lock);
    return done;
}

bool run_pass(const PassPlan *plan, Error *error) {
    Pass pass = {
        .plan = plan,
        .slot_count = (size_t)plan->threads * PART_SLOTS_A_THREAD,
        .last_line = clock_seconds(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    pass.is_ready = allocate_zeroed(pass.slot_count, sizeof *pass.is_ready, error);
    bool done = pass.is_ready && parallel_for(plan->threads, plan->part_count, handle_part, &pass, error);
    free(pass.is_ready);
    pthread_cond_destroy(&pass.changed);
    pthread_mutex_destroy(&pass.lock);
    for (const PartConsumer *consumer = plan->consumers; consumer < plan->consumers + plan->consumer_count; consumer++)
        done = done && (!consumer->finish || consumer->finish(consumer->context, error));
    return done;
}
