/* MAPQ: the odds of an alignment against all its rivals together, seen and unseen. */
#pragma once
#include "align/pairing/likelihood.h"

/* A rival explains the same part of the read. One on an ALT contig never counts against the primary assembly. */
HOST_DEVICE bool is_rival(const Work *work, const Alignment *other, const Alignment *alignment) {
    return other != alignment && is_weighed(other) && (is_on_alt(work, alignment) || !is_on_alt(work, other)) &&
           same_part(alignment_stretch(work, other), alignment_stretch(work, alignment));
}

/* XS. */
HOST_DEVICE int best_rival_score(const Work *work, const AlignmentList *list, const Alignment *alignment) {
    int best = 0;
    for (int i = 0; i < list->count; i++)
        if (is_rival(work, list_item(list, i), alignment))
            best = max_int(best, alignment_raw_score(work, list_item(list, i)));
    return alignment->window_rival >= work->settings.seed_length * work->settings.match
               ? max_int(best, alignment->window_rival)
               : best;
}

enum { FULL_TRUST = 256 };

/* The square of an alignment's score per aligned base. One that fits badly may be a copy of a place that wasn't found,
 * and then its lead over the other copies says little. */
HOST_DEVICE int trust_in(const Work *work, const Alignment *alignment) {
    int perfect = (alignment->end - alignment->begin) * work->settings.match;
    int fit = max_int(0, alignment_raw_score(work, alignment)) * FULL_TRUST / perfect;
    return fit * fit / FULL_TRUST;
}

/* How far the aligned bases are from a short tandem repeat, such as a dark read's run of G. A repeat's length differs
 * from genome to genome, so fitting one copy best is no evidence for it. */
HOST_DEVICE int complexity_of(const Work *work, const Alignment *alignment) {
    const BaseWord *words = strand_words(work, alignment->read, alignment->reverse);
    int length = alignment->end - alignment->begin, fewest = length;
    for (int period = MAX_PERIOD / 2 + 1; period <= MAX_PERIOD; period++) { /* each shorter period divides one */
        int breaks = 0;
        for (int at = alignment->begin; at + period < alignment->end; at += 64)
            breaks += popcount64(differing_bases(bases_from(words, at), bases_from(words, at + period)) &
                                 low_bits(alignment->end - period - at));
        fewest = min_int(fewest, breaks);
    }
    int share = min_int(FULL_TRUST, 4 * fewest * FULL_TRUST / length); /* ordinary sequence breaks at 3 bases in 4 */
    return share * share / FULL_TRUST;
}

/* The lead over the alignment's rivals, and over the unseen places that it and they stand for. */
HOST_DEVICE int lead_over_rivals(const Work *work, const AlignmentList *list, const Alignment *alignment,
                                 bool with_mate) {
    int own = alignment->weight + (with_mate ? alignment->support : 0);
    int own_mass = with_mate ? alignment->mass : alignment->weight + alignment->copies;
    Odds rivals = odds_of(own - 4 * MAX_MAPQ * POINTS_PER_MATCH);
    if (own_mass > own + 1) /* a point may be rounding */
        add_odds(&rivals, weight_without(own_mass, own));
    if (alignment->window_rival > NO_SCORE)
        add_odds(&rivals, own - score_points(&work->settings, alignment->score - alignment->window_rival));
    for (int i = 0; i < list->count; i++) {
        const Alignment *other = list_item(list, i);
        if (is_rival(work, other, alignment))
            add_odds(&rivals, with_mate ? other->mass : other->weight + other->copies);
    }
    return own - odds_weight(rivals);
}

/* The lead over a chance match of a seed's length. */
HOST_DEVICE int lead_over_chance(const Work *work, const Alignment *alignment, bool with_mate) {
    const Settings *settings = &work->settings;
    int clips = alignment_raw_score(work, alignment) - alignment->score;
    return alignment->weight - score_points(settings, settings->seed_length * settings->match - clips) +
           (with_mate ? alignment->support - weight_apart(work, alignment->read ^ 1) : 0);
}

/* `partner` is the mate's alignment when the two are reported as a proper pair, else NULL. */
HOST_DEVICE int mapping_quality(const Work *work, const AlignmentList *list, const Alignment *alignment, bool with_mate,
                                const Alignment *partner) {
    int over_rivals = lead_over_rivals(work, list, alignment, with_mate);
    int lead = lead_over_chance(work, alignment, with_mate), trust = trust_in(work, alignment);
    if (partner) {
        lead = min_int(lead, over_rivals * max_int(trust, trust_in(work, partner)) / FULL_TRUST);
    } else {
        /* Nothing says that the clipped bases are adapter. */
        trust = trust * (alignment->end - alignment->begin) / read_length(work, alignment->read);
        over_rivals = over_rivals * trust / FULL_TRUST;
        lead = min_int(lead, max_int(over_rivals / 3, over_rivals - ALONE_DOUBT)) * complexity_of(work, alignment) /
               FULL_TRUST;
    }
    return max_int(0, min_int(MAX_MAPQ, lead * MAPQ_PER_100_POINTS / 100));
}
