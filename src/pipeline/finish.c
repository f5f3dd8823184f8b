/* Everything that comes after the last batch. */
#include "progress.h"
#include "support/log.h"

static bool write_reports(const Report *report, Output *output, RunFacts facts, Error *error) {
    const double *seconds = report->seconds, now = clock_seconds();
    const Timing phases[] = {{"total", now - report->started},
                             {"start_up", report->aligning_since - report->started},
                             {"aligning", report->marking_since - report->aligning_since},
                             {"marking", report->sorted_output_since - report->marking_since},
                             {"sorted_output", now - report->sorted_output_since},
                             {0}};
    const Timing stages[] = {{"read", seconds[ACTIVITY_READ]},
                             {"parse", seconds[ACTIVITY_PARSE]},
                             {"cpu_align", seconds[ACTIVITY_CPU]},
                             {"gpu_busy", seconds[ACTIVITY_GPU]},
                             {"encode", seconds[ACTIVITY_ENCODE]},
                             {"write", seconds[ACTIVITY_WRITE]},
                             {0}};
    facts.duplicates = report->sort ? sort_duplicate_counts(report->sort) : NULL;
    facts.warnings = &report->warnings;
    facts.phases = phases;
    facts.stages = stages;
    return output_write_reports(output, facts, error);
}

/* The readers check a file up to its end, but a writer may have only paused there. */
static bool check_inputs_unchanged(const RunFacts *facts, Error *error) {
    for (const InputFacts *input = facts->inputs; input < facts->inputs + facts->input_count; input++)
        for (int i = 0; i < 2 && input->stamps[i]; i++)
            if (!file_stamp_check(input->stamps[i], error))
                return false;
    return true;
}

bool report_finish(Report *report, Output *output, RunFacts facts, const Orientation *expected, Error *error) {
    RecordSort *sort = output_sort(output);
    report->sort = sort;
    report->marking_since = clock_seconds();
    if (sort && !sort_finish(sort, error))
        return false;
    report->sorted_output_since = clock_seconds();
    if (sort && !output_write_sorted(output, error))
        return false;
    facts.tally = report->tally;
    report->warnings = find_warnings(&facts, expected);
    return check_inputs_unchanged(&facts, error) && write_reports(report, output, facts, error) &&
           output_finish(output, error);
}
