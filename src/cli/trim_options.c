/* Turns the options of trimming into the adapters that are sought, and the fixed clips. */
#include "trim_options.h"

#include "align/align.h"
#include "batch/adapter_text.h"
#include "support/log.h"
#include "umi_options.h"

enum { FORBIDDING_CLIP_PENALTY = 30 }; /* in matches: all that a short alignment scores */

/* The presets with an edit limit align end to end what trimming leaves. */
static bool limits_clipping(const Arguments *arguments, const Settings *settings) {
    bool is_presets =
        limits_edits(settings) && !given(arguments, OPTION_MAX_CLIP) && !given(arguments, OPTION_END_TO_END);
    return (settings->max_clip[1] < MAX_READ_LENGTH && !is_presets) || settings->max_mismatches >= 0 ||
           settings->clip_penalty[1] >= FORBIDDING_CLIP_PENALTY * settings->match;
}

static bool read_adapters(const Arguments *arguments, Settings *settings, Error *error) {
    Trimming *trimming = &settings->trimming;
    const char *text = arguments->values[OPTION_ADAPTER];
    bool asked = text || given(arguments, OPTION_TRIM);
    if (given(arguments, OPTION_NO_TRIM))
        return !asked || FAIL(error, "--no-trim and %s contradict each other; drop one", text ? "--adapter" : "--trim");
    AdapterList adapters;
    if (!adapters_parse(text, &adapters, error))
        return false;
    if (!limits_clipping(arguments, settings) && (asked || trimming->is_rrbs || arguments->command != COMMAND_MEM)) {
        trimming->adapters = adapters;
        trimming->has_common_adapters = !text;
        trimming->maps_short_fragments = settings->min_score == settings_default().min_score * settings->match;
    } else if (asked) {
        log_info("note: nothing is trimmed, since other options limit clipping at the reads' 3' end");
    }
    return true;
}

static bool read_removed_bases(const Arguments *arguments, Trimming *trimming, Error *error) {
    UmiSource source = {0};
    if (!read_umi(arguments, &source, error))
        return false;
    for (int mate = 0; mate < source.structure_count; mate++)
        trimming->removed[mate] = template_start(&source.structures[mate]);
    return true;
}

bool read_trimming(const Arguments *arguments, Settings *settings, Error *error) {
    Trimming *trimming = &settings->trimming;
    if (trimming->is_rrbs && settings->bisulfite == BISULFITE_NONE)
        return FAIL(error, "--preset rrbs needs --bisulfite");
    return read_two_numbers(arguments, OPTION_CLIP_5P, MAX_FIXED_CLIP, true, trimming->clip_5p, error) &&
           read_two_numbers(arguments, OPTION_CLIP_3P, MAX_FIXED_CLIP, true, trimming->clip_3p, error) &&
           read_adapters(arguments, settings, error) && read_removed_bases(arguments, trimming, error);
}
