/* MAPQ: the odds of an alignment against all its rivals together, seen and unseen. */
#pragma once
#include "core/weigh.h"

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
    return alignment->window_rival >= paired_threshold(work, alignment->read) ? max_int(best, alignment->window_rival)
                                                                              : best;
}

/* The rivals that aren't in the list: a chance match of a seed's length, copies that seeding stopped short of, and
 * other places in a rescue window. */
HOST_DEVICE Odds unlisted_rivals(const Work *work, const Alignment *alignment, bool with_mate) {
    const Settings *settings = &work->settings;
    uint32_t read = alignment->read;
    int apart = with_mate ? weight_apart(work, read ^ 1) : 0;
    int clips = alignment_raw_score(work, alignment) - alignment->score;
    int chance = settings->seed_length * settings->match - clips;
    Odds rivals = odds_of(score_points(settings, chance) + apart);
    int hidden = min_int(work->states[read].hidden_weight, alignment->weight);
    add_odds(&rivals, hidden + apart);
    if (with_mate) {
        int mate_best = max_int(work->states[read ^ 1].best_weight[1], alignment->support);
        add_odds(&rivals, hidden + min_int(work->states[read ^ 1].hidden_weight, mate_best));
    }
    if (alignment->window_rival > NO_SCORE)
        add_odds(&rivals, alignment->weight + (with_mate ? alignment->support : 0) -
                              score_points(settings, alignment->score - alignment->window_rival));
    return rivals;
}

HOST_DEVICE int mapping_quality(const Work *work, const AlignmentList *list, const Alignment *alignment,
                                bool with_mate) {
    Odds rivals = unlisted_rivals(work, alignment, with_mate);
    for (int i = 0; i < list->count; i++) {
        const Alignment *other = list_item(list, i);
        if (is_rival(work, other, alignment))
            add_odds(&rivals, other->weight + other->copies + (with_mate ? other->support : 0));
    }
    int lead = alignment->weight + (with_mate ? alignment->support : 0) - odds_weight(rivals);
    return max_int(0, min_int(MAX_MAPQ, lead * MAPQ_PER_100_POINTS / 100));
}
