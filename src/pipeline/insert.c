/* Chooses each input's insert model: the user's, or one inferred from a quick trial alignment of some of its first
 * pairs. */
#include <stdio.h>

#include "run.h"
#include "support/log.h"

typedef struct {
    ReadBatch pairs;  /* the leading ones, shuffled, so that any first few stand for all, also in a sorted file */
    KeptResults kept; /* of the first `aligned` reads, joined as if they were one batch's */
    uint32_t aligned;
} Trial;

/* That of nine reads in ten, or less. */
static int usual_read_length(const ReadBatch *batch) {
    uint32_t counts[MAX_READ_LENGTH + 1] = {0}, longer = 0;
    for (uint32_t i = 0; i < batch->count; i++)
        counts[min_int(batch_reads(batch)[i].length, MAX_READ_LENGTH)]++;
    int length = MAX_READ_LENGTH;
    for (; length > 0 && longer + counts[length] <= batch->count / 10; length--)
        longer += counts[length];
    return length;
}

static bool shuffle_pairs(const ReadBatch *leading, ReadBatch *pairs, Error *error) {
    *pairs = (ReadBatch){.text = leading->text, .paired = true};
    if (!buffer_reserve(&pairs->reads, leading->count * sizeof(Read), error))
        return false;
    Read *reads = (Read *)pairs->reads.data;
    for (uint32_t i = 0; i < leading->count && pairs->count < LEADING_READS; i++) {
        if (mate_offset(leading, i) <= 0)
            continue;
        uint32_t place = 2 * (uint32_t)(mix64(pairs->count) % (pairs->count / 2 + 1));
        for (uint32_t mate = 0; mate < 2; mate++) {
            reads[pairs->count + mate] = reads[place + mate];
            reads[place + mate] = batch_reads(leading)[i + mate];
        }
        pairs->count += 2;
    }
    return true;
}

static bool keep_next_batch(Flow *flow, Trial *trial, Error *error) {
    Slot *slot = flow_take_done(flow, error);
    if (!slot)
        return false;
    BatchResults results = job_results(slot->job);
    for (uint32_t i = 0; i < slot->batch.count; i++)
        if (!keep_read(&trial->kept, trial->aligned++, &results, i, error))
            return false;
    flow_put(flow, QUEUE_FREE, slot);
    return true;
}

/* Does nothing once the flow has stopped. */
static void send_batch(Run *run, const Input *input, const ReadBatch *pairs, uint32_t first, uint32_t end) {
    Slot *slot = flow_begin(&run->flow);
    if (!slot)
        return;
    slot->is_trial = true;
    slot_take_reads(slot, input, pairs, first, end);
    flow_put(&run->flow, QUEUE_WORK, slot);
}

/* Aligns on until `pairs` are done, or all. */
static bool extend_trial(Run *run, const Input *input, Trial *trial, uint32_t pairs, Error *error) {
    uint32_t end = (uint32_t)min_int64(2 * (int64_t)pairs, trial->pairs.count);
    int64_t share = run->aligners.gpu_count ? end : end / (uint32_t)run->options->threads + 1;
    uint32_t batch_reads = (uint32_t)(min_int64(run->batch_reads, share) + 1) / 2 * 2;
    int in_flight = 0;
    for (uint32_t sent = trial->aligned; sent < end || in_flight > 0; in_flight--) {
        for (; sent < end && in_flight < run->flow.slot_count; in_flight++) {
            uint32_t first = sent;
            sent = (uint32_t)min_int64((int64_t)first + batch_reads, end);
            send_batch(run, input, &trial->pairs, first, sent);
        }
        if (!keep_next_batch(&run->flow, trial, error))
            return false;
    }
    return true;
}

static void log_inference(const InsertInference *inference, uint32_t pairs, const char *label) {
    const InsertModel *model = &inference->model;
    if (inference->pairs)
        log_info("%s: %s, mean %d, spread %d, proper from %d to %d (inferred from %u of the first %u pairs)", label,
                 ORIENTATION_NAMES[model->orientation], model->mean, model->spread, model->min, model->max,
                 inference->pairs, pairs);
    else
        log_info("%s: %s, proper from %d to %d (the default, as the first %u pair%s can't tell; --insert sets it)",
                 label, ORIENTATION_NAMES[model->orientation], model->min, model->max, pairs, plural(pairs));
    if (inference->missed_amplicon)
        log_warning("%s: some pairs have the same two ends, %d bases apart, and are not proper, so variant callers may "
                    "skip them; if that is an amplicon, take it in with --insert MIN,MAX",
                    label, inference->missed_amplicon);
}

static bool infer(Run *run, Input *input, Trial *trial, const char *label, Error *error) {
    static const uint32_t SAMPLES[] = {QUICK_INSERT_SAMPLE_PAIRS, INSERT_SAMPLE_PAIRS};
    const Orientation *orientation = run->options->has_orientation ? &run->options->insert.orientation : NULL;
    InsertInference inference = {.wants_more = true};
    for (size_t i = 0; i < sizeof SAMPLES / sizeof *SAMPLES && inference.wants_more; i++) {
        if (!extend_trial(run, input, trial, SAMPLES[i], error))
            return false;
        BatchResults results = kept_results(&trial->kept);
        inference = infer_insert_model(&results, trial->aligned / 2, usual_read_length(&trial->pairs), orientation);
    }
    input->model = inference.model;
    log_inference(&inference, trial->pairs.count / 2, label);
    return true;
}

static bool choose_model(Run *run, Input *input, Error *error) {
    const RunOptions *options = run->options;
    char label[128] = "insert size";
    if (run->input_count > 1)
        (void)snprintf(label, sizeof label, "insert size of %s", input->options->read_group.id);
    if (options->has_insert) {
        InsertModel *model = &input->model;
        *model = options->insert;
        if (model->min == 0)
            model->min = min_int(0, overlapping_insert(model->orientation, usual_read_length(&input->leading)));
        log_info("%s: %s, proper from %d to %d (given)", label, ORIENTATION_NAMES[model->orientation], model->min,
                 model->max);
        return true;
    }
    Trial trial = {0};
    bool done = shuffle_pairs(&input->leading, &trial.pairs, error) &&
                kept_results_start(&trial.kept, trial.pairs.count, error) && infer(run, input, &trial, label, error);
    input->trial_reads = trial.pairs.reads;
    kept_results_free(&trial.kept);
    return done;
}

bool choose_insert_models(Run *run, Error *error) {
    for (Input *input = run->inputs; input < run->inputs + run->input_count; input++)
        if (input->has_model && !choose_model(run, input, error))
            return false;
    return true;
}
