/* Pairing: what the mate's alignments say for each of a read's. */
#pragma once
#include "align/likelihood/likelihood.h"
#include "align/pairing/spliced_insert.h"

/* What a read adds to a pair that isn't proper: its best place alone, or being unmapped, less the penalty. */
HOST_DEVICE int likelihood_apart(const Context *context, const ReadScores *scores, uint32_t read) {
    int unmapped = score_likelihood(&context->settings, unmapped_score(context, read));
    return max_int(unmapped, scores[read].best_likelihood) -
           score_likelihood(&context->settings, context->settings.unpaired_penalty);
}

/* The longest match that a genome of this size has by chance. */
HOST_DEVICE int genome_chance_length(const Context *context) {
    return highest_bit(context->fm.rows) / 2 + CHANCE_MARGIN;
}

/* The longest match that says nothing. A search with no seeds goes by the genome's size. */
HOST_DEVICE int chance_length(const Context *context) {
    return limits_mismatches(&context->settings) ? genome_chance_length(context) : context->settings.seed_length;
}

/* The bases by which that overstates chance, in a genome smaller than the seed length is meant for. It holds
 * for an alignment that is more than a word, as a foreign read may share a conserved one with any genome. */
HOST_DEVICE int chance_relief(const Context *context, const Alignment *alignment) {
    int word = min_int(read_length(context, alignment->read) / 2, 2 * chance_length(context));
    return alignment->end - alignment->begin > word ? max_int(0, chance_length(context) - genome_chance_length(context))
                                                    : 0;
}

/* Two mates that are each too poor alone must reach the threshold together, with their overlap counted once. */
HOST_DEVICE bool stand_together(const Context *context, const Alignment *alignment, const Alignment *partner) {
    int raw = alignment_raw_score(context, alignment) + alignment_raw_score(context, partner);
    int both = covered_bases(context, alignment) + covered_bases(context, partner);
    return raw * (both - shared_bases(context, alignment, partner)) / both +
               max_int(chance_relief(context, alignment), chance_relief(context, partner)) * context->settings.match >=
           score_threshold(context, alignment->read);
}

/* What a slot of the mate's adds as the alignment's partner, or NO_LIKELIHOOD when it can't be that. */
HOST_DEVICE int partner_likelihood(const Context *context, const Alignment *alignment, Likelihood own,
                                   const Alignment *partner, Likelihood partners) {
    if (partners.value == NO_LIKELIHOOD || !are_proper(context, alignment, partner) ||
        !(own.stands_alone || partners.stands_alone || stand_together(context, alignment, partner)))
        return NO_LIKELIHOOD;
    if (!uses_qualities(&context->settings))
        return partners.value;
    int insert = (int)distance(five_prime_of(alignment), five_prime_of(partner));
    return partners.value - (splices(&context->settings) ? spliced_insert_penalty(context, alignment, partner, insert)
                                                         : insert_penalty(&context->model, insert));
}

HOST_DEVICE Pairing pair_with_mate(const Context *context, const AlignmentList *alignments,
                                   const Likelihood *likelihoods, const ReadScores *scores, const Alignment *alignment,
                                   Likelihood own) {
    ReadSlots slots = slots_of(context, alignments, alignment->read ^ 1);
    int best = NO_LIKELIHOOD, best_number = 0, apart = likelihood_apart(context, scores, alignment->read ^ 1);
    LikelihoodSum from_mate = sum_of(apart), with_copies = sum_of(apart + alignment->copies);
    for (int from = 0, reach = mate_reach(&context->model); from < slots.count; from = block_end(&slots, from)) {
        for (uint64_t near = near_slots(alignments, &slots, from, alignment, reach); near; near &= near - 1) {
            int i = from + lowest_bit(near);
            const Alignment *partner = &alignments->items[slot_at(&slots, i)];
            int likelihood = partner_likelihood(context, alignment, own, partner, likelihoods[slot_at(&slots, i)]);
            if (likelihood == NO_LIKELIHOOD)
                continue;
            add_to_sum(&from_mate, likelihood);
            /* Either mate finds the other. */
            add_to_sum(&with_copies, likelihood + min_int(alignment->copies, partner->copies));
            const Alignment *leader = &alignments->items[slot_at(&slots, best_number)];
            if (likelihood > best || (likelihood == best &&
                                      alignment_tie_breaker(context, partner) > alignment_tie_breaker(context, leader)))
                best = likelihood, best_number = i;
        }
    }
    Pairing pairing = {uses_qualities(&context->settings) ? sum_likelihood(from_mate) : from_mate.top,
                       own.value + sum_likelihood(with_copies), best > NO_LIKELIHOOD ? own.value + best : NO_LIKELIHOOD,
                       (uint16_t)best_number};
    return pairing;
}

/* Stage, for each alignment slot. */
HOST_DEVICE void pair_alignment(const Context *context, const AlignmentList *alignments, const Likelihood *likelihoods,
                                const ReadScores *scores, Pairing *pairings, uint32_t slot) {
    const Alignment *alignment = &alignments->items[slot];
    int own = likelihoods[slot].value;
    if (own == NO_LIKELIHOOD)
        return;
    Pairing alone = {0, own + alignment->copies, NO_LIKELIHOOD, 0};
    pairings[slot] = pairs_mates(context)
                         ? pair_with_mate(context, alignments, likelihoods, scores, alignment, likelihoods[slot])
                         : alone;
}
