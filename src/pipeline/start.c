/* Everything that comes before the first batch. */
#include <stdlib.h>
#include <string.h>

#include "read_groups.h"
#include "run.h"
#include "shard_note.h"
#include "sort/collate.h"
#include "support/log.h"
#include "support/parallel.h"

enum {
    /* Long enough to fill the CPU's vectors and hide the queues' cost, and short enough to stay in the cache. */
    CPU_BATCH_READS = 4000,
    /* Batches are sized as if reads were at least this long, since longer ones may follow the first windows. */
    SHORTEST_ASSUMED_READ = 75,
    /* Slots for the cutter and the writer to hold, and for one to wait behind each. */
    SPARE_SLOTS = 4,
};

static bool list_path(Buffer *list, const char *path, Error *error) {
    return buffer_append(list, (const void *)&path, sizeof path, error);
}

static bool open_output(Run *run, Error *error) {
    const RunOptions *options = run->options;
    Buffer list = {0};
    bool listed = true;
    for (const InputOptions *input = options->inputs; input < options->inputs + options->input_count; input++)
        for (int i = 0; i < 2 && input->reader.paths[i]; i++)
            listed = listed && list_path(&list, input->reader.paths[i], error);
    if (options->inputs->reader.umis.path)
        listed = listed && list_path(&list, options->inputs->reader.umis.path, error);
    if (options->inputs->reader.cram_reference)
        listed = listed && list_path(&list, options->inputs->reader.cram_reference, error);
    for (const char *const *path = options->other_files; path && *path; path++)
        listed = listed && list_path(&list, *path, error);
    InputPaths inputs = {run->index_path, (const char *const *)list.data, list.size / sizeof(const char *)};
    bool opened = listed && sink_open(&run->sink, &options->output, &run->post, inputs, error);
    buffer_free(&list);
    return opened;
}

/* One stream a file costs the least CPU time, and keeps up with alignment on the CPU. */
static int choose_read_threads(const RunOptions *options) {
    if (options->read_threads)
        return options->read_threads;
    int cards = 0;
    Error ignored; /* devices_open meets it again, and says so */
    return options->devices.kind != DEVICE_CPU && card_count(&cards, &ignored) ? options->threads : 1;
}

/* The lanes that collate share the sort's memory, and leave it half if there is a sort. */
static CollationOptions plan_collation(Run *run) {
    const RunOptions *options = run->options;
    output_spill_folder(run->sink.output, run->collation_folder);
    size_t memory = options->post.sort.memory / (options->output.sorted ? 2 : 1) / (size_t)options->input_count;
    return (CollationOptions){.memory = memory, .folder = run->collation_folder, .threads = options->threads};
}

static bool open_inputs(Run *run, Error *error) {
    const RunOptions *options = run->options;
    const Settings *settings = &options->settings;
    int threads = max_int(1, choose_read_threads(options) / options->input_count);
    for (; run->input_count < options->input_count; run->input_count++) {
        Input *input = &run->inputs[run->input_count];
        *input = (Input){.options = &options->inputs[run->input_count], .check.lock = PTHREAD_MUTEX_INITIALIZER};
        ReaderOptions reader = input->options->reader;
        reader.threads = threads;
        reader.collator = &COLLATOR;
        reader.collation = plan_collation(run);
        bool may_have_pairs = reader.paths[1] || reader.interleaved || reader.mixed;
        input->has_model = may_have_pairs && (settings->rescue || settings->pair_mates);
        input->reader = reader_open(&reader, error);
        if (!input->reader)
            return false;
    }
    return true;
}

void run_cancel_reading(Run *run) {
    for (int i = 0; i < run->input_count; i++)
        reader_cancel(run->inputs[i].reader);
}

/* Waiting for so many reads is needless when they would decide nothing. */
static bool wants_window(const RunOptions *options, const Input *input) {
    return !options->batch_size || options->shard.count || input->has_model;
}

static bool read_openings(Run *run, Error *error) {
    if (!gather_header_lines(run, error))
        return false;
    for (Input *input = run->inputs; input < run->inputs + run->input_count; input++) {
        if (wants_window(run->options, input) && !(input->window = window_read(input->reader, error)))
            return false;
        if (reader_collates(input->reader))
            run->post.sort.memory = run->options->post.sort.memory / 2;
    }
    return true;
}

enum { LOAD_ALIGNERS, LOAD_OPENINGS, LOADING_TASKS };

typedef struct {
    Run *run;
    bool has_openings;
    Error opening_error; /* kept apart, as a failure of the aligners causes one too */
} Loading;

static bool load_task(void *context, size_t task, int thread, Error *error) {
    (void)thread;
    Loading *loading = context;
    Run *run = loading->run;
    if (task == LOAD_OPENINGS) {
        loading->has_openings = read_openings(run, &loading->opening_error);
        return true;
    }
    if (aligners_open(&run->aligners, run->options, run->index_path, error))
        return true;
    run_cancel_reading(run);
    return false;
}

/* Of this shard, going by how far the first windows reach. 0 when that can't be told, as for a long pipe. */
static uint64_t expected_reads(const Run *run) {
    double reads = 0;
    for (const Input *input = run->inputs; input < run->inputs + run->input_count; input++) {
        const Window *window = input->window;
        bool is_whole = window && window->reads.count < WINDOW_READS;
        if (!is_whole && (!window || window->progress <= 0))
            return 0;
        reads += window->reads.count / (is_whole ? 1 : window->progress);
    }
    return 1 + (uint64_t)(reads / max_int(1, run->options->shard.count));
}

static bool load(Run *run, Error *error) {
    Loading loading = {.run = run};
    if (!parallel_for(LOADING_TASKS, LOADING_TASKS, load_task, &loading, error))
        return false;
    if (!loading.has_openings)
        *error = loading.opening_error;
    return loading.has_openings && aligners_start(&run->aligners, run->options, expected_reads(run), error);
}

static int64_t assumed_read_length(const Run *run) {
    int64_t length = SHORTEST_ASSUMED_READ;
    for (const Input *input = run->inputs; input < run->inputs + run->input_count; input++) {
        const ReadBatch *reads = &input->window->reads;
        int64_t bases = 0;
        for (uint32_t i = 0; i < reads->count; i++)
            bases += batch_reads(reads)[i].length;
        length = max_int64(length, bases ? bases / reads->count : 0);
    }
    return length;
}

static uint32_t choose_batch_reads(const Run *run) {
    if (run->options->batch_size)
        return (uint32_t)run->options->batch_size * (run->options->output.paired ? 2 : 1);
    int64_t reads = run->aligners.gpu_count ? MAX_BATCH_READS : CPU_BATCH_READS;
    for (int i = 0; i < run->aligners.gpu_count; i++)
        reads = min_int64(reads, (int64_t)gpu_batch_bases(run->aligners.gpus[i]) / assumed_read_length(run));
    return (uint32_t)max_int64(2, reads - reads % 2);
}

/* A slot for every worker and GPU stream. On the CPU, where batches are small and their times vary much, there are
 * twice as many, so that one slow batch doesn't hold up the other workers. When a card deflates, encoding takes longer
 * and less evenly, so more batches wait for their turn to be written. */
static int count_slots(const Run *run) {
    int count = SPARE_SLOTS + run->options->threads * (run->aligners.gpu_count ? 1 : 2);
    if (run->aligners.first_card_deflates)
        count += run->options->threads / 2;
    for (int i = 0; i < run->aligners.gpu_count; i++)
        count += gpu_streams(run->aligners.gpus[i]);
    return count;
}

static bool note_shard(Run *run, Error *error) {
    if (!run->options->shard.count)
        return true;
    uint32_t checksum = 0;
    for (const Input *input = run->inputs; input < run->inputs + run->input_count; input++)
        checksum = checksum_reads(checksum, &input->window->reads);
    return shard_note_add(&run->header_lines, run->options, run->aligners.index, checksum, error);
}

bool run_start(Run *run, Error *error) {
    /* What a mistake on the command line can break is opened before anything large is loaded. */
    bool bisulfite = run->options->settings.bisulfite != BISULFITE_NONE;
    run->post = run->options->post;
    run->index_path = index_find(run->options->index_name, bisulfite, error);
    if (!run->index_path || !open_output(run, error) || !open_inputs(run, error))
        return false;
    log_info("index: %s", run->index_path);
    if (!load(run, error) ||
        (run->aligners.first_card_deflates && !output_use_card(run->sink.output, run->aligners.first_card, error)))
        return false;
    run->batch_reads = choose_batch_reads(run);
    return flow_init(&run->flow, count_slots(run), error) && note_shard(run, error) &&
           sink_start(&run->sink, run->aligners.index, run->header_lines.data, error);
}

void run_free(Run *run) {
    sink_close(&run->sink);
    aligners_close(&run->aligners);
    flow_free(&run->flow);
    for (Input *input = run->inputs; input < run->inputs + run->input_count; input++) {
        window_release(input->window);
        free(input->group_prefix);
        insert_models_free(&input->models);
        reader_close(input->reader);
    }
    buffer_free(&run->header_lines);
    free(run->index_path);
}
