/* The options of sorting, duplicate marking and statistics. */
#include "arguments.h"

static bool check_need(const Arguments *arguments, OptionId option, bool is_met, OptionId needed, Error *error) {
    return !given(arguments, option) || is_met ||
           FAIL(error, "--%s needs --%s", OPTIONS[option].name, OPTIONS[needed].name);
}

bool read_sort_options(const Arguments *arguments, OutputOptions *output, Error *error) {
    bool marks = given(arguments, OPTION_MARKDUP);
    SortOptions *sort = &output->sort;
    *sort = (SortOptions){
        .wanted = marks || given(arguments, OPTION_SORT),
        .memory = DEFAULT_SORT_MEMORY,
        .folder = arguments->values[OPTION_TMP_DIR],
        .mark_duplicates = marks,
        .optical_distance = DEFAULT_OPTICAL_DISTANCE,
    };
    output->metrics_path = arguments->values[OPTION_METRICS];
    output->statistics_path = arguments->values[OPTION_STATS];
    return check_need(arguments, OPTION_SORT_MEMORY, sort->wanted, OPTION_SORT, error) &&
           check_need(arguments, OPTION_METRICS, marks, OPTION_MARKDUP, error) &&
           check_need(arguments, OPTION_OPTICAL_DISTANCE, marks, OPTION_MARKDUP, error) &&
           read_number(arguments, OPTION_OPTICAL_DISTANCE, 0, MAX_OPTICAL_DISTANCE, &sort->optical_distance, error) &&
           read_size(arguments, OPTION_SORT_MEMORY, &sort->memory, error) &&
           (sort->memory >= MIN_SORT_MEMORY || FAIL(error, "--sort-memory must be at least 1M"));
}
