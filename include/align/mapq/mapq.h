/* MAPQ: the odds of an alignment against all its rivals together, seen and unseen. */
#pragma once
#include "align/pairing/pairing.h"

/* A rival explains the same part of the read. One on an ALT contig never counts against the primary assembly. */
HOST_DEVICE bool is_rival(const Evidence *evidence, uint32_t other, uint32_t slot) {
    return other != slot && has_likelihood(evidence, other) &&
           (slot_is_on_alt(evidence, slot) || !slot_is_on_alt(evidence, other)) &&
           same_part(slot_stretch(evidence, other), slot_stretch(evidence, slot));
}

/* XS. */
HOST_DEVICE int best_rival_score(const Evidence *evidence, const ReadSlots *slots, uint32_t slot) {
    const Context *context = evidence->context;
    int best = 0, in_window = evidence->alignments[slot].window_rival;
    for (int i = 0; i < slots->count; i++)
        if (is_rival(evidence, slot_at(slots, i), slot))
            best = max_int(best, evidence->likelihoods[slot_at(slots, i)].raw_score);
    return in_window >= context->settings.seed_length * context->settings.match ? max_int(best, in_window) : best;
}

enum { FULL_TRUST = 256 };

/* The square of an alignment's score per aligned base. One that fits badly may be a copy of a place that wasn't found,
 * and then its lead over the other copies says little. */
HOST_DEVICE int trust_in(const Context *context, const Alignment *alignment) {
    int perfect = (alignment->end - alignment->begin) * context->settings.match;
    int fit = max_int(0, alignment_raw_score(context, alignment)) * FULL_TRUST / perfect;
    return fit * fit / FULL_TRUST;
}

/* How far the aligned bases are from a short tandem repeat, such as a dark read's run of G. A repeat's length differs
 * from genome to genome, so fitting one copy best is no evidence for it. */
HOST_DEVICE int complexity_of(const Context *context, const Alignment *alignment) {
    const BaseWord *words = strand_words(context, alignment->read, alignment->reverse);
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

HOST_DEVICE int likelihood_with_copies(const Evidence *evidence, uint32_t slot, bool with_mate) {
    return with_mate ? evidence->pairings[slot].with_copies
                     : evidence->likelihoods[slot].value + evidence->alignments[slot].copies;
}

/* The lead over the alignment's rivals, and over the unseen places that it and they stand for. */
HOST_DEVICE int lead_over_rivals(const Evidence *evidence, const ReadSlots *slots, uint32_t slot, bool with_mate) {
    const Alignment *alignment = &evidence->alignments[slot];
    int own = with_mate ? likelihood_with_mate(evidence, slot) : evidence->likelihoods[slot].value;
    int with_copies = likelihood_with_copies(evidence, slot, with_mate);
    LikelihoodSum rivals = sum_of(own - MAX_LEAD);
    if (with_copies > own + 1) /* one may be rounding */
        add_to_sum(&rivals, likelihood_without(with_copies, own));
    if (alignment->window_rival > NO_SCORE)
        add_to_sum(&rivals,
                   own - score_likelihood(&evidence->context->settings, alignment->score - alignment->window_rival));
    for (int i = 0; i < slots->count; i++)
        if (is_rival(evidence, slot_at(slots, i), slot))
            add_to_sum(&rivals, likelihood_with_copies(evidence, slot_at(slots, i), with_mate));
    return own - sum_likelihood(rivals);
}

/* The alignment's own lead over a chance match. */
HOST_DEVICE int lead_over_chance(const Evidence *evidence, uint32_t slot) {
    const Context *context = evidence->context;
    const Alignment *alignment = &evidence->alignments[slot];
    int clips = alignment_raw_score(context, alignment) - alignment->score;
    return evidence->likelihoods[slot].value -
           score_likelihood(&context->settings, chance_length(context) * context->settings.match - clips);
}

/* What the mate adds to that. */
HOST_DEVICE int lead_from_mate(const Evidence *evidence, uint32_t slot) {
    return evidence->pairings[slot].from_mate -
           likelihood_apart(evidence->context, evidence->scores, evidence->alignments[slot].read ^ 1);
}

/* Nothing says that a read's clipped bases are adapter. */
HOST_DEVICE int unpaired_lead(const Evidence *evidence, uint32_t slot, int over_chance, int over_rivals) {
    const Context *context = evidence->context;
    const Alignment *alignment = &evidence->alignments[slot];
    int trust =
        trust_in(context, alignment) * (alignment->end - alignment->begin) / read_length(context, alignment->read);
    over_rivals = over_rivals * trust / FULL_TRUST;
    return min_int(over_chance, max_int(over_rivals / UNPAIRED_LEAD_DIVISOR, over_rivals - UNPAIRED_DOUBT)) *
           complexity_of(context, alignment) / FULL_TRUST;
}

/* Where mates overlap they read one molecule, and that evidence counts once. A mate that is mostly clipped may
 * be chance itself. */
HOST_DEVICE int paired_lead(const Evidence *evidence, uint32_t slot, uint32_t partner, int over_rivals) {
    const Context *context = evidence->context;
    const Alignment *own = &evidence->alignments[slot], *mate = &evidence->alignments[partner];
    int shared = shared_bases(own, mate), both = own->span + mate->span;
    int unshared = FULL_TRUST * (mate->span - shared) / mate->span;
    int aligned = FULL_TRUST * (mate->end - mate->begin) / read_length(context, mate->read);
    int smaller_genome = chance_relief(context, own) * MATCH_LIKELIHOOD;
    int over_chance = lead_over_chance(evidence, slot) + smaller_genome * shared / mate->span +
                      lead_from_mate(evidence, slot) * min_int(unshared, aligned * aligned / FULL_TRUST) / FULL_TRUST;
    int one_variant =
        min_int(over_rivals, MATCH_LIKELIHOOD + MAX_MISMATCH_PENALTY); /* two readings rule out an error */
    over_rivals = (one_variant + (over_rivals - one_variant) * (both - shared) / both) *
                  max_int(trust_in(context, own), trust_in(context, mate)) / FULL_TRUST;
    int lead = min_int(over_chance, over_rivals);
    return shared ? lead * max_int(unshared, complexity_of(context, own)) / FULL_TRUST : lead;
}

/* `partner` is the mate's slot when the two are reported as a proper pair, else NO_SLOT. */
HOST_DEVICE int mapping_quality(const Evidence *evidence, const ReadSlots *slots, uint32_t slot, bool with_mate,
                                uint32_t partner) {
    int over_rivals = lead_over_rivals(evidence, slots, slot, with_mate);
    if (limits_edits(&evidence->context->settings))
        return short_read_quality(evidence->context, &evidence->alignments[slot], over_rivals);
    int lead = partner != NO_SLOT
                   ? paired_lead(evidence, slot, partner, over_rivals)
                   : unpaired_lead(evidence, slot,
                                   lead_over_chance(evidence, slot) + (with_mate ? lead_from_mate(evidence, slot) : 0),
                                   over_rivals);
    return max_int(0, min_int(MAX_MAPQ, lead * MAPQ_PER_100_UNITS / 100));
}
