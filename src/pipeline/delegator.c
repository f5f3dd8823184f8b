/* The thread that owns a card, and keeps several batches in flight on it. */
#include <sys/prctl.h>
#include <time.h>

#include "crew.h"

enum {
    /* Each of a batch's 18 steps waits half a pause on average, while other batches keep the card busy. Each waking
     * interrupts a worker. */
    PAUSE_NANOSECONDS = 100000,
    /* Linux would otherwise add 50 microseconds to every pause. */
    TIMER_SLACK_NANOSECONDS = 1000,
};

/* The slots on a card, linked through `next`. */
typedef struct {
    Slot *first;
    int count;
} InFlight;

static void hand_back(Flow *flow, InFlight *flight, const Job *finished) {
    for (Slot **link = &flight->first; *link; link = &(*link)->next) {
        Slot *slot = *link;
        if (slot->job == finished) {
            *link = slot->next;
            flight->count--;
            slot->state = SLOT_ALIGNED;
            flow_put(flow, QUEUE_WORK, slot);
            return;
        }
    }
}

/* Works from `slot` on, until the card is idle or the flow has stopped. */
static bool keep_busy(Flow *flow, Gpu *gpu, Slot *slot, Error *error) {
    InFlight flight = {0};
    do {
        if (slot) {
            slot->next = flight.first;
            flight = (InFlight){slot, flight.count + 1};
            if (!gpu_submit(gpu, slot->job, error))
                return false;
        }
        Job *finished = NULL;
        if (!gpu_poll(gpu, &finished, error))
            return false;
        if (finished)
            hand_back(flow, &flight, finished);
        else if (!slot)
            nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
    } while (flight.count > 0 && flow_poll(flow, QUEUE_GPU, flight.count < gpu_streams(gpu), &slot));
    return true;
}

void *delegator_main(void *argument) {
    Thread *thread = argument;
    Flow *flow = &thread->crew->flow;
    (void)prctl(PR_SET_TIMERSLACK, (unsigned long)TIMER_SLACK_NANOSECONDS);
    for (Slot *slot = flow_take(flow, QUEUE_GPU); slot; slot = flow_take(flow, QUEUE_GPU)) {
        Times since = times_now();
        Error error;
        if (!keep_busy(flow, thread->gpu, slot, &error))
            flow_stop(flow, &error);
        times_add_since(&thread->busy, &since);
    }
    return NULL;
}
