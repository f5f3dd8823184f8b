/* What a candidate is sure to score with gaps, found for a few word operations, so that a read with indels is ranked,
 * paired and settled as well as one without. Its ends are extended greedily across short gaps, which seldom have a seed
 * beyond them, and it is chained with its neighbours. */
#pragma once
#include "align/chains/exons.h"

/* One side of an alignment as it grows: 0 leftwards, 1 rightwards. */
typedef struct {
    int side;
    int row; /* the alignment's begin or end */
    int64_t diagonal;
    int gain; /* so far, in raw score */
} Extension;

HOST_DEVICE int rows_beyond(const Strand *strand, int side, int row) {
    return side ? strand->length - row : row;
}

/* The change of diagonal after which the next bases fit best, or 0 when they fit none well. */
HOST_DEVICE int probe_shifts(const Context *context, const Strand *strand, const Extension *end) {
    int count = min_int(GAP_PROBE_BASES, rows_beyond(strand, end->side, end->row) - MAX_PROBED_GAP);
    if (count < MIN_GAP_PROBE_BASES)
        return 0;
    int first = end->side ? end->row + MAX_PROBED_GAP : end->row - MAX_PROBED_GAP - count;
    BaseWord read = bases_from(strand->words, first);
    BaseWord near = bases_from(context->reference.words, end->diagonal + first - MAX_PROBED_GAP);
    int best = 0, fewest = count / PROBE_MISMATCH_DIVISOR + 1;
    for (int i = 2; i < 2 * MAX_PROBED_GAP + 2; i++) {
        int shift = i % 2 ? i / 2 : -i / 2, by = MAX_PROBED_GAP + shift;
        BaseWord reference = {near.low >> by, near.high >> by, near.ambiguous >> by};
        int mismatches = popcount64(unfitting_bases(strand->conversion, read, reference) & low_bits(count));
        if (mismatches < fewest)
            fewest = mismatches, best = shift;
    }
    return best;
}

/* Crosses the gap, and runs along the new diagonal to its best score. */
HOST_DEVICE Extension cross_gap(const Context *context, const Strand *strand, Extension end, int shift) {
    const Settings *settings = &context->settings;
    const int step = end.side ? 1 : -1, length = max_int(shift, -shift);
    const GapKind kind = shift * step > 0 ? GAP_DELETION : GAP_INSERTION;
    end.diagonal += shift;
    end.row += kind == GAP_INSERTION ? step * length : 0;
    end.gain -= gap_cost(settings, kind, length);
    Extension best = end;
    for (int left; (left = rows_beyond(strand, end.side, end.row)) > 0 &&
                   end.gain > best.gain - EXTENSION_DROP * settings->match;) {
        int count = min_int(left, 64);
        uint64_t unfit =
            unfit_rows(context, strand, end.diagonal, end.side ? end.row : end.row - count) & low_bits(count);
        int run = !unfit ? count : end.side ? lowest_bit(unfit) : count - 1 - highest_bit(unfit);
        end.row += step * run;
        end.gain += run * settings->match;
        if (end.gain + (run == left ? strand->clips.penalty[end.side] : 0) > best.gain)
            best = end;
        end.row += unfit ? step : 0;
        end.gain -= unfit ? settings->mismatch : 0;
    }
    return best;
}

/* Stays within the band that DP will search. */
HOST_DEVICE Extension extend_side(const Context *context, const Strand *strand, int64_t diagonal, int side, int row) {
    Extension end = {side, row, diagonal, 0};
    for (int shift;
         (shift = probe_shifts(context, strand, &end)) && distance(end.diagonal + shift, diagonal) < BAND_REACH;) {
        Extension next = cross_gap(context, strand, end, shift);
        if (next.gain + (rows_beyond(strand, side, next.row) == 0 ? strand->clips.penalty[side] : 0) <= end.gain)
            break;
        end = next;
    }
    return end;
}

HOST_DEVICE void raise_known(Candidate *candidate, int score, int begin, int end) {
    candidate->known = (int16_t)score;
    candidate->known_begin = (uint16_t)begin;
    candidate->known_end = (uint16_t)end;
    candidate->bound = (int16_t)max_int(candidate->bound, score);
    candidate->expected = (int16_t)max_int(candidate->expected, score);
}

HOST_DEVICE void extend_across_gaps(const Context *context, Candidate *candidate) {
    const Contig *contig = &context->reference.contigs[candidate->contig];
    Strand strand = strand_of(context, candidate->read, candidate->reverse),
           cheap = with_cheap_clips(&context->settings, strand);
    if (candidate->diagonal - BAND < contig->start ||
        candidate->diagonal + strand.length + BAND > contig->start + contig->length)
        return;
    Segment core = core_segment(context, &strand, candidate->diagonal, candidate->contig, candidate_segment(candidate));
    int score = core.score - clip_score(&cheap.clips, 0, core.begin, 0) -
                clip_score(&cheap.clips, 1, strand.length - core.end, 0);
    Extension ends[2] = {extend_side(context, &cheap, candidate->diagonal, 0, core.begin),
                         extend_side(context, &cheap, candidate->diagonal, 1, core.end)};
    for (int side = 0; side < 2; side++)
        score += ends[side].gain +
                 clip_score(&strand.clips, side, rows_beyond(&strand, side, ends[side].row), -MAX_READ_LENGTH * 16);
    if (score > candidate->score)
        raise_known(candidate, score, ends[0].row, ends[1].row);
}

/* `number` is the candidate's among its read's. It reads only what score_candidate wrote of the others. */
HOST_DEVICE void chain_candidate(const Context *context, const CandidateList *candidates, uint32_t number,
                                 Candidate *candidate) {
    Strand strand = strand_of(context, candidate->read, candidate->reverse);
    ReadInterval known = {candidate->known_begin, candidate->known_end}, rows = {candidate->begin, candidate->end};
    if (!has_room_for_link(&context->settings, &strand, known))
        return;
    Waypoints list;
    start_waypoints(&list, candidate->read, candidate->contig, candidate->reverse, candidate->diagonal,
                    score_threshold(context, candidate->read));
    int most = candidate->score + add_seeded_waypoints(context, candidates, number, rows, &list);
    if (context->junctions.count == 0 &&
        (most <= candidate->known ||
         most < candidates->reads[candidate->read].best_ungapped - RIVAL_MARGIN * context->settings.match))
        return;
    MatchRun own = {rows.begin, rows.end, candidate->diagonal};
    int others = list.count;
    add_own_run(context, &list, own);
    if (others + add_known_exons(context, &strand, &list) == 0)
        return;
    Chain chain = best_chain(context, &strand, &list);
    candidate->is_chained = chain.score > candidate->known;
    if (candidate->is_chained)
        raise_known(candidate, chain.score, chain.rows.begin, chain.rows.end);
}

/* Stage, for each new candidate: extends and chains it if that could matter, and notes the read's best. */
HOST_DEVICE void extend_candidate(const Context *context, CandidateList *candidates, ReadScores *scores,
                                  uint32_t number) {
    Candidate *candidate = &candidates->items[candidates->first_new + number];
    ReadCandidates *own = &candidates->reads[candidate->read];
    int length = read_length(context, candidate->read);
    if (own->is_settled)
        return;
    if (candidate->bound > candidate->score + INNER_GAP_GAIN * context->settings.match &&
        candidate->bound >= own->best_ungapped)
        extend_across_gaps(context, candidate);
    number += candidates->first_new - own->first;
    if (!searches_edits(&context->settings) && candidate->score > NO_SCORE)
        chain_candidate(context, candidates, number, candidate);
    if (candidate->bound < own->best_ungapped || context->reference.contigs[candidate->contig].is_alt)
        return;
    raise_to(&own->best_bound, candidate->bound);
    raise_key(&scores[candidate->read].best_candidate,
              best_key(candidate->known, known_interval(candidate, length), number));
}
