/* Once a read is placed, a tail that turns out to be genome is aligned after all. */
#pragma once
#include "align/reads/trim.h"

enum { TAIL_DROP = 20 }; /* in matches: an extension that has fallen this far has ended */

/* Some of the bases that were trimmed at one end of a read: `count` of them, after the `skipped` nearest ones. */
typedef struct {
    bool at_3_prime;
    int skipped, count;
} TrimmedBases;

/* The adapter or poly-G, which lies beyond any poly-A. */
HOST_DEVICE TrimmedBases tail_of(const Context *context, uint32_t read) {
    int poly_a = context->reads.poly_a[read].bases[1];
    TrimmedBases tail = {true, poly_a, tail_length(context, read) - poly_a};
    return tail;
}

/* An alignment's continuation into trimmed bases, without gaps. */
typedef struct {
    int bases, score, edits;
} TailFit;

/* The best, with the clip's penalty for stopping short. None unless the placement reaches those bases. */
HOST_DEVICE TailFit fit_trimmed(const Context *context, const PlacementList *placements, uint32_t read,
                                const Placement *placement, TrimmedBases trimmed) {
    const Settings *settings = &context->settings;
    const uint32_t *cigars = placements->operations;
    const Contig *contig = &context->reference.contigs[placement->contig];
    Placement local = *placement;
    local.cigar -= placements->first_operation;
    bool is_left = local.reverse == trimmed.at_3_prime;
    int clipped = trimmed_bases(context, read, trimmed.at_3_prime) - trimmed.skipped;
    int end = local.position + placement_span(&local, cigars);
    TailFit best = {0, 0, 0}, fit = best;
    if (clip_length(cigars[local.cigar + (is_left ? 0U : local.cigar_length - 1U)]) != clipped)
        return best;
    int room = min_int(trimmed.count, is_left ? local.position : contig->length - end);
    while (fit.bases < room && fit.score > best.score - TAIL_DROP * settings->match) {
        int beyond = trimmed.skipped + fit.bases;
        int base = read_bytes(context, read)[trimmed.at_3_prime ? read_length(context, read) + beyond : -1 - beyond] &
                   ((1 << QUALITY_SHIFT) - 1);
        int own = base_at(context->reference.words,
                          contig->start + (is_left ? local.position - 1 - fit.bases : end + fit.bases));
        bool ambiguous = base == BASE_N || own == BASE_N;
        bool fits = !ambiguous && base_fits((Conversion)local.conversion, local.reverse ? base ^ 3 : base, own);
        fit.score += fits ? settings->match : ambiguous ? (int)AMBIGUOUS_SCORE : -settings->mismatch;
        fit.edits += !fits;
        if (++fit.bases == clipped ? fit.score + settings->clip_penalty[trimmed.at_3_prime] >= best.score
                                   : fit.score > best.score)
            best = fit;
    }
    return best;
}

/* Whether the tail is genome: the few bases that an adapter matches by chance stay clipped. */
HOST_DEVICE bool is_genome(const Context *context, TrimmedBases tail, TailFit fit) {
    int match = context->settings.match;
    return fit.score >= GENOME_TAIL_GAIN * match || (fit.bases == tail.count && 2 * fit.score >= tail.count * match);
}

HOST_DEVICE void extend_placement(PlacementList *placements, ReadResult *result, Placement *placement,
                                  TrimmedBases trimmed, TailFit fit) {
    if (fit.bases == 0)
        return;
    bool is_left = placement->reverse == trimmed.at_3_prime;
    uint32_t *cigar = &placements->operations[placement->cigar - placements->first_operation];
    uint32_t *clip = is_left ? cigar : cigar + placement->cigar_length - 1;
    *clip -= (uint32_t)fit.bases << CIGAR_SHIFT;
    clip[is_left ? 1 : -1] += (uint32_t)fit.bases << CIGAR_SHIFT;
    if (trimmed.at_3_prime && placement->kind <= PLACEMENT_SUPPLEMENTARY)
        result->tail_length = (uint16_t)cigar_count(*clip);
    if (cigar_count(*clip) == 0) {
        placement->cigar += is_left;
        placement->cigar_length--;
    }
    placement->position -= is_left ? fit.bases : 0;
    placement->edits = (uint16_t)(placement->edits + fit.edits);
    if (placement->suboptimal_score == placement->score) /* MAPQ has taken it for a tie */
        placement->suboptimal_score = (int16_t)(placement->score + fit.score);
    placement->score = (int16_t)(placement->score + fit.score);
}

/* Whether any of the read's placements shows its tail to be genome. */
HOST_DEVICE bool has_genome_tail(const Context *context, const PlacementList *placements, uint32_t read) {
    ReadResult result = placements->reads[read];
    const Placement *items = &placements->items[result.first - placements->first];
    const TrimmedBases tail = tail_of(context, read);
    for (int i = 0; i < result.count; i++)
        if (is_genome(context, tail, fit_trimmed(context, placements, read, &items[i], tail)))
            return true;
    return false;
}

/* Where a run of G begins is known only from the genome, so any bases of it that fit are aligned. */
HOST_DEVICE void restore_tail(const Context *context, PlacementList *placements, uint32_t read) {
    ReadResult *result = &placements->reads[read];
    Placement *items = &placements->items[result->first - placements->first];
    const TrimmedBases tail = tail_of(context, read);
    for (int i = 0; i < result->count; i++) {
        TailFit fit = fit_trimmed(context, placements, read, &items[i], tail);
        bool genome = is_genome(context, tail, fit), is_whole = fit.bases == tail.count;
        if (genome || context->reads.tails[read] != TAIL_ADAPTER)
            extend_placement(placements, result, &items[i], tail, fit);
        if (items[i].kind <= PLACEMENT_SUPPLEMENTARY && (context->reads.tails[read] == TAIL_POLY_G ? is_whole : genome))
            result->tail = TAIL_NONE, result->tail_length = 0;
    }
}

/* Stage, for each read; a first mate does both. Mates' overhangs are genome together, or not at all. */
HOST_DEVICE void restore_tails(const Context *context, PlacementList *placements, uint32_t first) {
    uint32_t end = first + reads_from(context, first);
    const uint8_t *tails = context->reads.tails;
    int lead = 0; /* bases of overhang that are genome, less those that aren't */
    for (uint32_t read = first; read < end; read++)
        if (tails[read] == TAIL_OVERHANG)
            lead += has_genome_tail(context, placements, read) ? tail_length(context, read)
                                                               : -min_int(tail_length(context, read), GENOME_TAIL_GAIN);
    for (uint32_t read = first; read < end; read++)
        if (tails[read] == TAIL_ADAPTER || tails[read] == TAIL_POLY_G || (tails[read] == TAIL_OVERHANG && lead > 0))
            restore_tail(context, placements, read);
}
