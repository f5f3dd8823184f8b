#include "flow.h"

#include <stdlib.h>
#include <string.h>

#include "support/log.h"

/* Every other slot may be waiting for a trial's result. */
enum { URGENT_SLOTS = 2 };

bool flow_init(Flow *flow, int slot_count, Error *error) {
    slot_count += URGENT_SLOTS;
    *flow = (Flow){.slots = allocate_zeroed((size_t)slot_count, sizeof(Slot), error)};
    if (!flow->slots)
        return false;
    flow->slot_count = slot_count;
    pthread_mutex_init(&flow->lock, NULL);
    pthread_cond_init(&flow->slot_is_done, NULL);
    for (int queue = 0; queue < QUEUE_COUNT; queue++)
        pthread_cond_init(&flow->queues[queue].changed, NULL);
    for (int i = 0; i < slot_count; i++)
        flow_recycle(flow, &flow->slots[i]);
    return true;
}

void flow_free(Flow *flow) {
    if (!flow->slots)
        return;
    for (Slot *slot = flow->slots; slot < flow->slots + flow->slot_count; slot++) {
        read_chunk_free(slot->chunk);
        job_free(slot->job);
        subsets_free(&slot->subsets);
        encoded_batch_free(&slot->encoded);
        buffer_free(&slot->crossings);
    }
    for (int queue = 0; queue < QUEUE_COUNT; queue++)
        pthread_cond_destroy(&flow->queues[queue].changed);
    pthread_cond_destroy(&flow->slot_is_done);
    pthread_mutex_destroy(&flow->lock);
    free(flow->slots);
}

void flow_put(Flow *flow, QueueId queue, Slot *slot) {
    pthread_mutex_lock(&flow->lock);
    Slot **link = &flow->queues[queue].first;
    while (*link && (*link)->turn <= slot->turn)
        link = &(*link)->next;
    slot->next = *link;
    *link = slot;
    pthread_cond_signal(&flow->queues[queue].changed);
    pthread_mutex_unlock(&flow->lock);
}

void flow_finish(Flow *flow, Slot *slot) {
    pthread_mutex_lock(&flow->lock);
    if (!flow->stopped) {
        Slot **link = &slot->channel->done;
        while (*link && (*link)->number < slot->number)
            link = &(*link)->next;
        slot->next = *link;
        *link = slot;
        if (slot->number == slot->channel->taken)
            pthread_cond_broadcast(&flow->slot_is_done);
    }
    pthread_mutex_unlock(&flow->lock);
}

static void release_reads(Slot *slot) {
    window_release(slot->window);
    slot->window = NULL;
    read_chunk_empty(slot->chunk);
}

/* The slot freed last is used first, so a run that needs few slots never touches the others' memory. */
void flow_recycle(Flow *flow, Slot *slot) {
    release_reads(slot);
    subsets_forget(&slot->subsets);
    slot->models = NULL;
    slot->is_trial = slot->is_last = false;
    pthread_mutex_lock(&flow->lock);
    for (int activity = 0; slot->run && activity < ACTIVITIES; activity++) {
        slot->channel->spent[activity].wall += slot->spent[activity].wall;
        slot->channel->spent[activity].cpu += slot->spent[activity].cpu;
        slot->spent[activity] = (Times){0};
    }
    slot->run = NULL;
    slot->next = flow->queues[QUEUE_FREE].first;
    flow->queues[QUEUE_FREE].first = slot;
    flow->free_count++;
    pthread_cond_broadcast(&flow->queues[QUEUE_FREE].changed);
    pthread_mutex_unlock(&flow->lock);
}

static Slot *pop(Flow *flow, QueueId queue) {
    Slot *slot = flow->queues[queue].first;
    if (!slot || flow->stopped)
        return NULL;
    flow->queues[queue].first = slot->next;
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

Slot *flow_begin(Flow *flow, Channel *channel, bool waits) {
    int reserved = channel->is_urgent ? 0 : URGENT_SLOTS;
    pthread_mutex_lock(&flow->lock);
    while (waits && flow->free_count <= reserved && !flow->stopped)
        pthread_cond_wait(&flow->queues[QUEUE_FREE].changed, &flow->lock);
    Slot *slot = flow->free_count > reserved ? pop(flow, QUEUE_FREE) : NULL;
    if (slot) {
        flow->free_count--;
        slot->run = channel->run;
        slot->channel = channel;
        slot->number = channel->begun++;
        slot->turn = channel->is_urgent ? 0 : ++flow->begun;
    }
    pthread_mutex_unlock(&flow->lock);
    return slot;
}

Slot *flow_take_done(Flow *flow, Channel *channel, Error *error) {
    pthread_mutex_lock(&flow->lock);
    while (!flow->stopped && !(channel->done && channel->done->number == channel->taken))
        pthread_cond_wait(&flow->slot_is_done, &flow->lock);
    Slot *slot = flow->stopped ? NULL : channel->done;
    if (slot) {
        channel->done = slot->next;
        channel->taken++;
    }
    pthread_mutex_unlock(&flow->lock);
    if (!slot)
        *error = flow->error;
    return slot;
}

bool flow_check(Flow *flow, Error *error) {
    pthread_mutex_lock(&flow->lock);
    bool has_stopped = flow->stopped;
    pthread_mutex_unlock(&flow->lock);
    if (has_stopped)
        *error = flow->error;
    return !has_stopped;
}

void flow_reclaim(Flow *flow, const struct Run *run) {
    pthread_mutex_lock(&flow->lock);
    for (Slot *slot = flow->slots; slot < flow->slots + flow->slot_count; slot++)
        if (slot->run == run) {
            release_reads(slot);
            slot->run = NULL;
        }
    pthread_mutex_unlock(&flow->lock);
}

void flow_stop(Flow *flow, const Error *error) {
    pthread_mutex_lock(&flow->lock);
    if (error && !flow->stopped)
        flow->error = *error;
    flow->stopped = true;
    pthread_cond_broadcast(&flow->slot_is_done);
    for (int queue = 0; queue < QUEUE_COUNT; queue++)
        pthread_cond_broadcast(&flow->queues[queue].changed);
    pthread_mutex_unlock(&flow->lock);
}

void slot_take_reads(Slot *slot, Window *window, const ReadBatch *reads, uint32_t first, uint32_t end) {
    slot->state = SLOT_PARSED;
    slot->window = window_hold(window);
    slot->batch = *reads;
    slot->batch.count = end - first;
    slot->batch.reads.data += sizeof(Read) * first;
    slot->batch.reads.size = slot->batch.reads.capacity = sizeof(Read) * slot->batch.count;
    slot->batch.originals = reads->originals ? reads->originals + first : NULL;
}

bool start_thread(pthread_t *handle, void *(*body)(void *), void *argument, Error *error) {
    int status = pthread_create(handle, NULL, body, argument);
    return status == 0 || FAIL(error, "cannot start a thread: %s; use fewer (-t)", strerror(status));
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
