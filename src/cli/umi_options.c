#include "umi_options.h"

static bool check_marking_option(const Arguments *arguments, OptionId option, Error *error) {
    return !given(arguments, option) || (given(arguments, OPTION_UMI) && given(arguments, OPTION_MARKDUP)) ||
           FAIL(error, "--%s needs --umi and --markdup", OPTIONS[option].name);
}

bool read_umi(const Arguments *arguments, UmiSource *source, Error *error) {
    return !given(arguments, OPTION_UMI) || umi_source_parse(arguments->values[OPTION_UMI], source, error);
}

bool read_umi_marking(const Arguments *arguments, SortOptions *sort, Error *error) {
    UmiSource source = {0};
    int distance = DEFAULT_UMI_DISTANCE, method = UMI_DIRECTIONAL;
    if (!check_marking_option(arguments, OPTION_UMI_DISTANCE, error) ||
        !check_marking_option(arguments, OPTION_UMI_METHOD, error) ||
        !read_number(arguments, OPTION_UMI_DISTANCE, 0, MAX_UMI_DISTANCE, &distance, error) ||
        !read_choice(arguments, OPTION_UMI_METHOD, &method, error) || !read_umi(arguments, &source, error))
        return false;
    bool is_merge = arguments->command == COMMAND_MERGE;
    sort->umis = (UmiOptions){.are_compared = source.place && sort->mark_duplicates,
                              .are_in_names = source.place == UMI_IN_NAME && is_merge,
                              .distance = distance,
                              .method = (UmiMethod)method};
    if (is_merge && source.place > UMI_IN_TAG)
        return FAIL(error, "'merge' takes --umi name or --umi tag; align with --umi %.200s, and merge with --umi tag",
                    arguments->values[OPTION_UMI]);
    return !source.path || !given(arguments, OPTION_SAMPLE_SHEET) ||
           FAIL(error, "a file of UMIs serves one lane, and not a sample sheet; align each lane by itself, and merge "
                       "them with --markdup --umi tag");
}

bool read_umi_source(const Arguments *arguments, ReaderOptions *lane, Error *error) {
    if (!read_umi(arguments, &lane->umis, error))
        return false;
    if (lane->umis.place == UMI_IN_ADAPTER)
        return umi_source_set_adapters(&lane->umis, arguments->values[OPTION_ADAPTER], error);
    bool is_paired = lane->paths[1] || lane->interleaved;
    if (lane->umis.structure_count == 1 && is_paired)
        return FAIL(error, "pairs need a read structure for each mate; if read 2 has no UMI, use --umi %.200s,+T",
                    arguments->values[OPTION_UMI]);
    if (lane->umis.structure_count == 2 && arguments->command == COMMAND_SINGLE)
        return FAIL(error, "'single' takes one read structure, and --umi has two; drop one, or use 'pair'");
    return !lane->umis.path || !lane->mixed ||
           FAIL(error, "a file of UMIs can't go with a mix of pairs and single reads; use 'pair' or 'single'");
}
