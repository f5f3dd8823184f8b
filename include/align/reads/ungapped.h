/* The best ungapped alignment on one diagonal, 64 bases at a time. Most reads need nothing more. */
#pragma once
#include "align/reads/read_scores.h"

enum { AMBIGUOUS_SCORE = -1 }; /* for an N on either side, as in bwa mem */

typedef struct {
    int score; /* NO_SCORE when the limits on clips allow none */
    int begin, end, edits;
} Segment;

/* What starting or ending an alignment adds to its score, with `clipped` bases left over at that side. */
HOST_DEVICE int clip_score(const Clips *clips, int side, int clipped, int forbidden) {
    return clipped == 0 ? 0 : clipped <= clips->limit[side] ? -clips->penalty[side] : forbidden;
}

enum { SHORT_RUN = 4 }; /* matches that only pay for one mismatch, under the default scores */

/* The mismatches beside a longer run of matches, or that may be. Where most bases differ, they are few. */
HOST_DEVICE uint64_t beside_long_runs(uint64_t differs) {
    uint64_t ahead = differs | differs >> 1, behind = differs | differs << 1;
    ahead = (ahead | ahead >> 2 | differs >> SHORT_RUN) >> 1;
    behind = (behind | behind << 2 | differs << SHORT_RUN) << 1;
    return differs & ~(ahead & behind);
}

/* A best segment starts after a mismatch and ends before one, so only those count. It gains nothing by ending in a
 * short run, unless a limit on clips forces that; one that is nothing but a short run may be missed. Among equal scores
 * an end reaches the read's or the contig's if it can. Otherwise it stops short: mismatches past a breakpoint look like
 * SNPs. */
HOST_DEVICE Segment best_segment_among(const Context *context, const Strand *strand, int64_t diagonal, uint32_t contig,
                                       ReadInterval rows) {
    const int match = context->settings.match, loss = match + context->settings.mismatch, forbidden = -(1 << 24);
    const Contig *bounds = &context->reference.contigs[contig];
    int first = (int)max_int64(rows.begin, bounds->start - diagonal);
    int last = (int)min_int64(rows.end, bounds->start + bounds->length - diagonal);
    bool skips_short_runs = context->settings.mismatch >= SHORT_RUN * match &&
                            min_int(strand->clips.limit[0], strand->clips.limit[1]) >= strand->length;
    int left_overhang = context->settings.clips_overhangs ? -strand->clips.penalty[0] : forbidden;
    int right_overhang = context->settings.clips_overhangs ? -strand->clips.penalty[1] : forbidden;
    /* The bases before p score p * match - lost. `open` is the best start so far, less the score before it. */
    int edits = 0, correction = 0, open = clip_score(&strand->clips, 0, first, left_overhang) - first * match;
    int open_begin = first, open_edits = 0;
    Segment best = {NO_SCORE, 0, 0, 0};
    for (int offset = first & ~63; offset < last; offset += 64) {
        BaseWord read = strand->words[offset >> 6], reference = bases_from(context->reference.words, diagonal + offset);
        uint64_t differs =
            unfitting_bases(strand->conversion, read, reference) & low_bits(last - offset) & ~low_bits(first - offset);
        uint64_t ambiguous = (read.ambiguous | reference.ambiguous) & differs;
        for (uint64_t ends = skips_short_runs && !ambiguous ? beside_long_runs(differs) : differs; ends;) {
            uint64_t bit = ends & -ends;
            int at = offset + popcount64(bit - 1), before = edits + popcount64(differs & (bit - 1));
            int lost = before * loss - correction;
            int closed = open + at * match - lost + clip_score(&strand->clips, 1, strand->length - at, forbidden);
            if (closed > best.score && at > open_begin) {
                Segment segment = {closed, open_begin, at, before - open_edits};
                best = segment;
            }
            correction += ambiguous & bit ? loss - match + AMBIGUOUS_SCORE : 0;
            lost = (before + 1) * loss - correction;
            int reopened = lost - (at + 1) * match + clip_score(&strand->clips, 0, at + 1, forbidden);
            if (reopened >= open + (open_begin == first) && at + 1 < last)
                open = reopened, open_begin = at + 1, open_edits = before + 1;
            ends ^= bit;
        }
        edits += popcount64(differs);
    }
    int lost = edits * loss - correction;
    int closed = open + last * match - lost + clip_score(&strand->clips, 1, strand->length - last, right_overhang);
    if (closed >= best.score && last > open_begin) {
        Segment segment = {closed, open_begin, last, edits - open_edits};
        best = segment;
    }
    if (exceeds_mismatches(&context->settings, best.edits))
        best.score = NO_SCORE;
    return best;
}

HOST_DEVICE Segment best_segment(const Context *context, const Strand *strand, int64_t diagonal, uint32_t contig) {
    const ReadInterval whole = {0, strand->length};
    return best_segment_among(context, strand, diagonal, contig, whole);
}

/* The strand with clips that cost no more than opening a gap, and have no limit. The best segment under those is the
 * core that a gapped alignment would keep of the diagonal. */
HOST_DEVICE Strand with_cheap_clips(const Settings *settings, Strand strand) {
    int gap_open = min_int(settings->gap_open[GAP_DELETION], settings->gap_open[GAP_INSERTION]);
    for (int side = 0; side < 2; side++) {
        strand.clips.limit[side] = max_int(strand.clips.limit[side], strand.length);
        strand.clips.penalty[side] = min_int(strand.clips.penalty[side], gap_open);
    }
    return strand;
}

HOST_DEVICE bool same_clips(const Clips *a, const Clips *b) {
    return a->limit[0] == b->limit[0] && a->limit[1] == b->limit[1] && a->penalty[0] == b->penalty[0] &&
           a->penalty[1] == b->penalty[1];
}

/* `own` is the best segment under the strand's own clips. */
HOST_DEVICE Segment core_segment(const Context *context, const Strand *strand, int64_t diagonal, uint32_t contig,
                                 Segment own) {
    Strand cheap = with_cheap_clips(&context->settings, *strand);
    return same_clips(&cheap.clips, &strand->clips) ? own : best_segment(context, &cheap, diagonal, contig);
}

/* What an insertion and a deletion of one length could gain inside a segment. The bases between them are out of step,
 * which shows as mismatches that stand close together. */
HOST_DEVICE int gap_pair_gain(const Context *context, const Strand *strand, int64_t diagonal, Segment core) {
    const Settings *settings = &context->settings;
    int loss = settings->match + settings->mismatch, cost = 2 * least_gap_cost(settings), crowded = 0;
    for (int offset = core.begin; offset < core.end && core.edits * loss > cost; offset += 64) {
        uint64_t differs = unfit_rows(context, strand, diagonal, offset) & low_bits(core.end - offset);
        crowded += popcount64(differs & (differs << 1 | differs << 2 | differs >> 1 | differs >> 2));
    }
    return crowded * loss - cost;
}

/* About the most that DP could score around a segment: each clipped side matches after a gap, but for one mismatch in
 * each of its `missed` seeds other than the one that the gap broke. It is `score` when DP can't do better. */
HOST_DEVICE int gapped_bound(const Context *context, const Strand *strand, int64_t diagonal, Segment core,
                             const int missed[2], int score) {
    const Settings *settings = &context->settings;
    int gap = least_gap_cost(settings), ceiling = strand->length * settings->match - gap;
    if (score >= ceiling || limits_mismatches(settings) || core.score == NO_SCORE)
        return score;
    int bound = core.score + max_int(INNER_GAP_GAIN * settings->match * (core.edits >= INNER_GAP_EDITS),
                                     gap_pair_gain(context, strand, diagonal, core));
    for (int side = 0; side < 2; side++) {
        int clipped = side ? strand->length - core.end : core.begin;
        int mismatches = max_int(0, missed[side] - 1) * (settings->match + settings->mismatch);
        if (clipped > 0)
            bound += max_int(0, clipped * settings->match + strand->clips.penalty[side] - gap - mismatches);
    }
    return max_int(score + 1, min_int(bound, ceiling));
}
