#include "insert_trial.h"

static bool shuffle_pairs(const ReadBatch *all, ReadBatch *pairs, Error *error) {
    *pairs = (ReadBatch){.text = all->text, .paired = true};
    if (!buffer_reserve(&pairs->reads, all->count * sizeof(Read), error))
        return false;
    Read *reads = (Read *)pairs->reads.data;
    for (uint32_t i = 0; i < all->count && pairs->count < WINDOW_READS; i++) {
        if (mate_offset(all, i) <= 0)
            continue;
        uint32_t place = 2 * (uint32_t)(mix64(pairs->count) % (pairs->count / 2 + 1));
        for (uint32_t mate = 0; mate < 2; mate++) {
            reads[pairs->count + mate] = reads[place + mate];
            reads[place + mate] = batch_reads(all)[i + mate];
        }
        pairs->count += 2;
    }
    return true;
}

bool trial_start(Trial *trial, Run *run, Window *window, Error *error) {
    *trial = (Trial){.run = run, .window = window, .channel = {.run = run, .is_urgent = true, .spent = run->spent}};
    return shuffle_pairs(&window->reads, &window->pairs, error) &&
           kept_results_start(&trial->kept, window->pairs.count, error);
}

static bool keep_next_batch(Trial *trial, Error *error) {
    Flow *flow = &trial->run->crew->flow;
    Parcel *parcel = flow_take_done(flow, &trial->channel, error);
    if (!parcel)
        return false;
    if (parcel->state == PARCEL_FAILED) {
        *error = parcel->error;
        return false;
    }
    BatchResults results = job_results(parcel->job);
    for (uint32_t i = 0; i < parcel->batch.count; i++)
        if (!keep_read(&trial->kept, trial->aligned++, &results, i, error))
            return false;
    flow_recycle(flow, parcel);
    return true;
}

bool trial_extend(Trial *trial, uint32_t pairs, Error *error) {
    Run *run = trial->run;
    Window *window = trial->window;
    uint32_t end = (uint32_t)min_int64(2 * (int64_t)pairs, window->pairs.count);
    int64_t share = run->crew->aligners.gpu_count ? end : end / (uint32_t)run->options->threads + 1;
    uint32_t batch_reads = (uint32_t)(min_int64(run->batch_reads, share) + 1) / 2 * 2;
    for (uint32_t sent = trial->aligned; trial->aligned < end;) {
        /* The only parcels that are sure to come free are the trial's own, so it waits for another only when it has
         * none.
         */
        Parcel *parcel = sent < end ? flow_begin(&run->crew->flow, &trial->channel, sent == trial->aligned) : NULL;
        if (parcel) {
            uint32_t first = sent;
            sent = (uint32_t)min_int64((int64_t)first + batch_reads, end);
            parcel->is_trial = true;
            parcel_take_reads(parcel, window, &window->pairs, first, sent);
            flow_put(&run->crew->flow, QUEUE_WORK, parcel);
        } else if (!keep_next_batch(trial, error)) {
            flow_stop(&run->crew->flow, error);
            return false;
        }
    }
    return true;
}

void trial_free(Trial *trial) {
    kept_results_free(&trial->kept);
}
