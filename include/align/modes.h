/* What each mode asks of the stages. A stage puts one of these questions, and never tests which mode is on, so a new
 * mode is written here and in src/align/settings.c. src/align/job_run.c lists the steps of each kind of search. */
#pragma once
#include "align/settings.h"
#include "align/tuning.h"

/* How hits are sought: by seeds, or else by edits, under a short-read preset or --max-mismatches. */

HOST_DEVICE bool limits_edits(const Settings *settings) {
    return settings->edit_limit.shortest_read > 0;
}

/* Alignments are then whole and ungapped, and their scores decide nothing. */
HOST_DEVICE bool limits_mismatches(const Settings *settings) {
    return settings->max_mismatches >= 0;
}

/* That search finds whole alignments, so they are neither chained nor fitted to a haplotype. */
HOST_DEVICE bool searches_edits(const Settings *settings) {
    return limits_edits(settings) || limits_mismatches(settings);
}

HOST_DEVICE bool exceeds_mismatches(const Settings *settings, int mismatches) {
    return limits_mismatches(settings) && mismatches > settings->max_mismatches;
}

/* What the library is. */

HOST_DEVICE bool splices(const Settings *settings) {
    return settings->max_intron > 0;
}

HOST_DEVICE bool converts_bases(const Settings *settings) {
    return settings->bisulfite != BISULFITE_NONE;
}

/* What a matching base tells: two bits, or one and a half when C and T are one letter. */
HOST_DEVICE int half_bits_a_base(const Settings *settings) {
    return converts_bases(settings) ? 3 : 4;
}

/* Whether read 1 shows G to A. */
HOST_DEVICE bool swaps_conversions(const Settings *settings) {
    return settings->bisulfite == BISULFITE_PBAT;
}

/* Whether each fragment is tried both ways. */
HOST_DEVICE bool tries_conversions(const Settings *settings) {
    return settings->bisulfite == BISULFITE_NON_DIRECTIONAL;
}

HOST_DEVICE bool trims(const Settings *settings) {
    return settings->trimming.adapters.count > 0;
}

HOST_DEVICE bool trims_poly_a(const Settings *settings) {
    return splices(settings) && trims(settings);
}

/* Which hits are reported besides the primary one. */

/* The other parts of a split read, and near-equal hits in XA. */
HOST_DEVICE bool lists_parts(const Settings *settings) {
    return settings->report == REPORT_BEST;
}

/* Each place that is nearly as likely as the best. */
HOST_DEVICE bool lists_places(const Settings *settings) {
    return settings->report == REPORT_PLACES;
}

HOST_DEVICE bool lists_every_hit(const Settings *settings) {
    return settings->report == REPORT_ALL_VALID;
}

/* Every hit, or those that tie with the best. */
HOST_DEVICE bool lists_hits(const Settings *settings) {
    return lists_every_hit(settings) || settings->report == REPORT_ALL_BEST;
}

/* More hits than placing a read needs to find: see report/further_hits.h. */
HOST_DEVICE bool lists_further_hits(const Settings *settings) {
    return lists_parts(settings) && (settings->secondary_records || settings->max_alternatives > USUAL_ALTERNATIVES);
}

HOST_DEVICE bool drops_ties(const Settings *settings) {
    return settings->report == REPORT_UNIQUE;
}

/* The modes of --report promise the best by score, so only the others look at qualities, gaps' lengths and inserts. */
HOST_DEVICE bool uses_qualities(const Settings *settings) {
    return (lists_parts(settings) || lists_places(settings)) && !limits_mismatches(settings);
}

/* How much work that takes. */

/* A place that is further behind the best one is not aligned. */
HOST_DEVICE int rival_margin(const Settings *settings) {
    return (lists_every_hit(settings) ? ENDLESS_MARGIN : RIVAL_MARGIN) * settings->match;
}

HOST_DEVICE int competing_room(const Settings *settings) {
    return MAX_COMPETING + (lists_hits(settings) ? settings->max_hits : 0);
}

/* The places of a read whose chains may also take in diagonals that no seed found. */
HOST_DEVICE int piece_searches(const Settings *settings) {
    return lists_hits(settings) ? competing_room(settings)
           : splices(settings)  ? (int)MAX_EXON_SEARCHES
                                : (int)MAX_PIECE_SEARCHES;
}
