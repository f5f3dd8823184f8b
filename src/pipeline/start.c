/* Everything that comes before the first batch. */
#include "batch/tag_list.h"
#include "read_groups.h"
#include "run.h"
#include "shard_note.h"
#include "sort/collate.h"

enum {
    /* Long enough to fill the CPU's vectors and hide the queues' cost, and short enough to stay in the cache. */
    CPU_BATCH_READS = 4000,
    /* A container of unsorted CRAM ends with its batch, and small ones compress worse. It holds 10,000 records. */
    CPU_CRAM_BATCH_READS = 9600,
    /* Batches are sized as if reads were at least this long, since longer ones may follow the first windows. */
    SHORTEST_ASSUMED_READ = 75,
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
    InputPaths inputs = {run->crew->index_path, (const char *const *)list.data, list.size / sizeof(const char *)};
    bool opened = listed && sink_open(&run->sink, &options->output, &run->post, inputs, error);
    buffer_free(&list);
    return opened;
}

/* For all inputs, were they like this one. One stream a file costs the least CPU time, and keeps up with alignment on
 * the CPU, or when runs overlap. But a sorted BAM or CRAM file is read whole before anything is aligned. */
static int choose_read_threads(const Run *run, const InputOptions *input) {
    const RunOptions *options = run->options;
    if (options->read_threads)
        return options->read_threads;
    int cards = 0;
    Error ignored; /* devices_open meets it again, and says so */
    bool hurries = input->is_named_as_bam || (options->devices.kind != DEVICE_CPU && card_count(&cards, &ignored));
    return hurries && !run->neighbours ? options->threads : 1;
}

/* The lanes that collate share the sort's memory, and leave it half if there is a sort. */
static CollationOptions plan_collation(Run *run) {
    const RunOptions *options = run->options;
    output_spill_folder(run->sink.output, run->collation_folder);
    size_t memory = run->post.sort.memory / (options->output.sorted ? 2 : 1) / (size_t)options->input_count;
    return (CollationOptions){.memory = memory, .folder = run->collation_folder, .threads = options->threads};
}

static unsigned written_tags(const RunOptions *options) {
    return (options->settings.bisulfite != BISULFITE_NONE ? TAGS_BISULFITE : 0) |
           (options->output.is_rna ? TAGS_RNA : 0) | (options->output.mate_scores ? TAGS_MATE_SCORE : 0);
}

static bool open_inputs(Run *run, Error *error) {
    const RunOptions *options = run->options;
    const Settings *settings = &options->settings;
    for (; run->input_count < options->input_count; run->input_count++) {
        Input *input = &run->inputs[run->input_count];
        *input = (Input){.options = &options->inputs[run->input_count], .check.lock = PTHREAD_MUTEX_INITIALIZER};
        ReaderOptions reader = input->options->reader;
        reader.threads = max_int(1, choose_read_threads(run, input->options) / options->input_count);
        reader.lender = &run->crew->aligners.inflaters.lender;
        reader.written_tags = written_tags(options);
        reader.collator = &COLLATOR;
        reader.collation = plan_collation(run);
        if (options->learns_junctions) {
            reader.replays = run->replays[run->input_count];
            for (int i = 0; i < READER_FILES; i++)
                reader.replays[i].folder = run->collation_folder;
        }
        bool may_have_pairs = reader.paths[1] || reader.interleaved || reader.mixed;
        input->has_model = may_have_pairs && (settings->rescue || settings->pair_mates);
        input->reader = reader_open(&reader, error);
        if (!input->reader)
            return false;
    }
    return true;
}

static size_t share_of_memory(const Run *run) {
    return run->sort_memory ? run->sort_memory : run->options->post.sort.memory;
}

bool run_open(Run *run, Error *error) {
    run->post = run->options->post;
    run->post.sort.memory = share_of_memory(run);
    run->shard = run->options->shard;
    run->progress.paired = run->options->output.paired;
    return open_output(run, error) && open_inputs(run, error);
}

void run_cancel_reading(Run *run) {
    for (int i = 0; i < run->input_count; i++)
        reader_cancel(run->inputs[i].reader);
}

/* Waiting for so many reads is needless when they would decide nothing. */
static bool wants_window(const RunOptions *options, const Input *input) {
    return !options->batch_size || options->shard.count || input->has_model;
}

bool run_read_openings(Run *run, Error *error) {
    if (!gather_header_lines(run, error))
        return false;
    bool collates = false;
    for (Input *input = run->inputs; input < run->inputs + run->input_count; input++) {
        if (wants_window(run->options, input) && !(input->window = window_read(input->reader, error)))
            return false;
        collates |= reader_collates(input->reader);
    }
    run->post.sort.memory /= collates ? 2 : 1;
    return true;
}

bool run_reopen_inputs(Run *run, Error *error) {
    run_close_inputs(run);
    run->post.sort.memory = share_of_memory(run);
    return open_inputs(run, error) && run_read_openings(run, error);
}

uint64_t run_expected_reads(const Run *run) {
    double reads = 0;
    for (const Input *input = run->inputs; input < run->inputs + run->input_count; input++) {
        const Window *window = input->window;
        bool is_whole = window && window->reads.count < WINDOW_READS;
        if (!is_whole && (!window || window->progress <= 0))
            return 0;
        reads += window->reads.count / (is_whole ? 1 : window->progress);
    }
    return 1 + (uint64_t)(reads / max_int(1, run->options->shard.count) + (run->options->learns_junctions ? reads : 0));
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
    const OutputOptions *output = &run->options->output;
    int64_t on_cpu = output->format == FORMAT_CRAM && !output->sorted ? CPU_CRAM_BATCH_READS : CPU_BATCH_READS;
    int64_t reads = run->crew->aligners.gpu_count ? MAX_BATCH_READS : on_cpu;
    for (int i = 0; i < run->crew->aligners.gpu_count; i++)
        reads = min_int64(reads, (int64_t)gpu_batch_bases(run->crew->aligners.gpus[i]) / assumed_read_length(run));
    return (uint32_t)max_int64(2, reads - reads % 2);
}

static bool note_shard(Run *run, Error *error) {
    if (!run->options->shard.count)
        return true;
    uint32_t checksum = 0;
    for (const Input *input = run->inputs; input < run->inputs + run->input_count; input++)
        checksum = checksum_reads(checksum, &input->window->reads);
    RunOptions options = *run->options;
    options.options_checksum = checksum_junctions(options.options_checksum, run->junctions);
    return shard_note_add(&run->header_lines, &options, run->crew->aligners.index, checksum, error);
}

bool run_start(Run *run, Error *error) {
    Crew *crew = run->crew;
    run->batch_reads = choose_batch_reads(run);
    run->junctions = &crew->annotated_junctions;
    run->sink.annotations = &crew->annotations;
    output_borrow_deflaters(run->sink.output, &crew->deflaters[run->seat]);
    return (!run->options->learns_junctions || first_pass_run(run, error)) && note_shard(run, error) &&
           sink_start(&run->sink, crew->aligners.index, run->header_lines.data, error);
}
