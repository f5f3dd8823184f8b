/* The thread that owns a card, and keeps several batches in flight on it. */
#include <sys/prctl.h>
#include <time.h>

#include "crew.h"

enum {
    /* Each of a batch's 18 steps waits half a pause on average, while other batches keep the card busy. Each waking
     * interrupts a worker. */
    PAUSE_NANOSECONDS = 100000,
    /* While half the streams are free, the host is the limit. Its time is then worth more than a batch's. */
    LONG_PAUSE_NANOSECONDS = 400000,
    /* Linux would otherwise add 50 microseconds to every pause. */
    TIMER_SLACK_NANOSECONDS = 1000,
};

/* The parcels on a card, linked through `next`. */
typedef struct {
    Parcel *first;
    int count;
} InFlight;

static void hand_back(Flow *flow, InFlight *flight, const Job *finished) {
    for (Parcel **link = &flight->first; *link; link = &(*link)->next) {
        Parcel *parcel = *link;
        if (parcel->job == finished) {
            *link = parcel->next;
            flight->count--;
            parcel->state = PARCEL_ALIGNED;
            flow_put(flow, QUEUE_WORK, parcel);
            return;
        }
    }
}

/* Works from `parcel` on, until the card is idle or the flow has stopped. */
static bool keep_busy(Flow *flow, Gpu *gpu, Parcel *parcel, Error *error) {
    InFlight flight = {0};
    do {
        if (parcel) {
            parcel->next = flight.first;
            flight = (InFlight){parcel, flight.count + 1};
            if (!gpu_submit(gpu, parcel->job, error))
                return false;
        }
        Job *finished = NULL;
        if (!gpu_poll(gpu, &finished, error))
            return false;
        long pause = 2 * flight.count <= gpu_streams(gpu) ? LONG_PAUSE_NANOSECONDS : PAUSE_NANOSECONDS;
        if (finished)
            hand_back(flow, &flight, finished);
        else if (!parcel)
            nanosleep(&(struct timespec){.tv_nsec = pause}, NULL);
    } while (flight.count > 0 && flow_poll(flow, QUEUE_GPU, flight.count < gpu_streams(gpu), &parcel));
    return true;
}

void *delegator_main(void *argument) {
    Thread *thread = argument;
    Flow *flow = &thread->crew->flow;
    (void)prctl(PR_SET_TIMERSLACK, (unsigned long)TIMER_SLACK_NANOSECONDS);
    for (Parcel *parcel = flow_take(flow, QUEUE_GPU); parcel; parcel = flow_take(flow, QUEUE_GPU)) {
        Times since = times_now();
        Error error;
        if (!keep_busy(flow, thread->gpu, parcel, &error))
            flow_stop(flow, &error);
        times_add_since(&thread->busy, &since);
    }
    return NULL;
}
