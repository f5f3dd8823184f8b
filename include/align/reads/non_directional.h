/* A non-directional bisulfite library: which conversion does each read show?
 *
 * The first round of seeding is tried as for a directional library, then as for PBAT. Each fragment is aligned in the
 * way that scored better. Its mates change together, so they always agree on the strand that was treated. */
#pragma once
#include "align/reads/strand.h"

/* What a trial says for the read's present conversion. Half a read or less may be chance, and says nothing. */
HOST_DEVICE int trial_score(const Work *work, uint32_t read) {
    return max_int(work->states[read].best_score, perfect_score(work, read) / 2);
}

/* How many more of the read's bases are of the kind that its present conversion spares than of the kind it removes. */
HOST_DEVICE int composition_lead(const Work *work, uint32_t read) {
    const BaseWord *words = strand_words(work, read, read_conversion(work, read) == CONVERSION_G_TO_A);
    int lead = 0;
    for (int i = 0; i < work->strand_words; i++)
        lead += popcount64(words[i].high & ~words[i].low & ~words[i].ambiguous) -
                popcount64(words[i].low & ~words[i].high & ~words[i].ambiguous);
    return lead;
}

HOST_DEVICE void seed_afresh(const Work *work, uint32_t read, bool other_way) {
    ReadState *state = &work->states[read];
    state->conversion = (uint8_t)conversion_on_strand((Conversion)state->conversion, other_way);
    forget_candidates(work, read);
}

/* Stage, for each read, after the first trial. */
HOST_DEVICE void swap_conversion(const Work *work, uint32_t read) {
    work->states[read].first_trial = (int16_t)trial_score(work, read);
    seed_afresh(work, read, true);
}

/* Stage, for each single read or pair, after the second trial. When the trials tie, the bases' counts decide. */
HOST_DEVICE void choose_conversion(const Work *work, uint32_t fragment) {
    uint32_t mates = work->paired ? 2 : 1, first = fragment * mates;
    int by_score = 0, by_composition = 0;
    for (uint32_t read = first; read < first + mates; read++) {
        by_score += trial_score(work, read) - work->states[read].first_trial;
        by_composition += composition_lead(work, read);
    }
    for (uint32_t read = first; read < first + mates; read++)
        seed_afresh(work, read, (by_score != 0 ? by_score : by_composition) <= 0);
}
