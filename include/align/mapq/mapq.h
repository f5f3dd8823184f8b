/* MAPQ, from the log-odds that an alignment is right. With L for a log-likelihood, the mate's share included:
 *
 *   over_rivals = L(alignment) - log(sum of exp L over its rivals, seen and unseen)
 *   over_chance = L(alignment) - L(the longest match that the genome has by chance)
 *   over_repeat = breaks * log max(4, length / breaks) - REPEAT_COPIES, for the matching bases that break a period
 *   fit         = (its score / that of as many matches)^2, long gaps left out
 *
 *   alone:   log_odds = min(over_chance, over_repeat, max(fit * over_rivals / 3, fit * over_rivals - UNPAIRED_COST))
 *   paired:  log_odds = min(over_chance, over_repeat, fit * over_rivals), with the mates' overlap counted once
 *   MAPQ = min(60, 0.32 * log_odds), as log-odds are in eighths of a bit
 *
 * Each part of a split read is rated by itself, and its rivals are the alignments of that part. */
#pragma once
#include "align/pairing/primaries.h"

/* A rival explains the same part of the read. One on an ALT contig never counts against the primary assembly. */
HOST_DEVICE bool is_rival(const Evidence *evidence, uint32_t other, uint32_t slot) {
    return other != slot && has_likelihood(evidence, other) &&
           (slot_is_on_alt(evidence, slot) || !slot_is_on_alt(evidence, other)) &&
           same_part(slot_interval(evidence, other), slot_interval(evidence, slot));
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

enum { WHOLE = 256 }; /* shares are in 256ths */

/* An alignment that fits badly may be a copy of a place that wasn't found, and then its odds over the other copies say
 * little. A long gap is one event, which says nothing of that. */
HOST_DEVICE int fit_of(const Context *context, const Alignment *alignment) {
    const Settings *settings = &context->settings;
    int score = reported_score(context, alignment), rows = alignment->end - alignment->begin;
    for (RunWalk walk = ZEROED; alignment->cigar && alignment->scored_on == ON_REFERENCE && next_run(alignment, &walk);)
        if (distance(walk.gap, 0) > BAND_REACH && !walk.is_intron)
            score += affine_cost(settings, walk.gap), rows += min_int(0, walk.gap);
    int share = max_int(0, score) * WHOLE / (rows * settings->match);
    return share * share / WHOLE;
}

/* A short tandem repeat's length differs from genome to genome, and a dark read is a run of G, so fitting one copy best
 * is no evidence for it. Only the bases that break the period, in the read and the reference alike, tell copies apart.
 */
HOST_DEVICE int log_odds_over_repeat(const Context *context, const Alignment *alignment) {
    Strand strand = strand_of(context, alignment->read, alignment->reverse);
    int breaks[MAX_PERIOD / 2] = {0}; /* of the upper half of the periods, as each shorter one divides one of them */
    int fewest = 0, ample = (MAX_LOG_ODDS + REPEAT_COPIES) / MATCH_LIKELIHOOD + 1;
    Alignment rows = *alignment; /* a lifted one's haplotype is not at hand, and is taken to match */
    if (rows.scored_on != ON_REFERENCE)
        rows.cigar = NULL, rows.cigar_length = 0, rows.span = rows.end - rows.begin;
    for (RunWalk walk = ZEROED; fewest < ample && next_run(&rows, &walk);) {
        for (int row = walk.run.begin; fewest < ample && row < walk.run.end; row += 64 - MAX_PERIOD) {
            uint64_t fits = low_bits(walk.run.end - row);
            if (rows.scored_on == ON_REFERENCE && rows.edits > 0)
                fits &= ~unfit_rows(context, &strand, walk.run.diagonal, row);
            BaseWord bases = bases_from(strand.words, row);
            fewest = ample;
            UNROLLED
            for (int i = 0; i < MAX_PERIOD / 2; i++) {
                int period = MAX_PERIOD - i;
                uint64_t differs = (bases.low ^ bases.low >> period) | (bases.high ^ bases.high >> period);
                breaks[i] += popcount64(differs & fits & fits >> period & low_bits(64 - MAX_PERIOD));
                fewest = min_int(fewest, breaks[i]);
            }
        }
    }
    int spacing = log_of((uint64_t)(alignment->end - alignment->begin)) - log_of((uint64_t)max_int(1, fewest));
    return fewest * max_int(MATCH_LIKELIHOOD, spacing) - REPEAT_COPIES;
}

HOST_DEVICE int likelihood_with_copies(const Evidence *evidence, uint32_t slot, bool with_mate) {
    return with_mate ? evidence->pairings[slot].with_copies
                     : evidence->likelihoods[slot].value + evidence->alignments[slot].copies;
}

/* The unseen rivals are the places that the alignment and the seen ones stand for. */
HOST_DEVICE int log_odds_over_rivals(const Evidence *evidence, const ReadSlots *slots, uint32_t slot, bool with_mate) {
    const Alignment *alignment = &evidence->alignments[slot];
    int own = with_mate ? likelihood_with_mate(evidence, slot) : evidence->likelihoods[slot].value;
    int with_copies = likelihood_with_copies(evidence, slot, with_mate);
    LikelihoodSum rivals = sum_of(own - NO_RIVAL_LOG_ODDS);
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

/* Without the mate. */
HOST_DEVICE int log_odds_over_chance(const Evidence *evidence, uint32_t slot) {
    const Context *context = evidence->context;
    const Alignment *alignment = &evidence->alignments[slot];
    int clips = alignment_raw_score(context, alignment) - alignment->score;
    return evidence->likelihoods[slot].value -
           score_likelihood(&context->settings, chance_length(context) * context->settings.match - clips);
}

/* What the mate adds to that. */
HOST_DEVICE int log_odds_from_mate(const Evidence *evidence, uint32_t slot) {
    return evidence->pairings[slot].from_mate -
           likelihood_apart(evidence->context, evidence->scores, evidence->alignments[slot].read ^ 1);
}

/* With no proper mate to bear it out, a read may come from a copy that the reference lacks. */
HOST_DEVICE int log_odds_alone(const Evidence *evidence, uint32_t slot, int over_chance, int over_rivals) {
    const Alignment *alignment = &evidence->alignments[slot];
    over_rivals = over_rivals * fit_of(evidence->context, alignment) / WHOLE;
    return min_int(min_int(over_chance, log_odds_over_repeat(evidence->context, alignment)),
                   max_int(over_rivals / UNPAIRED_DIVISOR, over_rivals - UNPAIRED_COST));
}

/* Where mates overlap they read one molecule, and that evidence counts once. A mate that is mostly clipped may be
 * chance itself. */
HOST_DEVICE int log_odds_paired(const Evidence *evidence, uint32_t slot, uint32_t partner, int over_rivals) {
    const Context *context = evidence->context;
    const Alignment *own = &evidence->alignments[slot], *mate = &evidence->alignments[partner];
    int mates_bases = covered_bases(context, mate), both = covered_bases(context, own) + mates_bases;
    int shared = shared_bases(context, own, mate), unshared = WHOLE * (mates_bases - shared) / mates_bases;
    int aligned = WHOLE * (mate->end - mate->begin) / read_length(context, mate->read);
    int smaller_genome = chance_relief(context, own) * MATCH_LIKELIHOOD;
    int over_chance = log_odds_over_chance(evidence, slot) + smaller_genome * shared / mates_bases +
                      log_odds_from_mate(evidence, slot) * min_int(unshared, aligned * aligned / WHOLE) / WHOLE;
    int one_variant =
        min_int(over_rivals, MATCH_LIKELIHOOD + MAX_MISMATCH_PENALTY); /* two readings rule out an error */
    over_rivals = (one_variant + (over_rivals - one_variant) * (both - shared) / both) *
                  max_int(fit_of(context, own), fit_of(context, mate)) / WHOLE;
    int log_odds = min_int(over_chance, over_rivals);
    return shared ? min_int(log_odds, max_int(log_odds * unshared / WHOLE, log_odds_over_repeat(context, own)))
                  : log_odds;
}

/* `partner` is the mate's slot when the two are reported as a proper pair, else NO_SLOT. */
HOST_DEVICE int mapping_quality(const Evidence *evidence, const ReadSlots *slots, uint32_t slot, bool with_mate,
                                uint32_t partner) {
    int over_rivals = log_odds_over_rivals(evidence, slots, slot, with_mate);
    if (limits_edits(&evidence->context->settings))
        return short_read_quality(evidence->context, &evidence->alignments[slot], over_rivals);
    int log_odds = partner != NO_SLOT ? log_odds_paired(evidence, slot, partner, over_rivals)
                                      : log_odds_alone(evidence, slot,
                                                       log_odds_over_chance(evidence, slot) +
                                                           (with_mate ? log_odds_from_mate(evidence, slot) : 0),
                                                       over_rivals);
    return max_int(0, min_int(MAX_MAPQ, log_odds * MAPQ_PER_100_UNITS / 100));
}
