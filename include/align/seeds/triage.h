/* Which reads get the second, sensitive round of seeding. */
#pragma once
#include "align/candidates/candidates.h"

/* Stage, for each read: lists it when a place that seeding missed could matter. A pair is settled when no pair of two
 * missed places could, since rescue finds a missed mate beside a seen one. */
HOST_DEVICE void triage_read(const Context *context, const ReadScores *scores, NumberList *reseeded, uint32_t read) {
    const Settings *settings = &context->settings;
    const ReadScores *own = &scores[read];
    int lead = SURE_LEAD * settings->match, length = read_length(context, read);
    bool settled = own->best >= own->unseen_bound + lead;
    bool lists_many = settings->max_alternatives >= SEED_SAMPLE; /* XA then wants more than the first round takes */
    if (pairs_mates(context) && settings->rescue && !lists_many) {
        const ReadScores *mate = &scores[read ^ 1];
        int apart = own->unseen_bound + mate->best - settings->unpaired_penalty;
        settled |= own->best_pair >= max_int(own->unseen_bound + mate->unseen_bound, apart) + lead;
    }
    Stretch best = key_stretch(own->best_stretch); /* what it leaves over may be a part of a split read */
    settled &= max_int(best.begin, length - best.end) * settings->match < score_threshold(context, read);
    if ((!settled || settings->report == REPORT_ALL_VALID) && length >= MIN_RESEED_LENGTH)
        reseeded->items[claim(reseeded->count, 1)] = read;
}
