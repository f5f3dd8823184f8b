/* Opens a run's inputs, reads their headers and first windows, and closes them. */
#include <stdlib.h>

#include "batch/tag_list.h"
#include "read_groups.h"
#include "run.h"
#include "sort/collate.h"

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

bool run_open_inputs(Run *run, Error *error) {
    const RunOptions *options = run->options;
    const Settings *settings = &options->settings;
    run->post.sort.memory = run->sort_memory ? run->sort_memory : options->post.sort.memory;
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

void run_close_inputs(Run *run) {
    for (Input *input = run->inputs; input < run->inputs + run->input_count; input++) {
        window_release(input->window);
        free(input->group_prefix);
        insert_models_free(&input->models);
        reader_close(input->reader);
    }
    run->input_count = 0;
    buffer_free(&run->header_lines);
}
