#include "sink.h"

#include "report_files.h"
#include "support/log.h"

enum { MAX_CONSUMERS = 8 }; /* in one pass */

/* The postprocessing's own inputs are guarded too. */
static Output *open_output(const OutputOptions *options, const Postprocessing *post, InputPaths inputs, Error *error) {
    ReportPath reports[ALL_FILES] = {0};
    name_report_files(post, options->sorted, reports);
    const RecalibrationOptions *recalibration = &post->recalibration;
    Buffer paths = {0};
    bool listed = buffer_append(&paths, (const void *)inputs.others, inputs.other_count * sizeof(char *), error);
    for (int i = 0; i < recalibration->known_sites_count; i++)
        listed = listed && buffer_append(&paths, (const void *)&recalibration->known_sites[i], sizeof(char *), error);
    if (post->qc.targets_path)
        listed = listed && buffer_append(&paths, (const void *)&post->qc.targets_path, sizeof(char *), error);
    if (post->rna.genes_path)
        listed = listed && buffer_append(&paths, (const void *)&post->rna.genes_path, sizeof(char *), error);
    inputs = (InputPaths){inputs.index_path, (const char *const *)paths.data, paths.size / sizeof(char *)};
    Output *output = listed ? output_open(options, reports, inputs, error) : NULL;
    buffer_free(&paths);
    return output;
}

bool sink_open(Sink *sink, const OutputOptions *options, const Postprocessing *post, InputPaths inputs, Error *error) {
    *sink = (Sink){.options = options, .post = post, .output = open_output(options, post, inputs, error)};
    if (!sink->output || !options->sorted)
        return sink->output != NULL;
    output_spill_folder(sink->output, sink->sort_folder);
    return sort_check_folder(sink->sort_folder, error);
}

SortCardOptions sink_sorting(const OutputOptions *options, const Postprocessing *post, const Index *index, int card) {
    return (SortCardOptions){.new_device = gpu_worker_device_new,
                             .card = card,
                             .threads = options->sorted ? options->threads : 0,
                             .table_bytes = recalibration_card_bytes(&post->recalibration, index_reference(index)),
                             .reference = *index_reference(index),
                             .copies_reference = true};
}

static bool start_rna(Sink *sink, Error *error) {
    const GeneMap *genes = &sink->annotations->genes;
    bool with_junctions = sink->post->rna.junctions_path || sink->post->statistics_path;
    sink->expression = expression_new(genes, sink->index, with_junctions, sink->options->threads, error);
    return sink->expression && output_start_transcriptome(sink->output, &genes->genes, error);
}

bool sink_start(Sink *sink, const Index *index, const Annotations *annotations, const char *given_lines, Error *error) {
    sink->index = index;
    sink->annotations = annotations;
    if (!output_start(sink->output, index, given_lines, error) || (sink->post->assay.is_rna && !start_rna(sink, error)))
        return false;
    if (sink->post->statistics_path && !(sink->qc = qc_new(&sink->post->qc, sink->annotations->regions, index,
                                                           given_lines, sink->options->threads, error)))
        return false;
    if (!sink->options->sorted)
        return true;
    const RecalibrationOptions *recalibration = &sink->post->recalibration;
    if (recalibration->known_sites_count &&
        !(sink->recalibration = recalibration_start(recalibration, sink->annotations->sites, index,
                                                    output_header(sink->output), sink->options->threads, error)))
        return false;
    SortOptions sort = sink->post->sort;
    sort.folder = sink->sort_folder;
    sort.bisulfite |= index_summary(index).bisulfite;
    sort.has_short_molecules = sink->post->assay.has_short_molecules;
    sort.card = sink->sort_card;
    /* OQ makes a record up to twice as large. */
    int reserved = output_part_reserve(sink->options) * (recalibration->keep_original ? 2 : 1);
    sink->sort =
        sort_new(&sort, index_reference(index), output_header(sink->output), sink->options->threads, reserved, error);
    return sink->sort != NULL;
}

Tally *sink_new_tally(const Sink *sink, Error *error) {
    return tally_new(sink->index, sink->post->statistics_path, error);
}

bool sink_check(const Sink *sink, Error *error) {
    return !sink->recalibration || known_sites_check(sink->annotations->sites, error);
}

/* Its consumer in the pass that writes. New qualities need all the counts first, which takes a pass of its own. */
static bool join_recalibration(Sink *sink, PartConsumer *consumer, Error *error) {
    if (!recalibration_counter(sink->recalibration, sort_longest_read(sink->sort), consumer, error))
        return false;
    return !sink->post->recalibration.apply ||
           (sort_scan(sink->sort, consumer, "counting errors for recalibration", error) &&
            recalibration_applier(sink->recalibration, consumer, error));
}

static bool write_sorted(Sink *sink, Error *error) {
    PartConsumer consumers[MAX_CONSUMERS];
    int count = 0;
    if (sink->qc)
        consumers[count++] = qc_consumer(sink->qc);
    if (sink->recalibration && !join_recalibration(sink, &consumers[count], error))
        return false;
    count += sink->recalibration != NULL;
    return output_part_consumer(sink->output, &consumers[count], error) &&
           sort_pass(sink->sort, consumers, count + 1, "writing sorted records", error);
}

static bool write_reports(const Progress *progress, const Sink *sink, RunFacts facts, Error *error) {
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
    facts.sample = sink->post->sample_in_reports;
    facts.warnings = &progress->warnings;
    facts.phases = phases;
    facts.stages = stages;
    return write_report_files(sink->output, facts, sink->recalibration, sink->expression, error);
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
    if ((sort && !write_sorted(sink, error)) || (sink->qc && !qc_finish(sink->qc, error)))
        return false;
    if (sink->expression && !expression_finish(sink->expression, error))
        return false;
    progress->rna = facts.rna = sink->expression ? expression_figures(sink->expression) : NULL;
    if (sink->options->split_as_secondary)
        count_parts_as_secondary(&progress->tally->counters);
    facts.assay = sink->post->assay;
    facts.qc = sink->qc;
    facts.tally = progress->tally;
    facts.duplicates = sort ? sort_duplicate_counts(sort) : NULL;
    progress->warnings = find_warnings(&facts, expected);
    return check_inputs_unchanged(&facts, error) && write_reports(progress, sink, facts, error) &&
           output_finish(sink->output, error);
}

void sink_close(Sink *sink) {
    output_close(sink->output);
    recalibration_free(sink->recalibration);
    sort_free(sink->sort);
    qc_free(sink->qc);
    expression_free(sink->expression);
}
