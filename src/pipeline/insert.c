/* Chooses each input's insert model: the user's, or one inferred from a trial alignment of its first pairs. */
#include <stdio.h>

#include "run.h"
#include "support/log.h"

/* The results of the leading pairs, joined as if they were one batch's. */
typedef struct {
    KeptResults kept;
    uint32_t reads;
} Trial;

static bool keep_next_batch(Flow *flow, Trial *trial, Error *error) {
    Slot *slot = flow_take_done(flow, error);
    if (!slot)
        return false;
    BatchResults results = job_results(slot->job);
    /* A trial of a mixed batch ends with its first subset. */
    const ReadBatch *aligned = slot->batch.mixed ? &slot->mixed.subset : &slot->batch;
    for (uint32_t i = 0; aligned->paired && i < aligned->count; i++)
        if (!keep_read(&trial->kept, trial->reads++, &results, i, error))
            return false;
    flow_put(flow, QUEUE_FREE, slot);
    return true;
}

/* Does nothing once the flow has stopped. */
static void send_batch(Run *run, const Input *input, uint32_t first, uint32_t end) {
    Slot *slot = flow_begin(&run->flow);
    if (!slot)
        return;
    slot->is_trial = true;
    slot_take_leading(slot, input, first, end);
    flow_put(&run->flow, QUEUE_WORK, slot);
}

static bool run_trial(Run *run, const Input *input, Trial *trial, Error *error) {
    int in_flight = 0;
    for (uint32_t sent = 0; sent < input->leading.count || in_flight > 0; in_flight--) {
        for (; sent < input->leading.count && in_flight < run->flow.slot_count; in_flight++) {
            uint32_t first = sent;
            sent = leading_batch_end(run, input, first, UINT32_MAX);
            send_batch(run, input, first, sent);
        }
        if (!keep_next_batch(&run->flow, trial, error))
            return false;
    }
    return true;
}

static void infer(const RunOptions *options, Input *input, const Trial *trial, const char *label) {
    const InsertModel *model = &input->model;
    BatchResults results = kept_results(&trial->kept);
    uint32_t pairs = trial->reads / 2;
    uint32_t used = insert_model_infer(&results, pairs, options->has_orientation ? &options->insert.orientation : NULL,
                                       &input->model);
    if (used)
        log_info("%s: %s, mean %d, spread %d, proper from %d to %d (inferred from %u of the first %u pairs)", label,
                 ORIENTATION_NAMES[model->orientation], model->mean, model->spread, model->min, model->max, used,
                 pairs);
    else
        log_info("%s: %s, proper from %d to %d (the default, as the first %u pair%s can't tell; --insert sets it)",
                 label, ORIENTATION_NAMES[model->orientation], model->min, model->max, pairs, plural(pairs));
}

static bool choose_model(Run *run, Input *input, Error *error) {
    const RunOptions *options = run->options;
    char label[128] = "insert size";
    if (run->input_count > 1)
        (void)snprintf(label, sizeof label, "insert size of %s", input->options->read_group.id);
    if (options->has_insert) {
        input->model = options->insert;
        log_info("%s: %s, proper from %d to %d (given)", label, ORIENTATION_NAMES[input->model.orientation],
                 input->model.min, input->model.max);
        return true;
    }
    Trial trial = {0};
    bool done = kept_results_start(&trial.kept, input->leading.count, error) && run_trial(run, input, &trial, error);
    if (done)
        infer(options, input, &trial, label);
    kept_results_free(&trial.kept);
    return done;
}

bool choose_insert_models(Run *run, Error *error) {
    for (Input *input = run->inputs; input < run->inputs + run->input_count; input++)
        if (input->has_model && !choose_model(run, input, error))
            return false;
    return true;
}
