/* Threads take the shards' stripes in turn, and each checks, counts and hands its own to the sort. */
#include "pipeline/merge.h"

#include <pthread.h>
#include <stdlib.h>

#include "../sink.h"
#include "decode.h"
#include "support/log.h"
#include "support/parallel.h"

typedef struct {
    const MergeOptions *options;
    const ShardNote *note; /* the first shard's */
    char *index_path;
    Index *index;
    Sink sink;

    pthread_mutex_t lock; /* guards the rest */
    ShardSet shards;
    Progress progress;
    bool failed;
} Merge;

typedef struct {
    Stripe stripe;
    StripeDecoder decoder;
    Tally *tally;
    double seconds[ACTIVITIES];
} Worker;

static bool open_output(Merge *merge, Error *error) {
    const MergeOptions *options = merge->options;
    InputPaths inputs = {merge->index_path, options->paths, (size_t)options->path_count};
    return sink_open(&merge->sink, &options->output, &options->post, inputs, error);
}

static bool open_index(Merge *merge, Error *error) {
    log_info("index: %s", merge->index_path);
    if (!(merge->index = index_open(merge->index_path, merge->options->output.threads, error)))
        return false;
    index_ignore_alt(merge->index); /* the shards' header says which contigs were ALT */
    return checksum_reference(merge->index) == merge->note->reference ||
           FAIL(error, "%.400s was aligned to another reference than %.400s; name its own with -x",
                merge->shards.files->path, merge->index_path);
}

static bool choose_card(Merge *merge, Error *error) {
    const OutputOptions *output = &merge->options->output;
    size_t needed = output_card_bytes(output), cap = merge->options->devices.gpu_memory;
    Devices devices;
    CardInfo info;
    if (!devices_open(&merge->options->devices, output->threads, &devices, error))
        return false;
    if (devices.card_count == 0 || needed == 0)
        return true;
    if (!card_open(devices.cards[0], &info, error))
        return false;
    bool has_room = needed <= info.free_bytes && (cap == 0 || needed <= cap);
    return !has_room || output_use_card(merge->sink.output, devices.cards[0], error);
}

static Tally *new_tally(const Merge *merge, Error *error) {
    return tally_new(merge->index, merge->options->post.statistics_path, merge->note->split_as_secondary, error);
}

/* What a mistake on the command line can break is opened before anything large is loaded. */
static bool start(Merge *merge, Error *error) {
    const MergeOptions *options = merge->options;
    if (!shard_set_open(&merge->shards, options->paths, options->path_count, options->output.threads, error))
        return false;
    merge->note = &merge->shards.files->note;
    merge->index_path = index_find(options->index_name, merge->note->bisulfite, error);
    return merge->index_path && open_output(merge, error) && open_index(merge, error) && choose_card(merge, error) &&
           sink_start(&merge->sink, merge->index, merge->shards.header.text.data, error) &&
           (merge->progress.tally = new_tally(merge, error));
}

/* The stripe is empty at the end, and once another thread has failed. */
static bool take_stripe(Merge *merge, Stripe *stripe, Error *error) {
    pthread_mutex_lock(&merge->lock);
    double since = clock_seconds();
    stripe->records.size = 0;
    bool done = merge->failed || shard_set_take(&merge->shards, stripe, error);
    merge->failed |= !done;
    if (!merge->failed && stripe->records.size > 0)
        progress_add_batch(&merge->progress, stripe->reads, shard_set_progress(&merge->shards));
    merge->progress.seconds[ACTIVITY_READ] += clock_seconds() - since;
    pthread_mutex_unlock(&merge->lock);
    return done;
}

static bool sort_stripes(Merge *merge, Worker *worker, int thread, Error *error) {
    Stripe *stripe = &worker->stripe;
    while (take_stripe(merge, stripe, error)) {
        if (stripe->records.size == 0)
            return true;
        double taken = clock_seconds();
        BatchResults results;
        if (!decode_stripe(&worker->decoder, stripe, &results, error))
            return false;
        tally_batch(worker->tally, &worker->decoder.batch, &results);
        double counted = clock_seconds();
        if (!sort_add(merge->sink.sort, thread, stripe->records.data, stripe->records.size, &stripe->first_read, error))
            return false;
        worker->seconds[ACTIVITY_PARSE] += counted - taken;
        worker->seconds[ACTIVITY_ENCODE] += clock_seconds() - counted;
    }
    return false;
}

static bool work(void *context, size_t item, int thread, Error *error) {
    (void)item;
    Merge *merge = context;
    Worker worker = {.decoder = {.reference = index_reference(merge->index), .note = merge->note},
                     .tally = new_tally(merge, error)};
    bool done = worker.tally && sort_stripes(merge, &worker, thread, error);
    pthread_mutex_lock(&merge->lock);
    merge->failed |= !done;
    if (done)
        tally_add(merge->progress.tally, worker.tally);
    for (int activity = 0; activity < ACTIVITIES; activity++)
        merge->progress.seconds[activity] += worker.seconds[activity];
    pthread_mutex_unlock(&merge->lock);
    tally_free(worker.tally);
    stripe_decoder_free(&worker.decoder);
    buffer_free(&worker.stripe.records);
    return done;
}

static bool finish(Merge *merge, Error *error) {
    const ShardSet *shards = &merge->shards;
    InputFacts *inputs = allocate_zeroed((size_t)shards->count, sizeof *inputs, error);
    if (!inputs)
        return false;
    for (int i = 0; i < shards->count; i++)
        inputs[i] = (InputFacts){
            .paths = {shards->files[i].path}, .is_empty = shards->reads == 0, .stamps = {&shards->files[i].stamp}};
    RunFacts facts = {.command_line = merge->options->output.command_line,
                      .index_path = merge->index_path,
                      .inputs = inputs,
                      .input_count = (size_t)shards->count,
                      .threshold = merge->note->threshold};
    bool done = sink_finish(&merge->sink, &merge->progress, facts,
                            merge->note->pair_mates ? &merge->note->orientation : NULL, error);
    free(inputs);
    return done;
}

bool merge_run(const MergeOptions *options, Error *error) {
    Merge merge = {.options = options, .lock = PTHREAD_MUTEX_INITIALIZER, .progress = {.started = clock_seconds()}};
    int threads = options->output.threads;
    bool done = start(&merge, error);
    merge.progress.aligning_since = merge.progress.last_line = clock_seconds();
    done = done && parallel_for(threads, (size_t)threads, work, &merge, error) && finish(&merge, error);
    if (done)
        progress_summarize(&merge.progress);
    tally_free(merge.progress.tally);
    sink_close(&merge.sink);
    shard_set_close(&merge.shards);
    index_free(merge.index);
    free(merge.index_path);
    return done;
}
