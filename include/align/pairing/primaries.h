/* Choosing each read's primary alignment: the likeliest proper pair, unless the mates are likelier apart. */
#pragma once
#include "align/pairing/pairing.h"

/* The lists that a fragment's records are chosen from. */
typedef struct {
    const Context *context;
    const ReadScores *scores;
    const Alignment *alignments;
    const Likelihood *likelihoods;
    const Pairing *pairings;
} Evidence;

HOST_DEVICE bool has_likelihood(const Evidence *evidence, uint32_t slot) {
    return evidence->likelihoods[slot].value > NO_LIKELIHOOD;
}

/* An alignment's own likelihood, and what its mate adds. */
HOST_DEVICE int likelihood_with_mate(const Evidence *evidence, uint32_t slot) {
    return evidence->likelihoods[slot].value + evidence->pairings[slot].from_mate;
}

HOST_DEVICE ReadInterval slot_interval(const Evidence *evidence, uint32_t slot) {
    ReadInterval interval = {evidence->likelihoods[slot].begin, evidence->likelihoods[slot].end};
    return interval;
}

HOST_DEVICE bool slot_is_on_alt(const Evidence *evidence, uint32_t slot) {
    return evidence->likelihoods[slot].is_on_alt;
}

/* The best so far, in the order among a read's alignments: the primary assembly first, then by likelihood, then by a
 * hash. */
typedef struct {
    uint32_t slot, partner; /* the second is NO_SLOT unless it stands for a pair */
    int likelihood;
} Leader;

/* A pair's is the same whichever mate is read 1, so that copies from both strands of a fragment land together. */
HOST_DEVICE uint64_t leader_tie_breaker(const Evidence *evidence, Leader leader) {
    uint64_t own = alignment_tie_breaker(evidence->context, &evidence->alignments[leader.slot]);
    if (leader.partner == NO_SLOT)
        return own;
    uint64_t mates = alignment_tie_breaker(evidence->context, &evidence->alignments[leader.partner]);
    return ((own > mates ? own : mates) & ~low_bits(32)) | (own > mates ? mates : own) >> 32;
}

HOST_DEVICE void challenge(const Evidence *evidence, Leader *leader, Leader other) {
    bool wins = true;
    if (leader->slot != NO_SLOT) {
        if (slot_is_on_alt(evidence, other.slot) != slot_is_on_alt(evidence, leader->slot))
            wins = slot_is_on_alt(evidence, leader->slot);
        else if (other.likelihood != leader->likelihood)
            wins = other.likelihood > leader->likelihood;
        else
            wins = leader_tie_breaker(evidence, other) > leader_tie_breaker(evidence, *leader);
    }
    if (wins)
        *leader = other;
}

/* The best alignment that stands alone and explains none of the `count` intervals already taken, or NO_SLOT. */
HOST_DEVICE uint32_t best_alone(const Evidence *evidence, const ReadSlots *slots, const ReadInterval *taken,
                                int count) {
    Leader best = {NO_SLOT, NO_SLOT, 0};
    for (int i = 0; i < slots->count; i++) {
        uint32_t slot = slot_at(slots, i);
        bool open = evidence->likelihoods[slot].stands_alone;
        for (int part = 0; open && part < count; part++)
            open = !same_part(slot_interval(evidence, slot), taken[part]);
        Leader alone = {slot, NO_SLOT, evidence->likelihoods[slot].value};
        if (open)
            challenge(evidence, &best, alone);
    }
    return best.slot;
}

/* Replaces the mates' best places by the best proper pair, if that is likelier. `read` is the first mate. */
HOST_DEVICE void prefer_proper_pair(const Evidence *evidence, uint32_t read, const ReadSlots slots[2],
                                    uint32_t primaries[2]) {
    const Context *context = evidence->context;
    Leader best = {NO_SLOT, NO_SLOT, 0};
    for (int i = 0; i < slots[0].count; i++) {
        uint32_t slot = slot_at(&slots[0], i);
        if (!has_likelihood(evidence, slot) || evidence->pairings[slot].best_pair == NO_LIKELIHOOD)
            continue;
        Leader pair = {slot, slot_at(&slots[1], evidence->pairings[slot].partner), evidence->pairings[slot].best_pair};
        challenge(evidence, &best, pair);
    }
    int apart = likelihood_apart(context, evidence->scores, read) +
                likelihood_apart(context, evidence->scores, read + 1) +
                score_likelihood(&context->settings, context->settings.unpaired_penalty);
    if (best.slot == NO_SLOT || best.likelihood < apart)
        return;
    uint32_t pair[2] = {best.slot, best.partner};
    for (int mate = 0; mate < 2; mate++) /* no mate leaves the primary assembly for its partner's sake */
        if (!slot_is_on_alt(evidence, best.slot) || primaries[mate] == NO_SLOT ||
            slot_is_on_alt(evidence, primaries[mate]))
            primaries[mate] = pair[mate];
}

/* `primaries` has a slot for each read, or NO_SLOT. */
HOST_DEVICE bool is_in_proper_pair(const Evidence *evidence, const uint32_t *primaries, uint32_t read) {
    return pairs_mates(evidence->context) && primaries[read] != NO_SLOT && primaries[read ^ 1] != NO_SLOT &&
           are_proper(evidence->context, &evidence->alignments[primaries[read & ~1U]],
                      &evidence->alignments[primaries[read | 1]]);
}

/* Stage, for each single read or pair. A read that is unmapped gets NO_SLOT. */
HOST_DEVICE void choose_primaries(const Context *context, const ReadScores *scores, const AlignmentList *alignments,
                                  const Likelihood *likelihoods, const Pairing *pairings, uint32_t *primaries,
                                  uint32_t fragment) {
    const Evidence evidence = {context, scores, alignments->items, likelihoods, pairings};
    uint32_t mates = reads_a_fragment(context), first = fragment * mates;
    ReadSlots slots[2] = {slots_of(context, alignments, first), slots_of(context, alignments, first + mates - 1)};
    uint32_t chosen[2] = {best_alone(&evidence, &slots[0], NULL, 0),
                          context->paired ? best_alone(&evidence, &slots[1], NULL, 0) : NO_SLOT};
    if (pairs_mates(context))
        prefer_proper_pair(&evidence, first, slots, chosen);
    primaries[first + mates - 1] = chosen[1];
    primaries[first] = chosen[0];
}
