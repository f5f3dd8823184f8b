/* Threads take the shards' stripes in turn, and then the parts of the finished files' collation. Each thread checks,
 * counts and hands its own to the sort. */
#include "pipeline/merge.h"

#include <pthread.h>
#include <stdlib.h>

#include "../sink.h"
#include "finished.h"
#include "sources.h"
#include "stripe_check.h"
#include "support/log.h"
#include "support/parallel.h"
#include "templates.h"

typedef struct {
    const MergeOptions *options;
    Postprocessing post; /* with the sort's share of the memory */
    char *index_path;
    Index *index;
    Sink sink;
    Collation *collation; /* of the finished files, once the shards are done */

    pthread_mutex_t lock; /* guards the rest */
    MergeSources sources;
    size_t parts_taken;
    Progress progress;
    bool failed;
} Merge;

typedef struct {
    Stripe stripe;
    RecordDecoder decoder;
    Tally *tally;
    double seconds[ACTIVITIES];
} Worker;

static bool open_output(Merge *merge, Error *error) {
    const MergeOptions *options = merge->options;
    InputPaths inputs = {merge->index_path, options->paths, (size_t)options->path_count};
    merge->post = options->post;
    merge->post.sort.memory /= merge->sources.has_finished ? 2 : 1;
    return sink_open(&merge->sink, &options->output, &merge->post, inputs, error);
}

static bool open_index(Merge *merge, Error *error) {
    log_info("index: %s", merge->index_path);
    if (!(merge->index = index_open(merge->index_path, merge->options->output.threads, error)))
        return false;
    index_ignore_alt(merge->index); /* the header says which contigs were ALT */
    return merge_sources_join(&merge->sources, merge->index, merge->index_path, merge->post.sort.mark_duplicates,
                              error);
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

/* A finished file's records are what their flags say. */
static bool splits_are_secondary(const Merge *merge) {
    return !merge->collation && merge->sources.note.split_as_secondary;
}

static Tally *new_tally(const Merge *merge, Error *error) {
    return tally_new(merge->index, merge->post.statistics_path, splits_are_secondary(merge), error);
}

/* What a mistake on the command line can break is opened before anything large is loaded. */
static bool start(Merge *merge, Error *error) {
    const MergeOptions *options = merge->options;
    if (!merge_sources_open(&merge->sources, options->paths, options->path_count, options->output.threads, error))
        return false;
    merge->index_path = index_find(options->index_name, merge->sources.note.bisulfite, error);
    return merge->index_path && open_output(merge, error) && open_index(merge, error) && choose_card(merge, error) &&
           sink_start(&merge->sink, merge->index, merge->sources.lines, error) &&
           (merge->progress.tally = new_tally(merge, error));
}

/* The stripe is empty at the end, and once another thread has failed. */
static bool take_stripe(Merge *merge, Stripe *stripe, Error *error) {
    pthread_mutex_lock(&merge->lock);
    double since = clock_seconds();
    stripe->records.size = 0;
    bool done = merge->failed || shard_set_take(&merge->sources.shards, stripe, error);
    stripe->first_read += merge->sources.has_finished; /* number 0 is then for records with no primary one */
    merge->failed |= !done;
    if (!merge->failed && stripe->records.size > 0)
        progress_add_batch(&merge->progress, stripe->reads, shard_set_progress(&merge->sources.shards));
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
        if (!sink_check(&merge->sink, error) || !check_stripe(stripe, index_reference(merge->index), error) ||
            !decode_records(&worker->decoder, stripe->records.data, stripe->records.size, true, &results, error))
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

/* Counts the reads of the thread's last part. False at the end, and once another thread has failed. */
static bool take_part(Merge *merge, uint64_t reads, size_t *part) {
    size_t count = collation_part_count(merge->collation);
    pthread_mutex_lock(&merge->lock);
    *part = merge->parts_taken++;
    progress_add_batch(&merge->progress, (uint32_t)reads, *part < count ? (double)*part / (double)count : 1);
    bool is_taken = !merge->failed && *part < count;
    pthread_mutex_unlock(&merge->lock);
    return is_taken;
}

static bool sort_parts(Merge *merge, Worker *worker, int thread, Error *error) {
    TemplateTaker taker = {&worker->decoder, worker->tally, merge->sink.sort, thread};
    Buffer *records = &worker->stripe.records;
    const Counters *counters = &worker->tally->counters;
    size_t part = 0;
    for (uint64_t counted = 0; take_part(merge, counters->reads - counted, &part);) {
        counted = counters->reads;
        double taken = clock_seconds();
        if (!sink_check(&merge->sink, error) || !collation_load(merge->collation, part, thread, records, error))
            return false;
        double loaded = clock_seconds();
        uint64_t first_read =
            1 + merge->sources.shards.reads + READ_NUMBERS_A_RECORD * collation_records_before(merge->collation, part);
        if (!take_templates(&taker, records, first_read, error))
            return false;
        worker->seconds[ACTIVITY_PARSE] += loaded - taken;
        worker->seconds[ACTIVITY_ENCODE] += clock_seconds() - loaded;
    }
    return true;
}

static bool work(void *context, size_t item, int thread, Error *error) {
    (void)item;
    Merge *merge = context;
    Worker worker = {.decoder = {.bisulfite = index_summary(merge->index).bisulfite,
                                 .split_as_secondary = splits_are_secondary(merge)},
                     .tally = new_tally(merge, error)};
    bool done = worker.tally && (merge->collation ? sort_parts : sort_stripes)(merge, &worker, thread, error);
    pthread_mutex_lock(&merge->lock);
    merge->failed |= !done;
    if (done)
        tally_add(merge->progress.tally, worker.tally);
    for (int activity = 0; activity < ACTIVITIES; activity++)
        merge->progress.seconds[activity] += worker.seconds[activity];
    pthread_mutex_unlock(&merge->lock);
    tally_free(worker.tally);
    record_decoder_free(&worker.decoder);
    buffer_free(&worker.stripe.records);
    return done;
}

static bool run_workers(Merge *merge, Error *error) {
    int threads = merge->options->output.threads;
    return parallel_for(threads, (size_t)threads, work, merge, error);
}

static bool take_shards(Merge *merge, Error *error) {
    MergeSources *sources = &merge->sources;
    bool done = sources->shards.count == 0 || run_workers(merge, error);
    for (int i = 0; i < sources->count; i++)
        merge_input_pause(&sources->inputs[i]);
    return done;
}

static bool take_finished(Merge *merge, Error *error) {
    const MergeSources *sources = &merge->sources;
    if (!sources->has_finished)
        return true;
    FinishedFiles files = {
        &merge->sink,       sources->inputs,
        sources->adoptions, sources->count,
        merge->index,       {merge->post.sort.memory, merge->sink.sort_folder, merge->options->output.threads, 0}};
    double since = clock_seconds();
    merge->collation = collate_finished_files(&files, error);
    merge->progress.seconds[ACTIVITY_READ] += clock_seconds() - since;
    bool done = merge->collation && run_workers(merge, error);
    collation_free(merge->collation);
    merge->collation = NULL;
    return done;
}

static bool finish(Merge *merge, Error *error) {
    const MergeSources *sources = &merge->sources;
    InputFacts *inputs = allocate_zeroed((size_t)sources->count, sizeof *inputs, error);
    if (!inputs)
        return false;
    for (int i = 0, shards = 0; i < sources->count; i++) {
        const MergeInput *input = &sources->inputs[i];
        input = input->is_shard ? sources->shards.files[shards++].input : input;
        inputs[i] = (InputFacts){.paths = {input->path},
                                 .is_empty = (input->is_shard ? sources->shards.reads : input->bam.count) == 0,
                                 .stamps = {&input->stamp}};
    }
    RunFacts facts = {.command_line = merge->options->output.command_line,
                      .index_path = merge->index_path,
                      .inputs = inputs,
                      .input_count = (size_t)sources->count,
                      .threshold = sources->note.threshold};
    bool done = sink_finish(&merge->sink, &merge->progress, facts,
                            sources->note.pair_mates ? &sources->note.orientation : NULL, error);
    free(inputs);
    return done;
}

bool merge_run(const MergeOptions *options, Error *error) {
    Merge merge = {.options = options, .lock = PTHREAD_MUTEX_INITIALIZER, .progress = {.started = clock_seconds()}};
    bool done = start(&merge, error);
    merge.progress.aligning_since = merge.progress.last_line = clock_seconds();
    done = done && take_shards(&merge, error) && take_finished(&merge, error) && finish(&merge, error);
    if (done)
        progress_summarize(&merge.progress);
    tally_free(merge.progress.tally);
    sink_close(&merge.sink);
    merge_sources_close(&merge.sources);
    index_free(merge.index);
    free(merge.index_path);
    if (done)
        progress_log_end(&merge.progress);
    return done;
}
