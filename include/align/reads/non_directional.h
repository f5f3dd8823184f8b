/* A non-directional bisulfite library: which conversion does each read show?
 *
 * The first round of seeding is tried as for a directional library, then as for PBAT. Each fragment is aligned in the
 * way that scored better. Its mates change together, so they always agree on the strand that was treated. */
#pragma once
#include "align/reads/pack_read.h"

/* What a trial says for the read's present conversion. */
HOST_DEVICE int trial_score(const Context *context, const ReadScores *scores, uint32_t read) {
    return max_int(best_score(&scores[read]), perfect_score(context, read) / TRIAL_CHANCE_DIVISOR);
}

/* How many more of the read's bases are of the kind that its present conversion spares than of the kind it removes. */
HOST_DEVICE int composition_lead(const Context *context, uint32_t read) {
    const BaseWord *words = strand_words(context, read, read_conversion(context, read) == CONVERSION_G_TO_A);
    int lead = 0;
    for (int i = 0; i < context->reads.strand_words; i++)
        lead += popcount64(words[i].high & ~words[i].low & ~words[i].ambiguous) -
                popcount64(words[i].low & ~words[i].high & ~words[i].ambiguous);
    return lead;
}

HOST_DEVICE void seed_afresh(const Context *context, ReadArrays *reads, ReadScores *scores, uint32_t read,
                             bool other_way) {
    reads->conversions[read] = (uint8_t)conversion_on_strand((Conversion)reads->conversions[read], other_way);
    scores[read] = scores_before_seeding(context, read);
}

/* Stage, for each read, after the first trial. */
HOST_DEVICE void swap_conversion(const Context *context, ReadArrays *reads, ReadScores *scores, int16_t *first_trial,
                                 uint32_t read) {
    first_trial[read] = (int16_t)trial_score(context, scores, read);
    seed_afresh(context, reads, scores, read, true);
}

/* Stage, for each single read or pair, after the second trial. When the trials tie, the bases' counts decide. */
HOST_DEVICE void choose_conversion(const Context *context, const int16_t *first_trial, ReadArrays *reads,
                                   ReadScores *scores, uint32_t fragment) {
    uint32_t mates = reads_a_fragment(context), first = fragment * mates;
    int by_score = 0, by_composition = 0;
    for (uint32_t read = first; read < first + mates; read++) {
        by_score += trial_score(context, scores, read) - first_trial[read];
        by_composition += composition_lead(context, read);
    }
    for (uint32_t read = first; read < first + mates; read++)
        seed_afresh(context, reads, scores, read, (by_score != 0 ? by_score : by_composition) <= 0);
}
