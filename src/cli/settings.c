/* Turns options into the engine's settings: first the preset, then whatever was given. settings_check knows
 * their limits. */
#include <limits.h>

#include "align/align.h"
#include "trim_options.h"

enum {
    PRESET_SOAP3,
    PRESET_HIC,
    PRESET_ANCIENT,
    PRESET_SMALL_RNA,
    PRESET_DEPLETION,
    PRESET_RRBS,
    PRESET_RNA,
    NO_PRESET
};

static bool read_clip_penalties(const Arguments *arguments, int penalties[2], Error *error) {
    if (!read_two_numbers(arguments, OPTION_CLIP_PENALTY, INT_MAX, true, penalties, error))
        return false;
    for (int end = 0; end < 2; end++)
        penalties[end] = min_int(penalties[end], MAX_CLIP_PENALTY);
    return true;
}

static bool read_scores(const Arguments *arguments, Settings *settings, Error *error) {
    int preset_match = settings->match;
    if (!read_number(arguments, OPTION_MATCH, 0, ANY_NUMBER, &settings->match, error))
        return false;
    int *scaled[] = {&settings->mismatch,
                     &settings->gap_open[GAP_DELETION],
                     &settings->gap_open[GAP_INSERTION],
                     &settings->gap_extend[GAP_DELETION],
                     &settings->gap_extend[GAP_INSERTION],
                     &settings->clip_penalty[0],
                     &settings->clip_penalty[1],
                     &settings->min_score,
                     &settings->unpaired_penalty};
    for (size_t i = 0; i < sizeof scaled / sizeof *scaled; i++)
        *scaled[i] = *scaled[i] * settings->match / preset_match;
    /* A threshold that was given replaces the preset's, which goes by the read's length. */
    if (given(arguments, OPTION_MIN_SCORE))
        settings->min_score_percent = 0;
    return read_number(arguments, OPTION_MISMATCH, 0, ANY_NUMBER, &settings->mismatch, error) &&
           read_two_numbers(arguments, OPTION_GAP_OPEN, ANY_NUMBER, true, settings->gap_open, error) &&
           read_two_numbers(arguments, OPTION_GAP_EXTEND, ANY_NUMBER, true, settings->gap_extend, error) &&
           read_clip_penalties(arguments, settings->clip_penalty, error) &&
           read_number(arguments, OPTION_MIN_SCORE, 0, ANY_NUMBER, &settings->min_score, error) &&
           read_number(arguments, OPTION_UNPAIRED_PENALTY, 0, ANY_NUMBER, &settings->unpaired_penalty, error);
}

static bool read_modes(const Arguments *arguments, Settings *settings, Error *error) {
    if (given(arguments, OPTION_END_TO_END) && given(arguments, OPTION_MAX_CLIP))
        return FAIL(error, "--end-to-end and --max-clip contradict each other; drop one");
    if (given(arguments, OPTION_END_TO_END))
        settings->max_clip[0] = settings->max_clip[1] = 0;
    int report = (int)settings->report;
    if (!read_choice(arguments, OPTION_REPORT, &report, error))
        return false;
    settings->report = (ReportMode)report;
    if (given(arguments, OPTION_MAX_HITS) && report != REPORT_ALL_VALID && report != REPORT_ALL_BEST &&
        report != REPORT_PLACES)
        return FAIL(error, "--max-hits needs --report all-valid, --report all-best or --preset rna");
    return read_number(arguments, OPTION_MAX_HITS, 0, ANY_NUMBER, &settings->max_hits, error) &&
           read_two_numbers(arguments, OPTION_MAX_CLIP, MAX_READ_LENGTH, false, settings->max_clip, error) &&
           read_number(arguments, OPTION_MAX_MISMATCHES, 0, ANY_NUMBER, &settings->max_mismatches, error);
}

static bool read_bisulfite(const Arguments *arguments, Settings *settings, Error *error) {
    bool pbat = given(arguments, OPTION_PBAT), either = given(arguments, OPTION_NON_DIRECTIONAL);
    if (pbat && either)
        return FAIL(error, "--pbat and --non-directional contradict each other; drop one");
    if (!given(arguments, OPTION_BISULFITE))
        return !(pbat || either) || FAIL(error, "%s needs --bisulfite", pbat ? "--pbat" : "--non-directional");
    settings_use_bisulfite(settings, pbat     ? BISULFITE_PBAT
                                     : either ? BISULFITE_NON_DIRECTIONAL
                                              : BISULFITE_DIRECTIONAL);
    return true;
}

bool read_settings(const Arguments *arguments, Settings *settings, Error *error) {
    int preset = NO_PRESET;
    if (!read_choice(arguments, OPTION_PRESET, &preset, error))
        return false;
    *settings = preset == PRESET_SOAP3       ? settings_soap3()
                : preset == PRESET_ANCIENT   ? settings_ancient()
                : preset == PRESET_SMALL_RNA ? settings_small_rna()
                : preset == PRESET_RNA       ? settings_rna()
                                             : settings_default();
    if (preset == PRESET_HIC) {
        settings->rescue = settings->pair_mates = false;
        settings->primary_is_5prime = true;
    }
    settings->long_reseeds = preset == PRESET_DEPLETION;
    settings->trimming.is_rrbs = preset == PRESET_RRBS;
    settings->reseed &= !given(arguments, OPTION_NO_RESEED);
    settings->rescue &= !given(arguments, OPTION_NO_RESCUE);
    settings->deep_dp &= !given(arguments, OPTION_NO_DEEP_DP);
    return read_bisulfite(arguments, settings, error) && read_scores(arguments, settings, error) &&
           read_modes(arguments, settings, error) &&
           read_number(arguments, OPTION_SEED_LENGTH, 0, ANY_NUMBER, &settings->seed_length, error) &&
           settings_check(settings, error) && read_trimming(arguments, settings, error);
}
