/* Threads take the shards' stripes in turn, and each checks, counts and hands its own to the sort. With any finished
 * file, all records are first collated by name, and the threads take the collation's parts instead. */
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
    Postprocessing post; /* with the assay, and the sort's share of the memory */
    char *index_path;
    Index *index;
    Annotations annotations;
    CardDeflaters deflaters;
    Sink sink;
    Collation *collation; /* NULL for shards alone */
    bool is_collated;

    pthread_mutex_t lock; /* guards the rest */
    MergeSources sources;
    size_t parts_taken;
    Progress progress;
    bool failed;
} Merge;

typedef struct {
    Stripe stripe;
    Buffer spare;
    Tally *tally;
    double seconds[ACTIVITIES];
} Worker;

static bool open_output(Merge *merge, Error *error) {
    const MergeOptions *options = merge->options;
    InputPaths inputs = {merge->index_path, options->paths, (size_t)options->path_count};
    merge->post = options->post;
    merge->post.sort.memory /= merge->sources.has_finished ? 2 : 1;
    merge->post.sort.bisulfite = merge->sources.has_finished; /* as their tags may turn out to say */
    Assay *assay = &merge->post.assay;
    if (!options->has_preset)
        *assay = merge->sources.assay;
    assay->is_rna |= options->post.rna.genes_path || options->post.rna.junctions_path;
    assay->expects_treated = merge->sources.assay.expects_treated;
    assay->expects_complement = merge->sources.assay.expects_complement;
    return sink_open(&merge->sink, &options->output, &merge->post, inputs, error);
}

static bool open_index(Merge *merge, Error *error) {
    log_info("index: %s", merge->index_path);
    if (!(merge->index = index_open(merge->index_path, merge->options->output.threads, error)))
        return false;
    index_ignore_alt(merge->index); /* the header says which contigs were ALT */
    return merge_sources_join(&merge->sources, merge->index, merge->index_path, &merge->post, error);
}

/* Compressing saves the host most, so sorting gets what that leaves of the card's memory. */
static bool choose_card(Merge *merge, Error *error) {
    const OutputOptions *output = &merge->options->output;
    Devices devices;
    CardInfo info;
    if (!devices_open(&merge->options->devices, output->threads, &devices, error))
        return false;
    if (devices.card_count == 0)
        return true;
    if (!card_open(devices.cards[0], &info, error))
        return false;
    size_t cap = merge->options->devices.gpu_memory, room = cap && cap < info.free_bytes ? cap : info.free_bytes;
    size_t deflating = output_card_bytes(output) <= room ? output_card_bytes(output) : 0;
    if (deflating && !card_deflaters_open(&merge->deflaters, devices.cards[0], output, error))
        return false;
    SortCardOptions sorting = sink_sorting(output, &merge->post, merge->index, devices.cards[0]);
    merge->sink.sort_card = sort_card_open(&sorting, room - deflating);
    return true;
}

static bool start_sink(Merge *merge, Error *error) {
    const OutputOptions *output = &merge->options->output;
    output_borrow_deflaters(merge->sink.output, &merge->deflaters);
    return annotations_open(&merge->annotations, &merge->post, output->sorted, merge->index, output->threads, error) &&
           sink_start(&merge->sink, merge->index, &merge->annotations, merge->sources.lines, error);
}

/* What a mistake on the command line can break is opened before anything large is loaded. */
static bool start(Merge *merge, Error *error) {
    const MergeOptions *options = merge->options;
    if (!merge_sources_open(&merge->sources, options->paths, options->path_count, options->output.threads, error))
        return false;
    bool is_bisulfite = merge->sources.assay.expects_treated || merge->sources.assay.expects_complement;
    merge->index_path = index_find(options->index_name, is_bisulfite, error);
    return merge->index_path && open_output(merge, error) && open_index(merge, error) && choose_card(merge, error) &&
           start_sink(merge, error) && (merge->progress.tally = sink_new_tally(&merge->sink, error));
}

/* The stripe is empty at the end, and once another thread has failed. */
static bool take_stripe(Merge *merge, Stripe *stripe, Error *error) {
    pthread_mutex_lock(&merge->lock);
    double since = clock_seconds();
    stripe->records.size = 0;
    bool done = merge->failed || shard_set_take(&merge->sources.shards, stripe, error);
    merge->failed |= !done;
    if (!merge->failed && !merge->collation && stripe->records.size > 0)
        progress_add_batch(&merge->progress, stripe->reads, shard_set_progress(&merge->sources.shards));
    merge->progress.seconds[ACTIVITY_READ] += clock_seconds() - since;
    pthread_mutex_unlock(&merge->lock);
    return done;
}

static bool pass_on_stripe(Merge *merge, Worker *worker, int thread, Error *error) {
    Stripe *stripe = &worker->stripe;
    uint64_t file = (uint64_t)(stripe->input - merge->sources.inputs);
    if (merge->collation)
        return collation_add(merge->collation, thread, &stripe->records,
                             file << COLLATION_FILE_SHIFT | stripe->first_record, error);
    TemplateTaker taker = {worker->tally, &merge->sink, &worker->spare, thread};
    return take_whole_templates(&taker, &stripe->records, stripe->first_read, error);
}

static bool take_stripes(Merge *merge, Worker *worker, int thread, Error *error) {
    while (take_stripe(merge, &worker->stripe, error)) {
        if (worker->stripe.records.size == 0)
            return true;
        double taken = clock_seconds();
        if (!sink_check(&merge->sink, error) || !check_stripe(&worker->stripe, index_reference(merge->index), error))
            return false;
        double checked = clock_seconds();
        if (!pass_on_stripe(merge, worker, thread, error))
            return false;
        worker->seconds[ACTIVITY_PARSE] += checked - taken;
        worker->seconds[ACTIVITY_ENCODE] += clock_seconds() - checked;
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
    TemplateTaker taker = {worker->tally, &merge->sink, &worker->spare, thread};
    Buffer *records = &worker->stripe.records;
    const Counters *counters = &worker->tally->counters;
    size_t part = 0;
    for (uint64_t counted = 0; take_part(merge, counters->reads - counted, &part);) {
        counted = counters->reads;
        double taken = clock_seconds();
        if (!sink_check(&merge->sink, error) || !collation_load(merge->collation, part, thread, records, error))
            return false;
        double loaded = clock_seconds();
        uint64_t first_read = 1 + READ_NUMBERS_A_RECORD * collation_records_before(merge->collation, part);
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
    Worker worker = {.tally = sink_new_tally(&merge->sink, error)};
    bool done = worker.tally && (merge->is_collated ? sort_parts : take_stripes)(merge, &worker, thread, error);
    pthread_mutex_lock(&merge->lock);
    merge->failed |= !done;
    if (done)
        tally_add(merge->progress.tally, worker.tally);
    for (int activity = 0; activity < ACTIVITIES; activity++)
        merge->progress.seconds[activity] += worker.seconds[activity];
    pthread_mutex_unlock(&merge->lock);
    tally_free(worker.tally);
    buffer_free(&worker.stripe.records);
    buffer_free(&worker.spare);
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

static bool collate(Merge *merge, Error *error) {
    double since = clock_seconds();
    merge->is_collated = collate_finished_files(&merge->sources, &merge->sink, merge->collation, error) &&
                         collation_finish(merge->collation, error);
    merge->progress.seconds[ACTIVITY_READ] += clock_seconds() - since;
    return merge->is_collated;
}

/* Shards are collated too, since a finished file may hold their reads again. */
static bool take_all_files(Merge *merge, Error *error) {
    CollationOptions options = {.memory = merge->post.sort.memory,
                                .folder = merge->sink.sort_folder,
                                .threads = merge->options->output.threads};
    for (int i = 0; i < merge->sources.count; i++)
        options.file_bytes += merge->sources.inputs[i].stamp.opened.st_size;
    if (!(merge->collation = collation_new(&options, error)))
        return false;
    collation_refuse_repeats(merge->collation, merge->options->paths);
    bool done = take_shards(merge, error) && collate(merge, error) && run_workers(merge, error);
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
                                 .stamps = {input->is_shard ? &input->stamp : NULL}};
    }
    /* Another program's bisulfite reads may be of either direction. */
    Assay *assay = &merge->post.assay;
    for (int i = 0; i < sources->count && !assay->expects_treated && !assay->expects_complement; i++)
        assay->expects_treated = assay->expects_complement = sources->adoptions[i].has_bisulfite;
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
    progress_start_pass(&merge.progress);
    done = done && (merge.sources.has_finished ? take_all_files : take_shards)(&merge, error) && finish(&merge, error);
    if (done)
        progress_summarize(&merge.progress);
    tally_free(merge.progress.tally);
    sink_close(&merge.sink);
    sort_card_close(merge.sink.sort_card);
    card_deflaters_close(&merge.deflaters);
    annotations_free(&merge.annotations);
    merge_sources_close(&merge.sources);
    index_free(merge.index);
    free(merge.index_path);
    if (done)
        progress_log_end(&merge.progress);
    return done;
}
