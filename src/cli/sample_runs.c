#include "sample_runs.h"

#include <stdlib.h>
#include <string.h>

#include "checksum.h"
#include "inputs.h"
#include "pipeline/samples.h"

static const char MARK[] = "{sample}", TABLE_NAME[] = "all_samples.tsv";

static const OptionId OUTPUTS[] = {OPTION_OUTPUT,      OPTION_UNALIGNED,     OPTION_STATS,       OPTION_METRICS,
                                   OPTION_RECAL_TABLE, OPTION_TRANSCRIPTOME, OPTION_GENE_COUNTS, OPTION_JUNCTIONS};
enum { OUTPUT_COUNT = sizeof OUTPUTS / sizeof *OUTPUTS };

/* Owns what a SamplesOptions borrows. Zeroed, it is empty. */
typedef struct {
    Inputs inputs;
    RunOptions *runs;
    int count;
    Buffer names; /* of char *, the outputs' */
} SampleRuns;

bool names_samples(const Arguments *arguments) {
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (given(arguments, OUTPUTS[i]) && strstr(arguments->values[OUTPUTS[i]], MARK))
            return true;
    return false;
}

static bool check_patterns(const Arguments *arguments, Error *error) {
    if (!given(arguments, OPTION_SAMPLE_SHEET))
        return FAIL(error, "%s in an output's name needs --sample-sheet, which names the samples", MARK);
    if (given(arguments, OPTION_SAMPLE))
        return true;
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        const char *path = arguments->values[OUTPUTS[i]];
        if (path ? !strstr(path, MARK) && strcmp(path, "/dev/null") != 0 : OUTPUTS[i] == OPTION_OUTPUT)
            return FAIL(error, "each sample needs files of its own; give --%s a name with %s, or /dev/null",
                        OPTIONS[OUTPUTS[i]].name, MARK);
    }
    return true;
}

/* A name is used as it is, so it must be one file's name, and mean nothing more there. */
static bool check_name(const Arguments *arguments, const SheetRow *row, Error *error) {
    const char *name = row->sample, *path = arguments->values[OPTION_SAMPLE_SHEET];
    if (!*name)
        return FAIL(error, "%s: line %d: the lane has no sample for %s; add a column sample", path, row->line, MARK);
    bool is_special = !strcmp(name, ".") || !strcmp(name, "..") || !strcmp(name, "-");
    return (!is_special && !strpbrk(name, given(arguments, OPTION_UNALIGNED) ? "/%" : "/")) ||
           FAIL(error, "%s: line %d: the sample '%.200s' can't be part of a file's name; rename it, without / or %%",
                path, row->line, name);
}

static char *new_name(SampleRuns *runs, size_t size, Error *error) {
    char *name = allocate_zeroed(size, 1, error);
    if (name && buffer_append(&runs->names, (const void *)&name, sizeof name, error))
        return name;
    free(name);
    return NULL;
}

/* Replaces the pattern by the sample's own name. */
static bool fill_in(SampleRuns *runs, const char **path, const char *sample, Error *error) {
    if (!*path)
        return true;
    size_t size = strlen(*path) + 1;
    for (const char *mark = *path; (mark = strstr(mark, MARK)); mark++)
        size += strlen(sample);
    char *name = new_name(runs, size, error), *end = name;
    if (!name)
        return false;
    const char *rest = *path;
    for (const char *mark; (mark = strstr(rest, MARK)); rest = mark + strlen(MARK))
        end = stpcpy(mempcpy(end, rest, (size_t)(mark - rest)), sample);
    (void)stpcpy(end, rest);
    *path = name;
    return true;
}

static bool names_file_after_sample(const char *pattern) {
    return pattern && strstr(strrchr(pattern, '/') ? strrchr(pattern, '/') : pattern, MARK);
}

/* With a folder for each sample, the files' names are all alike, and MultiQC would show one run in place of all. */
static bool name_outputs(SampleRuns *runs, RunOptions *run, Error *error) {
    if (!names_file_after_sample(run->post.statistics_path ? run->post.statistics_path : run->output.path))
        run->post.sample_in_reports = run->sample;
    const char **paths[OUTPUT_COUNT] = {&run->output.path,
                                        &run->output.unaligned_path,
                                        &run->post.statistics_path,
                                        &run->post.metrics_path,
                                        &run->post.recal_table_path,
                                        &run->output.transcriptome_path,
                                        &run->post.rna.gene_counts_path,
                                        &run->post.rna.junctions_path};
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (!fill_in(runs, paths[i], run->sample, error))
            return false;
    return true;
}

static bool make_runs(const Arguments *arguments, const RunOptions *common, SampleRuns *runs, Error *error) {
    const SampleSheet *sheet = &runs->inputs.sheet;
    if (!(runs->runs = allocate_zeroed((size_t)sheet->count, sizeof(RunOptions), error)))
        return false;
    for (int first = 0, lanes; first < sheet->count; first += lanes) {
        RunOptions *run = &runs->runs[runs->count++];
        *run = *common;
        run->sample = sheet->rows[first].sample;
        lanes = sample_sheet_lanes(sheet, first);
        if (!check_name(arguments, &sheet->rows[first], error) || !name_outputs(runs, run, error))
            return false;
        give_lanes(arguments, &runs->inputs, first, lanes, run);
        run->options_checksum = checksum_options(run);
    }
    return true;
}

/* It is named as --stats is, up to the first mark. A run of one chosen sample leaves the others' table alone. */
static bool name_table(const Arguments *arguments, SampleRuns *runs, const char **path, Error *error) {
    const char *pattern = arguments->values[OPTION_STATS], *mark = pattern ? strstr(pattern, MARK) : NULL;
    if (!mark || given(arguments, OPTION_SAMPLE))
        return true;
    char *name = new_name(runs, (size_t)(mark - pattern) + sizeof TABLE_NAME, error);
    if (name)
        (void)stpcpy(mempcpy(name, pattern, (size_t)(mark - pattern)), TABLE_NAME);
    *path = name;
    return name != NULL;
}

ExitStatus run_samples(const Arguments *arguments, const RunOptions *common, Error *error) {
    if (!check_patterns(arguments, error))
        return EXIT_USAGE;
    SampleRuns runs = {0};
    const char *table_path = NULL;
    ExitStatus status = read_inputs(arguments, true, &runs.inputs, error);
    if (status == EXIT_OK &&
        (!make_runs(arguments, common, &runs, error) || !name_table(arguments, &runs, &table_path, error) ||
         !samples_run(&(SamplesOptions){runs.runs, runs.count, table_path}, error)))
        status = EXIT_FAILED;
    for (size_t i = 0; i < runs.names.size / sizeof(char *); i++)
        free(((char **)runs.names.data)[i]);
    buffer_free(&runs.names);
    free(runs.runs);
    inputs_free(&runs.inputs);
    return status;
}
