#include "sink.h"

#include "report_files.h"
#include "support/log.h"

bool sink_open(Sink *sink, const OutputOptions *options, const Postprocessing *post, InputPaths inputs, Error *error) {
    ReportPath reports[ALL_FILES] = {0};
    name_report_files(post, reports);
    *sink = (Sink){.options = options, .post = post, .output = output_open(options, reports, inputs, error)};
    if (!sink->output || !options->sorted)
        return sink->output != NULL;
    output_spill_folder(sink->output, sink->sort_folder);
    return sort_check_folder(sink->sort_folder, error);
}

bool sink_start(Sink *sink, const Index *index, const char *given_lines, Error *error) {
    if (!output_start(sink->output, index, given_lines, error))
        return false;
    if (!sink->options->sorted)
        return true;
    SortOptions sort = sink->post->sort;
    sort.folder = sink->sort_folder;
    sort.bisulfite = index_summary(index).bisulfite;
    sink->sort = sort_new(&sort, index_reference(index), output_header(sink->output), sink->options->threads,
                          output_part_reserve(sink->options), error);
    return sink->sort != NULL;
}

static bool write_sorted(Sink *sink, Error *error) {
    PartConsumer writer;
    return output_part_consumer(sink->output, &writer, error) &&
           sort_pass(sink->sort, &writer, 1, "writing sorted records", error);
}

static bool write_reports(const Progress *progress, Output *output, RunFacts facts, Error *error) {
    const double *seconds = progress->seconds, now = clock_seconds();
    const Timing phases[] = {{"total", now - progress->started},
                             {"start_up", progress->aligning_since - progress->started},
                             {"aligning", progress->marking_since - progress->aligning_since},
                             {"marking", progress->sorted_output_since - progress->marking_since},
                             {"sorted_output", now - progress->sorted_output_since},
                             {0}};
    const Timing stages[] = {{"read", seconds[ACTIVITY_READ]},
                             {"parse", seconds[ACTIVITY_PARSE]},
                             {"cpu_align", seconds[ACTIVITY_CPU]},
                             {"gpu_busy", seconds[ACTIVITY_GPU]},
                             {"encode", seconds[ACTIVITY_ENCODE]},
                             {"write", seconds[ACTIVITY_WRITE]},
                             {0}};
    facts.warnings = &progress->warnings;
    facts.phases = phases;
    facts.stages = stages;
    return write_report_files(output, facts, error);
}

/* The readers check a file up to its end, but a writer may have only paused there. */
static bool check_inputs_unchanged(const RunFacts *facts, Error *error) {
    for (const InputFacts *input = facts->inputs; input < facts->inputs + facts->input_count; input++)
        for (int i = 0; i < 2 && input->stamps[i]; i++)
            if (!file_stamp_check(input->stamps[i], error))
                return false;
    return true;
}

bool sink_finish(Sink *sink, Progress *progress, RunFacts facts, const Orientation *expected, Error *error) {
    RecordSort *sort = sink->sort;
    progress->sort = sort;
    progress->marking_since = clock_seconds();
    if (sort && !sort_finish(sort, error))
        return false;
    progress->sorted_output_since = clock_seconds();
    if (sort && !write_sorted(sink, error))
        return false;
    facts.tally = progress->tally;
    facts.duplicates = sort ? sort_duplicate_counts(sort) : NULL;
    progress->warnings = find_warnings(&facts, expected);
    return check_inputs_unchanged(&facts, error) && write_reports(progress, sink->output, facts, error) &&
           output_finish(sink->output, error);
}

void sink_close(Sink *sink) {
    output_close(sink->output);
    sort_free(sink->sort);
}
