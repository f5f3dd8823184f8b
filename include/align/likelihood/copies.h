/* Identical copies tie. DP breaks ties between paths from the left, so on an inverted copy it may find another path
 * with the same score and another likelihood. But any alignment to one copy is also an alignment to the other. */
#pragma once
#include "align/likelihood/likelihood.h"

/* Whether the reference under `own` stands again, on the other strand, where `other` puts the same end of the read. */
HOST_DEVICE bool is_inverted_copy(const Context *context, const Alignment *own, const Alignment *other) {
    const BaseWord *words = context->reference.words;
    int64_t end = last_diagonal(other) + read_length(context, own->read) - own->begin;
    if (own->reverse == other->reverse || end - own->span < REFERENCE_MARGIN)
        return false;
    for (int done = 0; done < own->span; done += 64) {
        BaseWord ahead = bases_from(words, own->start + done), behind = bases_from(words, end - done - 64);
        if (differing_bases(ahead, reverse_complement(behind)) & low_bits(own->span - done))
            return false;
    }
    return true;
}

/* Stage, for each read: gives the copies of its likeliest alignment that one's likelihood, and notes the best. */
HOST_DEVICE void rate_read(const Context *context, const AlignmentList *alignments, Likelihood *likelihoods,
                           ReadScores *scores, uint32_t read) {
    const ReadSlots slots = slots_of(context, alignments, read);
    uint32_t likeliest = NO_SLOT;
    int most = NO_LIKELIHOOD, best[2] = {NO_LIKELIHOOD, NO_LIKELIHOOD};
    for (int i = 0; i < slots.count; i++)
        if (likelihoods[slot_at(&slots, i)].value > most)
            likeliest = slot_at(&slots, i), most = likelihoods[likeliest].value;
    bool has_gaps = slots.count > 1 && likeliest != NO_SLOT && alignments->items[likeliest].cigar;
    for (int i = 0; i < slots.count; i++) {
        Likelihood *own = &likelihoods[slot_at(&slots, i)];
        if (has_gaps && own->value > NO_LIKELIHOOD && own->value < most &&
            is_inverted_copy(context, &alignments->items[likeliest], &alignments->items[slot_at(&slots, i)]))
            own->value = most;
        if (own->stands_alone)
            best[own->is_on_alt] = max_int(best[own->is_on_alt], own->value);
    }
    scores[read].best_likelihood = best[0] > NO_LIKELIHOOD ? best[0] : best[1];
}
