/* Chooses the insert model: the user's, or one inferred from a trial alignment of the input's first pairs. */
#include "log.h"
#include "run.h"

/* The trial batches' results, joined as if they were one batch's. */
typedef struct {
    Buffer reads, placements, cigars;
} Trial;

static bool keep_read(Trial *trial, const BatchResults *results, ReadResult read, Error *error) {
    const Placement *placements = results->placements;
    uint32_t first = read.first;
    read.first = (uint32_t)(trial->placements.size / sizeof(Placement));
    for (uint32_t i = first; i < first + read.count; i++) {
        Placement placement = placements[i];
        placement.cigar = (uint32_t)(trial->cigars.size / sizeof(uint32_t));
        if (!buffer_append(&trial->placements, &placement, sizeof placement, error) ||
            !buffer_append(&trial->cigars, results->cigars + placements[i].cigar,
                           placement.cigar_length * sizeof(uint32_t), error))
            return false;
    }
    return buffer_append(&trial->reads, &read, sizeof read, error);
}

static bool keep_next_batch(Flow *flow, Trial *trial, Error *error) {
    Slot *slot = flow_take_done(flow, error);
    if (!slot)
        return false;
    BatchResults results = job_results(slot->job);
    for (uint32_t i = 0; i < slot->batch.count; i++)
        if (!keep_read(trial, &results, results.reads[i], error))
            return false;
    flow_put(flow, QUEUE_FREE, slot);
    return true;
}

static bool run_trial(Run *run, Trial *trial, Error *error) {
    int in_flight = 0;
    for (uint32_t sent = 0; sent < run->head.fragments || in_flight > 0; in_flight--) {
        for (; sent < run->head.fragments && in_flight < run->flow.slot_count; in_flight++)
            send_head_batch(run, true, &sent);
        if (!keep_next_batch(&run->flow, trial, error))
            return false;
    }
    return true;
}

static void infer(Run *run, const Trial *trial) {
    const RunOptions *options = run->options;
    const InsertModel *model = &run->model;
    BatchResults results = {(const void *)trial->reads.data, (const void *)trial->placements.data,
                            (const void *)trial->cigars.data};
    uint32_t pairs = run->head.fragments;
    uint32_t used =
        insert_model_infer(&results, pairs, options->has_orientation ? &options->orientation : NULL, &run->model);
    if (used)
        log_info("insert size: %s, mean %d, spread %d, proper from %d to %d (inferred from %u of the first %u pairs)",
                 ORIENTATION_NAMES[model->orientation], model->mean, model->spread, model->min, model->max, used,
                 pairs);
    else
        log_info("insert size: %s, proper from %d to %d (the default, as the first %u pair%s can't tell; "
                 "--insert sets it)",
                 ORIENTATION_NAMES[model->orientation], model->min, model->max, pairs, plural(pairs));
}

bool choose_insert_model(Run *run, Error *error) {
    const RunOptions *options = run->options;
    if (options->has_insert) {
        run->model =
            insert_model_from_bounds(options->insert_bounds[0], options->insert_bounds[1], options->orientation);
        log_info("insert size: %s, proper from %d to %d (given)", ORIENTATION_NAMES[run->model.orientation],
                 run->model.min, run->model.max);
        return true;
    }
    Trial trial = {0};
    bool done = run_trial(run, &trial, error);
    if (done)
        infer(run, &trial);
    buffer_free(&trial.reads);
    buffer_free(&trial.placements);
    buffer_free(&trial.cigars);
    return done;
}
