#include "flow.h"

#include <stdlib.h>
#include <string.h>

#include "support/log.h"

/* Every other parcel may be waiting for a trial's result. */
enum { URGENT_PARCELS = 2 };

bool flow_init(Flow *flow, int parcel_count, Error *error) {
    parcel_count += URGENT_PARCELS;
    *flow = (Flow){.parcels = allocate_zeroed((size_t)parcel_count, sizeof(Parcel), error)};
    if (!flow->parcels)
        return false;
    flow->parcel_count = parcel_count;
    pthread_mutex_init(&flow->lock, NULL);
    pthread_cond_init(&flow->parcel_is_done, NULL);
    for (int queue = 0; queue < QUEUE_COUNT; queue++)
        pthread_cond_init(&flow->queues[queue].changed, NULL);
    for (int i = 0; i < parcel_count; i++)
        flow_recycle(flow, &flow->parcels[i]);
    return true;
}

void flow_free(Flow *flow) {
    if (!flow->parcels)
        return;
    for (Parcel *parcel = flow->parcels; parcel < flow->parcels + flow->parcel_count; parcel++) {
        read_chunk_free(parcel->chunk);
        job_free(parcel->job);
        subsets_free(&parcel->subsets);
        encoded_batch_free(&parcel->encoded);
        buffer_free(&parcel->crossings);
    }
    for (int queue = 0; queue < QUEUE_COUNT; queue++)
        pthread_cond_destroy(&flow->queues[queue].changed);
    pthread_cond_destroy(&flow->parcel_is_done);
    pthread_mutex_destroy(&flow->lock);
    free(flow->parcels);
}

void flow_put(Flow *flow, QueueId queue, Parcel *parcel) {
    pthread_mutex_lock(&flow->lock);
    Parcel **link = &flow->queues[queue].first;
    while (*link && (*link)->turn <= parcel->turn)
        link = &(*link)->next;
    parcel->next = *link;
    *link = parcel;
    pthread_cond_signal(&flow->queues[queue].changed);
    pthread_mutex_unlock(&flow->lock);
}

void flow_finish(Flow *flow, Parcel *parcel) {
    pthread_mutex_lock(&flow->lock);
    if (!flow->stopped) {
        Parcel **link = &parcel->channel->done;
        while (*link && (*link)->number < parcel->number)
            link = &(*link)->next;
        parcel->next = *link;
        *link = parcel;
        if (parcel->number == parcel->channel->taken)
            pthread_cond_broadcast(&flow->parcel_is_done);
    }
    pthread_mutex_unlock(&flow->lock);
}

static void release_reads(Parcel *parcel) {
    window_release(parcel->window);
    parcel->window = NULL;
    read_chunk_empty(parcel->chunk);
}

/* The parcel freed last is used first, so a run that needs few parcels never touches the others' memory. */
void flow_recycle(Flow *flow, Parcel *parcel) {
    release_reads(parcel);
    subsets_forget(&parcel->subsets);
    parcel->models = NULL;
    parcel->is_trial = parcel->is_last = false;
    pthread_mutex_lock(&flow->lock);
    for (int activity = 0; parcel->run && activity < ACTIVITIES; activity++) {
        parcel->channel->spent[activity].wall += parcel->spent[activity].wall;
        parcel->channel->spent[activity].cpu += parcel->spent[activity].cpu;
        parcel->spent[activity] = (Times){0};
    }
    parcel->run = NULL;
    parcel->next = flow->queues[QUEUE_FREE].first;
    flow->queues[QUEUE_FREE].first = parcel;
    flow->free_count++;
    pthread_cond_broadcast(&flow->queues[QUEUE_FREE].changed);
    pthread_mutex_unlock(&flow->lock);
}

static Parcel *pop(Flow *flow, QueueId queue) {
    Parcel *parcel = flow->queues[queue].first;
    if (!parcel || flow->stopped)
        return NULL;
    flow->queues[queue].first = parcel->next;
    return parcel;
}

Parcel *flow_take(Flow *flow, QueueId queue) {
    pthread_mutex_lock(&flow->lock);
    Parcel *parcel = pop(flow, queue);
    for (; !parcel && !flow->stopped; parcel = pop(flow, queue))
        pthread_cond_wait(&flow->queues[queue].changed, &flow->lock);
    pthread_mutex_unlock(&flow->lock);
    return parcel;
}

bool flow_poll(Flow *flow, QueueId queue, bool wanted, Parcel **parcel) {
    pthread_mutex_lock(&flow->lock);
    *parcel = wanted ? pop(flow, queue) : NULL;
    bool running = !flow->stopped;
    pthread_mutex_unlock(&flow->lock);
    return running;
}

Parcel *flow_begin(Flow *flow, Channel *channel, bool waits) {
    int reserved = channel->is_urgent ? 0 : URGENT_PARCELS;
    pthread_mutex_lock(&flow->lock);
    while (waits && flow->free_count <= reserved && !flow->stopped)
        pthread_cond_wait(&flow->queues[QUEUE_FREE].changed, &flow->lock);
    Parcel *parcel = flow->free_count > reserved ? pop(flow, QUEUE_FREE) : NULL;
    if (parcel) {
        flow->free_count--;
        parcel->run = channel->run;
        parcel->channel = channel;
        parcel->number = channel->begun++;
        parcel->turn = channel->is_urgent ? 0 : ++flow->begun;
    }
    pthread_mutex_unlock(&flow->lock);
    return parcel;
}

Parcel *flow_take_done(Flow *flow, Channel *channel, Error *error) {
    pthread_mutex_lock(&flow->lock);
    while (!flow->stopped && !(channel->done && channel->done->number == channel->taken))
        pthread_cond_wait(&flow->parcel_is_done, &flow->lock);
    Parcel *parcel = flow->stopped ? NULL : channel->done;
    if (parcel) {
        channel->done = parcel->next;
        channel->taken++;
    }
    pthread_mutex_unlock(&flow->lock);
    if (!parcel)
        *error = flow->error;
    return parcel;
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
    for (Parcel *parcel = flow->parcels; parcel < flow->parcels + flow->parcel_count; parcel++)
        if (parcel->run == run) {
            release_reads(parcel);
            parcel->run = NULL;
        }
    pthread_mutex_unlock(&flow->lock);
}

void flow_stop(Flow *flow, const Error *error) {
    pthread_mutex_lock(&flow->lock);
    if (error && !flow->stopped)
        flow->error = *error;
    flow->stopped = true;
    pthread_cond_broadcast(&flow->parcel_is_done);
    for (int queue = 0; queue < QUEUE_COUNT; queue++)
        pthread_cond_broadcast(&flow->queues[queue].changed);
    pthread_mutex_unlock(&flow->lock);
}

void parcel_take_reads(Parcel *parcel, Window *window, const ReadBatch *reads, uint32_t first, uint32_t end) {
    parcel->state = PARCEL_PARSED;
    parcel->window = window_hold(window);
    parcel->batch = *reads;
    parcel->batch.count = end - first;
    parcel->batch.reads.data += sizeof(Read) * first;
    parcel->batch.reads.size = parcel->batch.reads.capacity = sizeof(Read) * parcel->batch.count;
    parcel->batch.originals = reads->originals ? reads->originals + first : NULL;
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
