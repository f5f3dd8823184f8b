#include "flow.h"

#include <stdlib.h>

#include "support/log.h"

bool flow_init(Flow *flow, int slot_count, Error *error) {
    *flow = (Flow){.slots = allocate_zeroed((size_t)slot_count, sizeof(Slot), error)};
    if (!flow->slots)
        return false;
    flow->slot_count = slot_count;
    pthread_mutex_init(&flow->lock, NULL);
    for (int queue = 0; queue < QUEUE_COUNT; queue++)
        pthread_cond_init(&flow->queues[queue].changed, NULL);
    for (int i = 0; i < slot_count; i++)
        flow_put(flow, QUEUE_FREE, &flow->slots[i]);
    return true;
}

void flow_free(Flow *flow) {
    if (!flow->slots)
        return;
    for (Slot *slot = flow->slots; slot < flow->slots + flow->slot_count; slot++) {
        read_chunk_free(slot->chunk);
        job_free(slot->job);
        mixed_batch_free(&slot->mixed);
        encoded_batch_free(&slot->encoded);
    }
    for (int queue = 0; queue < QUEUE_COUNT; queue++)
        pthread_cond_destroy(&flow->queues[queue].changed);
    pthread_mutex_destroy(&flow->lock);
    free(flow->slots);
}

void flow_put(Flow *flow, QueueId queue, Slot *slot) {
    pthread_mutex_lock(&flow->lock);
    Slot **link = &flow->queues[queue].first;
    /* The slot freed last is used first, so a run that needs few slots never touches the others' memory. */
    while (queue != QUEUE_FREE && *link && (*link)->number < slot->number)
        link = &(*link)->next;
    slot->next = *link;
    *link = slot;
    pthread_cond_signal(&flow->queues[queue].changed);
    pthread_mutex_unlock(&flow->lock);
}

static Slot *pop(Flow *flow, QueueId queue) {
    Slot *slot = flow->queues[queue].first;
    if (!slot || flow->stopped || (queue == QUEUE_DONE && slot->number != flow->next_done))
        return NULL;
    flow->queues[queue].first = slot->next;
    flow->next_done += queue == QUEUE_DONE;
    return slot;
}

Slot *flow_take(Flow *flow, QueueId queue) {
    pthread_mutex_lock(&flow->lock);
    Slot *slot = pop(flow, queue);
    for (; !slot && !flow->stopped; slot = pop(flow, queue))
        pthread_cond_wait(&flow->queues[queue].changed, &flow->lock);
    pthread_mutex_unlock(&flow->lock);
    return slot;
}

bool flow_poll(Flow *flow, QueueId queue, bool wanted, Slot **slot) {
    pthread_mutex_lock(&flow->lock);
    *slot = wanted ? pop(flow, queue) : NULL;
    bool running = !flow->stopped;
    pthread_mutex_unlock(&flow->lock);
    return running;
}

Slot *flow_begin(Flow *flow) {
    Slot *slot = flow_take(flow, QUEUE_FREE);
    if (slot)
        slot->number = flow->begun++;
    return slot;
}

Slot *flow_take_done(Flow *flow, Error *error) {
    Slot *slot = flow_take(flow, QUEUE_DONE);
    if (slot && slot->state != SLOT_FAILED)
        return slot;
    *error = slot ? slot->error : flow->error;
    return NULL;
}

void flow_stop(Flow *flow, const Error *error) {
    pthread_mutex_lock(&flow->lock);
    if (error && !flow->stopped)
        flow->error = *error;
    flow->stopped = true;
    for (int queue = 0; queue < QUEUE_COUNT; queue++)
        pthread_cond_broadcast(&flow->queues[queue].changed);
    pthread_mutex_unlock(&flow->lock);
}

Times times_now(void) {
    return (Times){clock_seconds(), seconds_on(CLOCK_THREAD_CPUTIME_ID)};
}

void times_add_since(Times *sum, Times *since) {
    Times now = times_now();
    sum->wall += now.wall - since->wall;
    sum->cpu += now.cpu - since->cpu;
    *since = now;
}
