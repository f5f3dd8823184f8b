/* Which of a read's alignments become records or entries of XA, and of what kind. */
#pragma once
#include "align/mapq/mapq.h"
#include "align/report/further_hits.h"

/* Whether it may still become a record of its own. */
HOST_DEVICE bool is_free(const Evidence *evidence, const Choice *choices, uint32_t slot) {
    return evidence->likelihoods[slot].stands_alone && choices[slot].kind == NOT_PLACED;
}

HOST_DEVICE bool ties_with(const Evidence *evidence, uint32_t other, uint32_t primary) {
    return is_rival(evidence, other, primary) &&
           likelihood_with_mate(evidence, other) >= likelihood_with_mate(evidence, primary);
}

HOST_DEVICE bool has_tie(const Evidence *evidence, const ReadSlots *slots, uint32_t primary) {
    bool tied = evidence->alignments[primary].window_rival >= evidence->alignments[primary].score;
    for (int i = 0; i < slots->count; i++)
        tied |= ties_with(evidence, slot_at(slots, i), primary);
    return tied;
}

HOST_DEVICE Choice as_supplementary(const Evidence *evidence, const ReadSlots *slots, uint32_t slot) {
    Choice choice = {PLACEMENT_SUPPLEMENTARY, (uint8_t)mapping_quality(evidence, slots, slot, false, NO_SLOT)};
    return choice;
}

/* The read's other parts, and a hit on an ALT contig that beats the primary one. Returns the primary alignment, which
 * under primary_is_5prime may be another. */
HOST_DEVICE uint32_t mark_supplementary(const Evidence *evidence, const ReadSlots *slots, uint32_t primary,
                                        Choice *choices) {
    ReadInterval taken[MAX_SUPPLEMENTARY + 1] = {slot_interval(evidence, primary)};
    uint32_t first = primary, on_alt = primary;
    for (int count = 1; count <= MAX_SUPPLEMENTARY; count++) {
        uint32_t part = best_alone(evidence, slots, taken, count);
        if (part == NO_SLOT)
            break;
        choices[part] = as_supplementary(evidence, slots, part);
        taken[count] = slot_interval(evidence, part);
        if (evidence->context->settings.primary_is_5prime && taken[count].begin < slot_interval(evidence, first).begin)
            first = part;
    }
    for (int i = 0; i < slots->count && !slot_is_on_alt(evidence, primary); i++) {
        uint32_t other = slot_at(slots, i);
        if (is_free(evidence, choices, other) && slot_is_on_alt(evidence, other) &&
            evidence->alignments[other].score > evidence->alignments[on_alt].score)
            on_alt = other;
    }
    if (on_alt != primary)
        choices[on_alt] = as_supplementary(evidence, slots, on_alt);
    choices[primary].kind = PLACEMENT_SUPPLEMENTARY;
    choices[first].kind = PLACEMENT_PRIMARY;
    return first;
}

/* The further hits of a report mode that lists them, the best first up to the cap. */
HOST_DEVICE void mark_secondary(const Evidence *evidence, const ReadSlots *slots, uint32_t primary, Choice *choices) {
    const Settings *settings = &evidence->context->settings;
    for (int hits = 1; hits < settings->max_hits; hits++) {
        uint32_t next = NO_SLOT;
        for (int i = 0; i < slots->count; i++) {
            uint32_t other = slot_at(slots, i);
            if (is_free(evidence, choices, other) &&
                (lists_every_hit(settings) || ties_with(evidence, other, primary)) &&
                (next == NO_SLOT || likelihood_with_mate(evidence, other) > likelihood_with_mate(evidence, next)))
                next = other;
        }
        if (next == NO_SLOT)
            return;
        choices[next].kind = PLACEMENT_SECONDARY;
    }
}

/* The places that are nearly as likely as the primary one, the likeliest first up to the cap. Of equals the leftmost
 * is first, so that both mates take the same. */
HOST_DEVICE void mark_places(const Evidence *evidence, const ReadSlots *slots, uint32_t primary, Choice *choices) {
    for (int places = 1; places < evidence->context->settings.max_hits; places++) {
        uint32_t next = NO_SLOT;
        int most = likelihood_with_mate(evidence, primary) - PLACE_MARGIN;
        for (int i = 0; i < slots->count; i++) {
            uint32_t other = slot_at(slots, i);
            if (!is_free(evidence, choices, other) || !is_rival(evidence, other, primary))
                continue;
            int likelihood = likelihood_with_mate(evidence, other);
            if (likelihood > most || (likelihood == most && next != NO_SLOT &&
                                      evidence->alignments[other].start < evidence->alignments[next].start))
                next = other, most = likelihood;
        }
        if (next == NO_SLOT)
            return;
        choices[next].kind = PLACEMENT_SECONDARY;
    }
}

/* Stage, for each read: rates its primary alignment, and marks the others that the report mode asks for. */
HOST_DEVICE void choose_records(const Context *context, const ReadScores *scores, const AlignmentList *alignments,
                                const Likelihood *likelihoods, const Pairing *pairings, const uint32_t *primaries,
                                ChoiceList *choices, uint32_t read) {
    const Evidence evidence = {context, scores, alignments->items, likelihoods, pairings};
    const Settings *settings = &context->settings;
    const ReadSlots slots = slots_of(context, alignments, read);
    const Choice none = {NOT_PLACED, 0};
    for (int i = 0; i < slots.count; i++)
        choices->items[slot_at(&slots, i)] = none;
    uint32_t primary = primaries[read];
    if (primary == NO_SLOT || (drops_ties(settings) && has_tie(&evidence, &slots, primary))) {
        choices->primaries[read] = NO_SLOT;
        return;
    }
    uint32_t partner = is_in_proper_pair(&evidence, primaries, read) ? primaries[read ^ 1] : NO_SLOT;
    Choice chosen = {PLACEMENT_PRIMARY,
                     (uint8_t)mapping_quality(&evidence, &slots, primary, pairs_mates(context), partner)};
    choices->items[primary] = chosen;
    if (lists_parts(settings))
        primary = mark_supplementary(&evidence, &slots, primary, choices->items);
    else if (lists_places(settings))
        mark_places(&evidence, &slots, primary, choices->items);
    else if (lists_hits(settings))
        mark_secondary(&evidence, &slots, primary, choices->items);
    choices->primaries[read] = primary;
}
