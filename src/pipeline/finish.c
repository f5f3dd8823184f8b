/* Everything that comes after the last batch. */
#include "log.h"
#include "report.h"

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
    facts.tally = report->tally;
    facts.duplicates = report->sort ? sort_duplicate_counts(report->sort) : NULL;
    facts.warnings = &report->warnings;
    facts.phases = phases;
    facts.stages = stages;
    return output_write_reports(output, facts, error);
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
    report->warnings = find_warnings(&report->tally->counters, expected);
    return write_reports(report, output, facts, error) && output_finish(output, error);
}
