/* Weighing alignments: how likely each makes its read, and how likely its mate's alignments make it. */
#pragma once
#include "align/candidates/shortlist.h"

/* The report modes promise the best by score, so only the default one looks at qualities, gaps' lengths and inserts. */
HOST_DEVICE bool weighs_finely(const Settings *settings) {
    return settings->report == REPORT_BEST && settings->max_mismatches < 0;
}

/* What the mismatches in a run of aligned bases cost less than their score says, for their qualities. */
HOST_DEVICE int mismatch_refund(const Work *work, const Alignment *alignment, int row, int64_t position, int length) {
    const Settings *settings = &work->settings;
    const BaseWord *words = strand_words(work, alignment->read, alignment->reverse);
    Conversion conversion = alignment_conversion(work, alignment);
    int refund = 0, charged = score_points(settings, settings->match + settings->mismatch);
    for (int offset = 0; offset < length; offset += 64) {
        BaseWord read = bases_from(words, row + offset),
                 reference = bases_from(work->reference.words, position + offset);
        uint64_t differs = unfitting_bases(conversion, read, reference) & ~(read.ambiguous | reference.ambiguous);
        for (differs &= low_bits(length - offset); differs; differs &= differs - 1) {
            int quality = base_quality(work, alignment->read, alignment->reverse, row + offset + lowest_bit(differs));
            refund += charged - mismatch_points(settings, quality);
        }
    }
    return refund;
}

/* Real indels get rarer as a power of their length, not exponentially. */
HOST_DEVICE int gap_refund(const Settings *settings, GapKind kind, int length) {
    int extensions = (length - 1) * POINTS_PER_BIT, likely = 3 * log_points((uint64_t)length) / 2;
    return score_points(settings, settings->gap_extend[kind] * max_int(0, extensions - likely)) / POINTS_PER_BIT;
}

HOST_DEVICE int alignment_weight(const Work *work, const Alignment *alignment) {
    int weight = score_points(&work->settings, alignment->score), row = alignment->begin;
    if (alignment->edits == 0 || !weighs_finely(&work->settings))
        return weight;
    if (!alignment->cigar)
        return weight + mismatch_refund(work, alignment, row, alignment->start, alignment->span);
    int64_t position = alignment->start;
    for (int i = 0; i < alignment->cigar_length; i++) {
        int length = cigar_count(alignment->cigar[i]), kind = cigar_kind(alignment->cigar[i]);
        weight += kind == CIGAR_MATCH
                      ? mismatch_refund(work, alignment, row, position, length)
                      : gap_refund(&work->settings, kind == CIGAR_DELETION ? GAP_DELETION : GAP_INSERTION, length);
        row += kind == CIGAR_DELETION ? 0 : length;
        position += kind == CIGAR_INSERTION ? 0 : length;
    }
    return weight;
}

/* Whether `other` is the same locus found again, and the one to keep. It is when the two share their first or last
 * diagonal. A poorer alignment a few bases off, as a short tandem repeat gives, is no other place for the read either.
 */
HOST_DEVICE bool supersedes(const Work *work, const Alignment *other, const Alignment *alignment) {
    if (other->score < alignment->score || other->reverse != alignment->reverse || other->contig != alignment->contig)
        return false;
    int64_t shift = min_int64(distance(first_diagonal(other), first_diagonal(alignment)),
                              distance(last_diagonal(other), last_diagonal(alignment)));
    if (other->score == alignment->score)
        return shift == 0 && other < alignment;
    bool near = shift <= (weighs_finely(&work->settings) ? read_length(work, alignment->read) / 10 : 0);
    bool inside = other->cigar && alignment->start >= other->start && alignment->begin >= other->begin &&
                  alignment->start + alignment->span <= other->start + other->span && alignment->end <= other->end;
    return inside || (near && same_part(alignment_stretch(work, other), alignment_stretch(work, alignment)));
}

/* Stage, for each alignment slot: weighs it, unless it is too poor or a duplicate. Those keep NO_WEIGHT. */
HOST_DEVICE void weigh_alignment(const Work *work, uint32_t slot) {
    Alignment *alignment = &work->alignments[slot];
    if (alignment->score == NO_SCORE || !stands_paired(work, alignment))
        return;
    AlignmentList list = alignments_of(work, alignment->read);
    for (int i = 0; i < list.count; i++)
        if (supersedes(work, list_item(&list, i), alignment))
            return;
    alignment->weight = alignment_weight(work, alignment);
    alignment->alone = stands_alone(work, alignment);
    if (!alignment->alone)
        return;
    ReadState *state = &work->states[alignment->read];
    raise_to(&state->best_weight[1], alignment->weight);
    if (!is_on_alt(work, alignment))
        raise_to(&state->best_weight[0], alignment->weight);
}

HOST_DEVICE bool is_weighed(const Alignment *alignment) {
    return alignment->score > NO_SCORE && alignment->weight > NO_WEIGHT;
}

/* What a read adds to a pair that isn't proper: its best place alone, or being unmapped, less the penalty. */
HOST_DEVICE int weight_apart(const Work *work, uint32_t read) {
    const int *best = work->states[read].best_weight;
    int unmapped = score_points(&work->settings, unmapped_score(work, read));
    return max_int(unmapped, best[0] > NO_WEIGHT ? best[0] : best[1]) -
           score_points(&work->settings, work->settings.unpaired_penalty);
}

/* Stage, for each alignment slot: sums what the mate's alignments say for it, and finds its best partner. */
HOST_DEVICE void pair_alignment(const Work *work, uint32_t slot) {
    Alignment *alignment = &work->alignments[slot];
    if (!is_weighed(alignment))
        return;
    alignment->support = 0;
    alignment->mass = alignment->weight + alignment->copies;
    if (!pairs_mates(work))
        return;
    uint32_t mate = alignment->read ^ 1;
    AlignmentList list = alignments_of(work, mate);
    int best = NO_WEIGHT, apart = weight_apart(work, mate);
    Odds support = odds_of(apart), mass = odds_of(apart + alignment->copies);
    for (int i = 0; i < list.count; i++) {
        const Alignment *partner = list_item(&list, i);
        if (!is_weighed(partner) || !are_proper(work, alignment, partner))
            continue;
        int weight = partner->weight;
        if (weighs_finely(&work->settings))
            weight -= insert_points(&work->model, (int)distance(five_prime_of(alignment), five_prime_of(partner)));
        add_odds(&support, weight);
        add_odds(&mass, weight + min_int(alignment->copies, partner->copies)); /* either mate finds the other */
        if (weight > best || (weight == best && alignment_tie_breaker(work, partner) >
                                                    alignment_tie_breaker(work, list_item(&list, alignment->partner))))
            best = weight, alignment->partner = (uint16_t)i;
    }
    alignment->mass = alignment->weight + odds_weight(mass);
    alignment->support = weighs_finely(&work->settings) ? odds_weight(support) : support.top;
    alignment->pair_weight = best > NO_WEIGHT ? alignment->weight + best : NO_WEIGHT;
}
