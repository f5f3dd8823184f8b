#include "sample_summary.h"

#include <stdlib.h>
#include <string.h>

#include "support/log.h"

enum { FILE_TABLE = FILE_FIRST_REPORT, LISTED_FAILURES = 8 };

/* The table is the one report of an output with no alignments. */
bool summary_open(SampleSummary *summary, const SamplesOptions *options, const char *index_path, Error *error) {
    const RunOptions *first = options->runs;
    summary->options = options;
    summary->rows = allocate_zeroed((size_t)options->count, sizeof(SampleRow), error);
    if (!summary->rows || !options->table_path)
        return summary->rows != NULL;
    summary->table_options = (OutputOptions){.path = "/dev/null", .force = first->output.force};
    ReportPath reports[ALL_FILES] = {[FILE_TABLE] = {.path = options->table_path, .kind = KIND_SAMPLE_TABLE}};
    InputPaths inputs = {index_path, first->other_files, 0};
    while (inputs.others[inputs.other_count])
        inputs.other_count++;
    summary->table = output_open(&summary->table_options, reports, inputs, error);
    return summary->table != NULL;
}

void summary_add(SampleSummary *summary, const Run *run, const Error *problem) {
    int ended = ++summary->ended;
    if (problem) {
        summary->failed++;
        log_error("%s", problem->message);
    } else {
        const Progress *progress = &run->progress;
        RunFacts facts = {.tally = progress->tally,
                          .duplicates = progress->sort ? sort_duplicate_counts(progress->sort) : NULL,
                          .warnings = &progress->warnings,
                          .qc = run->sink.qc,
                          .rna = progress->rna};
        summary->rows[run->options - summary->options->runs] =
            summary->table ? sample_row(&facts) : (SampleRow){.is_done = true};
        progress_log_warnings(progress);
    }
    log_info("%s (sample %d of %d)", problem ? "failed" : "done", ended, summary->options->count);
}

static bool write_table(SampleSummary *summary, Error *error) {
    const SamplesOptions *options = summary->options;
    for (int i = 0; i < options->count; i++)
        summary->rows[i].sample = options->runs[i].sample;
    Buffer text = {0};
    FILE *stream = open_memstream(&text.data, &text.size);
    if (stream)
        print_sample_table(stream, summary->rows, (size_t)options->count);
    bool done = stream && !ferror(stream);
    done &= stream && fclose(stream) == 0 && text.data;
    done = done ? output_write_report(summary->table, FILE_TABLE, &text, error) && output_finish(summary->table, error)
                : FAIL(error, "out of host memory while writing %.700s", options->table_path);
    buffer_free(&text);
    return done;
}

bool summary_finish(SampleSummary *summary, Error *error) {
    const SamplesOptions *options = summary->options;
    if (summary->table && !write_table(summary, error))
        return false;
    char names[sizeof(Error) - 200] = "";
    for (int i = 0, listed = 0; i < options->count && listed < LISTED_FAILURES; i++) {
        size_t length = strlen(names);
        if (!summary->rows[i].is_done)
            (void)snprintf(names + length, sizeof names - length, "%s'%.80s'", listed++ ? ", " : "",
                           options->runs[i].sample);
    }
    int failed = summary->failed;
    return failed == 0 ||
           FAIL(error, "%d of %d sample%s failed: %s%s; the log above says why, and --sample NAME redoes one", failed,
                options->count, plural(options->count), names, failed > LISTED_FAILURES ? " and others" : "");
}

void summary_free(SampleSummary *summary) {
    output_close(summary->table);
    free(summary->rows);
}
