/* The options of the output: its format, sorting, duplicate marking and statistics. */
#include <string.h>

#include "arguments.h"
#include "inputs.h"
#include "support/resources.h"
#include "umi_options.h"

/* A quarter of the first 32 GiB, where a large index, the batches and a cgroup's page cache must fit too, and two
 * thirds of the rest. The sort takes it only as it needs it. */
static size_t default_sort_memory(void) {
    int64_t usable = (int64_t)usable_memory(), first = min_int64(usable, INT64_C(32) << 30);
    return (size_t)(first / 4 + (usable - first) / 3 * 2);
}

static bool read_sort_options(const Arguments *arguments, OutputOptions *output, Postprocessing *post, Error *error) {
    bool marks = given(arguments, OPTION_MARKDUP);
    output->sorted = marks || given(arguments, OPTION_SORT) || given(arguments, OPTION_KNOWN_SITES) ||
                     arguments->command == COMMAND_MERGE;
    SortOptions *sort = &post->sort;
    *sort = (SortOptions){
        .memory = default_sort_memory(),
        .mark_duplicates = marks,
        .optical_distance = DEFAULT_OPTICAL_DISTANCE,
    };
    post->metrics_path = arguments->values[OPTION_METRICS];
    post->statistics_path = arguments->values[OPTION_STATS];
    return check_need(arguments, OPTION_SORT_MEMORY, output->sorted || may_realign(arguments), OPTION_SORT, error) &&
           check_need(arguments, OPTION_METRICS, marks, OPTION_MARKDUP, error) &&
           check_need(arguments, OPTION_OPTICAL_DISTANCE, marks, OPTION_MARKDUP, error) &&
           read_number(arguments, OPTION_OPTICAL_DISTANCE, 0, MAX_OPTICAL_DISTANCE, &sort->optical_distance, error) &&
           read_size(arguments, OPTION_SORT_MEMORY, &sort->memory, error) &&
           (sort->memory >= MIN_SORT_MEMORY || FAIL(error, "--sort-memory must be at least 1M"));
}

static bool read_qc_options(const Arguments *arguments, bool sorted, QcOptions *qc, Error *error) {
    bool has_statistics = given(arguments, OPTION_STATS);
    *qc = (QcOptions){.targets_path = arguments->values[OPTION_TARGETS]};
    return check_need(arguments, OPTION_TARGETS, has_statistics, OPTION_STATS, error) &&
           check_need(arguments, OPTION_TARGETS, sorted, OPTION_SORT, error) &&
           check_need(arguments, OPTION_COVERAGE_MAPQ, has_statistics, OPTION_STATS, error) &&
           check_need(arguments, OPTION_COVERAGE_MAPQ, sorted, OPTION_SORT, error) &&
           read_number(arguments, OPTION_COVERAGE_MAPQ, 0, UINT8_MAX, &qc->min_mapq, error) &&
           (!qc->targets_path || strcmp(qc->targets_path, "-") != 0 ||
            FAIL(error, "--targets takes a file, and not stdin"));
}

static bool read_assay(const Arguments *arguments, Assay *assay, Error *error) {
    bool is_bisulfite = given(arguments, OPTION_BISULFITE), is_pbat = given(arguments, OPTION_PBAT);
    *assay = (Assay){.expects_treated = is_bisulfite && !is_pbat,
                     .expects_complement = is_pbat || given(arguments, OPTION_NON_DIRECTIONAL)};
    const char *preset = arguments->values[OPTION_PRESET];
    if (preset)
        assay_use_preset(assay, preset, strlen(preset));
    return read_choice(arguments, OPTION_PRESET, &(int){0}, error);
}

bool read_output(const Arguments *arguments, const char *command_line, int threads, OutputOptions *output,
                 Postprocessing *post, Error *error) {
    *output = (OutputOptions){
        .path = arguments->values[OPTION_OUTPUT],
        .compression_level = DEFAULT_COMPRESSION,
        .unaligned_path = arguments->values[OPTION_UNALIGNED],
        .command_line = command_line,
        .soft_clip_supplementary = given(arguments, OPTION_SOFT_CLIP),
        .split_as_secondary = given(arguments, OPTION_SPLIT_AS_SECONDARY),
        .eqx = given(arguments, OPTION_EQX),
        .mate_scores = given(arguments, OPTION_MATE_SCORE),
        .force = given(arguments, OPTION_FORCE),
        .threads = threads,
        .temporary_folder = arguments->values[OPTION_TMP_DIR],
    };
    int format = (int)output_format_of(output->path);
    if (!read_choice(arguments, OPTION_FORMAT, &format, error))
        return false;
    output->format = (OutputFormat)format;
    int when = UNALIGNED_WHEN_EITHER;
    if (!check_need(arguments, OPTION_UNALIGNED_WHEN, output->unaligned_path, OPTION_UNALIGNED, error) ||
        !read_choice(arguments, OPTION_UNALIGNED_WHEN, &when, error))
        return false;
    output->unaligned_when = (UnalignedWhen)when;
    return read_number(arguments, OPTION_COMPRESSION_LEVEL, 0, MAX_COMPRESSION, &output->compression_level, error) &&
           read_assay(arguments, &post->assay, error) && read_sort_options(arguments, output, post, error) &&
           read_qc_options(arguments, output->sorted, &post->qc, error) && read_recalibration(arguments, post, error) &&
           read_umi_marking(arguments, &post->sort, error);
}
