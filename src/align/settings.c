#include "align/align.h"

#include "align/dp/dp.h"
#include "align/seeds/edit_search.h"

/* The largest values under which no sum in the DP leaves 16 bits: see DP_FORBIDDEN. */
enum { MAX_MATCH_SCORE = 8, MAX_MISMATCH_COST = 127, MAX_GAP_COST = 400, MAX_UNPAIRED_PENALTY = 400 };
_Static_assert(DP_FORBIDDEN + MAX_MATCH_SCORE * MAX_READ_LENGTH < NO_SCORE,
               "a forbidden path can't reach a real score");
_Static_assert(3 * DP_FORBIDDEN - MAX_MISMATCH_COST - 3 * MAX_GAP_COST >= INT16_MIN, "the lowest sum fits 16 bits");

_Static_assert(-MAX_CLIP_PENALTY == DP_FORBIDDEN, "the dearest clip is a forbidden one");

enum { MIN_SEED_LENGTH = 5, MAX_SEED_LENGTH = 64 };

enum { MAX_RNA_PLACES = 20 }; /* as nf-core and ENCODE ask of STAR */

enum { BISULFITE_SEED_LENGTH = 24 }; /* in three letters, about as rare as 19 bases in four */

/* In a large genome, most shorter reads fit somewhere: with three edits, and with none. */
enum { SHORTEST_ANCIENT_READ = 25, SHORTEST_SMALL_RNA = 16 };

Settings settings_default(void) {
    return (Settings){.match = 1,
                      .mismatch = 4,
                      .gap_open = {6, 6},
                      .gap_extend = {1, 1},
                      .clip_penalty = {5, 5},
                      .max_clip = {MAX_READ_LENGTH, MAX_READ_LENGTH},
                      .min_score = 30,
                      .seed_length = 19,
                      .unpaired_penalty = 17,
                      .max_mismatches = -1,
                      .report = REPORT_BEST,
                      .max_hits = 100,
                      .max_alternatives = USUAL_ALTERNATIVES,
                      .reseed = true,
                      .rescue = true,
                      .deep_dp = true,
                      .pair_mates = true};
}

Settings settings_soap3(void) {
    Settings settings = settings_default();
    settings.mismatch = 2;
    settings.gap_open[GAP_DELETION] = settings.gap_open[GAP_INSERTION] = 2;
    settings.clip_penalty[0] = settings.clip_penalty[1] = 0;
    settings.max_clip[0] = settings.max_clip[1] = 49;
    settings.min_score = 0;
    settings.min_score_percent = 30;
    return settings;
}

/* The scores only rank hits and place gaps: a gap has to replace three mismatches, which damage seldom makes. */
static Settings settings_for_short_reads(EditLimit limit) {
    Settings settings = settings_default();
    settings.mismatch = 3;
    settings.gap_open[GAP_DELETION] = settings.gap_open[GAP_INSERTION] = 7;
    settings.gap_extend[GAP_DELETION] = settings.gap_extend[GAP_INSERTION] = 2;
    settings.max_clip[0] = settings.max_clip[1] = 0;
    settings.clips_overhangs = true;
    settings.min_score = 1;
    settings.seed_length = MIN_SEED_LENGTH; /* so that every hit is taken seriously */
    settings.reseed = false;
    settings.edit_limit = limit;
    return settings;
}

Settings settings_ancient(void) {
    return settings_for_short_reads((EditLimit){SHORTEST_ANCIENT_READ, true});
}

Settings settings_small_rna(void) {
    return settings_for_short_reads((EditLimit){SHORTEST_SMALL_RNA, false});
}

Settings settings_rna(void) {
    Settings settings = settings_default();
    settings.max_intron = DEFAULT_MAX_INTRON;
    settings.report = REPORT_PLACES;
    settings.max_hits = MAX_RNA_PLACES;
    return settings;
}

void settings_use_bisulfite(Settings *settings, Bisulfite library) {
    settings->bisulfite = library;
    settings->seed_length = BISULFITE_SEED_LENGTH;
}

int settings_shortest_read(const Settings *settings) {
    return searches_edits(settings) ? 0 : (settings->min_score + settings->match - 1) / settings->match;
}

bool settings_check(const Settings *settings, Error *error) {
    static const char overflow[] = ", or scores could overflow 16 bits";
    const struct {
        const char *option;
        int value, least, most;
        const char *reason;
    } limits[] = {
        {"-A", settings->match, 1, MAX_MATCH_SCORE, overflow},
        {"-B", settings->mismatch, 1, MAX_MISMATCH_COST, overflow},
        {"-O", settings->gap_open[GAP_DELETION], 0, MAX_GAP_COST, overflow},
        {"-O", settings->gap_open[GAP_INSERTION], 0, MAX_GAP_COST, overflow},
        {"-E", settings->gap_extend[GAP_DELETION], 1, MAX_GAP_COST, overflow},
        {"-E", settings->gap_extend[GAP_INSERTION], 1, MAX_GAP_COST, overflow},
        {"-L", settings->clip_penalty[0], 0, MAX_CLIP_PENALTY, overflow},
        {"-L", settings->clip_penalty[1], 0, MAX_CLIP_PENALTY, overflow},
        {"-T", settings->min_score, 0, MAX_MATCH_SCORE * MAX_READ_LENGTH, overflow},
        {"-U", settings->unpaired_penalty, 0, MAX_UNPAIRED_PENALTY, overflow},
        {"-k", settings->seed_length, MIN_SEED_LENGTH, MAX_SEED_LENGTH, ""},
        {"--max-mismatches", max_int(0, settings->max_mismatches), 0, MAX_MISMATCHES, ""},
        {"--max-hits", settings->max_hits, 1, MAX_REPORTED_HITS, ""},
    };
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        if (limits[i].value < limits[i].least || limits[i].value > limits[i].most)
            return FAIL(error, "%s is %d: it must be from %d to %d%s", limits[i].option, limits[i].value,
                        limits[i].least, limits[i].most, limits[i].value > limits[i].most ? limits[i].reason : "");
    if (limits_edits(settings) && (converts_bases(settings) || limits_mismatches(settings)))
        return FAIL(error, "the presets ancient and small-rna can't go with --bisulfite or --max-mismatches; drop one");
    if (splices(settings) && (converts_bases(settings) || limits_mismatches(settings)))
        return FAIL(error, "the preset rna can't go with --bisulfite or --max-mismatches; drop one");
    if (converts_bases(settings) && limits_mismatches(settings))
        return FAIL(error, "--max-mismatches can't search a bisulfite index; drop it, or use --end-to-end");
    return true;
}
