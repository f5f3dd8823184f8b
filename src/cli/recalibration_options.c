/* The options of base quality recalibration. */
#include <string.h>

#include "arguments.h"

static bool read_bins(const char *text, RecalibrationOptions *options, Error *error) {
    if (!text)
        return true;
    options->bin_count =
        parse_numbers(text, MIN_RECALIBRATED_QUALITY, MAX_BASE_QUALITY, options->bins, MAX_QUALITY_BINS);
    return options->bin_count > 0 ||
           FAIL(error, "--quality-bins takes up to %d qualities from %d to %d, such as 10,20,30, and not '%.100s'",
                MAX_QUALITY_BINS, MIN_RECALIBRATED_QUALITY, MAX_BASE_QUALITY, text);
}

static bool check_use(const Arguments *arguments, Error *error) {
    const char *output = arguments->values[OPTION_OUTPUT];
    Shard shard = {0};
    if (!read_shard(arguments, &shard, error))
        return false;
    if (shard.count > 1)
        return FAIL(error, "--known-sites would count one shard's errors only; give it to merge instead");
    if (given(arguments, OPTION_BISULFITE))
        return FAIL(error, BISULFITE_RECALIBRATION_REFUSAL);
    return given(arguments, OPTION_RECALIBRATE) || given(arguments, OPTION_RECAL_TABLE) ||
           (output && strcmp(output, "-") != 0) ||
           FAIL(error, "--known-sites has no file to write its table beside; add --recal-table FILE or --recalibrate");
}

bool read_recalibration(const Arguments *arguments, Postprocessing *post, Error *error) {
    RecalibrationOptions *options = &post->recalibration;
    *options = (RecalibrationOptions){
        .known_sites = arguments->known_sites,
        .known_sites_count = arguments->known_sites_count,
        .apply = given(arguments, OPTION_RECALIBRATE),
        .keep_original = given(arguments, OPTION_KEEP_OQ),
    };
    post->recal_table_path = arguments->values[OPTION_RECAL_TABLE];
    bool counts = given(arguments, OPTION_KNOWN_SITES);
    return check_need(arguments, OPTION_RECALIBRATE, counts, OPTION_KNOWN_SITES, error) &&
           check_need(arguments, OPTION_RECAL_TABLE, counts, OPTION_KNOWN_SITES, error) &&
           check_need(arguments, OPTION_KEEP_OQ, options->apply, OPTION_RECALIBRATE, error) &&
           check_need(arguments, OPTION_QUALITY_BINS, options->apply, OPTION_RECALIBRATE, error) &&
           read_bins(arguments->values[OPTION_QUALITY_BINS], options, error) &&
           (!counts || check_use(arguments, error));
}
