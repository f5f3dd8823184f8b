/* What comes before a run's first batch: its output, the size of its batches and its header. */
#include "first_pass.h"
#include "run.h"
#include "shard_note.h"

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

bool run_open(Run *run, Error *error) {
    run->post = run->options->post;
    run->shard = run->options->shard;
    run->progress.paired = run->options->output.paired;
    return open_output(run, error) && run_open_inputs(run, error);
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
    output_borrow_deflaters(run->sink.output, &crew->deflaters[run->seat]);
    run->sink.sort_card = run->neighbours ? NULL : crew->sort_card; /* the others keep the card busy */
    return (!run->options->learns_junctions || first_pass_run(run, error)) && note_shard(run, error) &&
           sink_start(&run->sink, crew->aligners.index, &crew->annotations, run->header_lines.data, error);
}
