/* The half-end engine: beside each place of one mate that could matter, the other is sought where the insert allows.
 *
 * A filter finds the window's diagonals on which a short piece of the read matches. The best two become alignments,
 * which keeps a mate in a tandem repeat ambiguous. DP then runs around the best, or over the whole window. */
#pragma once
#include "align/candidates/candidates.h"
#include "align/dp/alignment.h"
#include "align/dp/dp.h"
#include "device/team.h"

/* Stage, for each seeded alignment of a paired batch: finds its best partner, and brings the best scores up to date
 * after DP. */
HOST_DEVICE void join_alignment(const Context *context, const AlignmentList *alignments, ReadScores *scores,
                                RescueList *rescues, uint32_t slot) {
    const Alignment *alignment = &alignments->items[slot];
    const ReadAlignments *mate = &alignments->reads[alignment->read ^ 1];
    int best = NO_SCORE;
    for (uint32_t i = 0; i < mate->count; i++) {
        const Alignment *partner = &alignments->items[mate->first + i];
        if (partner->score > best && are_proper(context, alignment, partner))
            best = partner->score;
    }
    rescues->partner_scores[slot] = (int16_t)best;
    if (is_on_alt(context, alignment))
        return;
    raise_to(&scores[alignment->read].best, alignment->score);
    if (best > NO_SCORE)
        raise_to(&scores[alignment->read].best_pair, alignment->score + best);
}

/* The score that a rescued mate needs in order to matter. */
HOST_DEVICE int needed_of_mate(const Context *context, const ReadScores *scores, const Alignment *anchor,
                               int partner_score) {
    int needed = max_int(known_pair_score(context, scores, anchor->read) - anchor->score, partner_score);
    return max_int(needed - RIVAL_MARGIN * context->settings.match, paired_threshold(context, anchor->read ^ 1));
}

HOST_DEVICE int anchor_rank(const AlignmentList *alignments, uint32_t slot) {
    return (int)(slot - alignments->reads[alignments->items[slot].read].first);
}

/* Stage, for each seeded alignment of a paired batch: empties its rescue slots, and lists it if a mate that seeding
 * missed could matter there. */
HOST_DEVICE void plan_rescue(const Context *context, const ReadScores *scores, AlignmentList *alignments,
                             RescueList *rescues, uint32_t slot) {
    const Alignment *anchor = &alignments->items[slot];
    for (uint32_t i = 0; i < RESCUE_SLOTS; i++)
        alignments->items[rescue_slot(alignments, slot) + i].score = NO_SCORE;
    int behind = scores[anchor->read].best - anchor->score, rank = anchor_rank(alignments, slot);
    bool other_part = anchor->role == ROLE_SUPPLEMENTARY && rank < MAX_SPLIT_RESCUES;
    if (!context->settings.rescue || rank >= MAX_RESCUES || !stands_paired(context, anchor) ||
        (behind > context->settings.unpaired_penalty + RIVAL_MARGIN * context->settings.match && !other_part) ||
        read_length(context, anchor->read ^ 1) < FILTER_PIECE ||
        scores[anchor->read ^ 1].unseen_bound < needed_of_mate(context, scores, anchor, rescues->partner_scores[slot]))
        return;
    raise_to(&alignments->reads[anchor->read].rescues, rank + 1);
    rescues->anchors.items[claim(rescues->anchors.count, 1)] = slot;
}

enum { FILTER_DIAGONALS = 64 - FILTER_PIECE + 1 }; /* those whose piece lies within one word of the reference */

/* A bit for each diagonal from `first` on where some piece of the read matches. */
HOST_DEVICE uint64_t filter_diagonals(const Context *context, const Strand *strand, int64_t first) {
    int pieces = min_int(FILTER_PIECES, strand->length / FILTER_PIECE);
    int spacing = pieces > 1 ? (strand->length - FILTER_PIECE) / (pieces - 1) : 0;
    uint64_t passed = 0;
    for (int piece = 0; piece < pieces; piece++) {
        int offset = piece * spacing;
        BaseWord read = converted_word(strand->conversion, bases_from(strand->words, offset));
        BaseWord reference = converted_word(strand->conversion, bases_from(context->reference.words, first + offset));
        uint64_t differs = 0;
        for (int i = 0; i < FILTER_PIECE; i++)
            differs |= ((reference.low ^ -(read.low >> i & 1)) | (reference.high ^ -(read.high >> i & 1))) >> i;
        passed |= ~differs;
    }
    return passed & low_bits(FILTER_DIAGONALS);
}

typedef struct {
    Segment segment;
    int64_t diagonal;
} DiagonalScore;

HOST_DEVICE bool is_better_diagonal(const Context *context, uint32_t read, bool reverse, const DiagonalScore *a,
                                    const DiagonalScore *b) {
    if (a->segment.score != b->segment.score)
        return a->segment.score > b->segment.score;
    return tie_breaker(context, read, a->diagonal, reverse) > tie_breaker(context, read, b->diagonal, reverse);
}

HOST_DEVICE void keep_diagonal(const Context *context, uint32_t read, bool reverse, DiagonalScore next,
                               DiagonalScore best_two[RESCUE_SLOTS]) {
    if (is_better_diagonal(context, read, reverse, &next, &best_two[0]))
        best_two[1] = best_two[0], best_two[0] = next;
    else if (is_better_diagonal(context, read, reverse, &next, &best_two[1]))
        best_two[1] = next;
}

HOST_DEVICE DiagonalScore swap_diagonal(DiagonalScore next, int bit) {
    const Segment own = next.segment;
    uint64_t word = team_swap((uint64_t)(uint16_t)own.score << 48 | (uint64_t)own.begin << 32 |
                                  (uint64_t)own.end << 16 | (uint64_t)own.edits,
                              bit);
    DiagonalScore other = {{(int16_t)(word >> 48), (uint16_t)(word >> 32), (uint16_t)(word >> 16), (uint16_t)word},
                           (int64_t)team_swap((uint64_t)next.diagonal, bit)};
    return other;
}

/* Leaves the two best diagonals for the anchor's mate in `best_two`. The team's members take a word of them each. */
HOST_DEVICE void scan_window(const Context *context, const Alignment *anchor, MateRange range,
                             DiagonalScore best_two[RESCUE_SLOTS]) {
    uint32_t read = anchor->read ^ 1;
    Strand strand = strand_of(context, read, range.reverse);
    const Contig *contig = &context->reference.contigs[anchor->contig];
    int shift = range.reverse ? strand.length : 0;
    int64_t first = max_int64(range.first - shift, contig->start - strand.length + FILTER_PIECE);
    int64_t last = min_int64(range.last - shift, contig->start + contig->length - FILTER_PIECE);
    for (int scored = 0; first <= last && scored < MAX_SCORED_DIAGONALS;
         first += (int64_t)TEAM_SIZE * FILTER_DIAGONALS) {
        int64_t own = first + (int64_t)team_member() * FILTER_DIAGONALS;
        uint64_t passed = own <= last ? filter_diagonals(context, &strand, own) & low_bits((int)(last - own + 1)) : 0;
        TeamSum count = team_sum(popcount64(passed));
        for (; passed && scored + count.before < MAX_SCORED_DIAGONALS; passed &= passed - 1) {
            int64_t diagonal = own + lowest_bit(passed);
            DiagonalScore next = {best_segment(context, &strand, diagonal, anchor->contig), diagonal};
            keep_diagonal(context, read, range.reverse, next, best_two);
        }
        scored += count.total;
    }
    for (int bit = 1; bit < TEAM_SIZE; bit *= 2) {
        DiagonalScore best = swap_diagonal(best_two[0], bit), second = swap_diagonal(best_two[1], bit);
        keep_diagonal(context, read, range.reverse, best, best_two);
        keep_diagonal(context, read, range.reverse, second, best_two);
    }
}

/* Adds the DP that could better the window's best diagonal, which is in `slot`, if there is one. */
HOST_DEVICE void add_rescue_task(const Context *context, const Alignment *found, uint32_t slot, MateRange range,
                                 int rank, int partner_score, int needed, TaskList *tasks) {
    Strand strand = strand_of(context, found->read, found->reverse);
    Segment best = {found->score, found->begin, found->end, found->edits};
    int reach = max_gap(strand.length), min_score = max_int(best.score + 1, needed),
        perfect = perfect_score(context, found->read);
    const int no_missed_seeds[2] = {0, 0};
    DpTask task;
    if (FOUND_MATE_DIVISOR * best.score >= perfect) {
        /* A diagonal that scores as its seeded partner does has had its DP. */
        if (rank >= MAX_DPS || best.score <= partner_score ||
            gapped_bound(context, &strand, best, no_missed_seeds, best.score) < min_score)
            return;
        task = diagonal_task(context, found, slot, first_diagonal(found), reach, min_score);
    } else {
        if (rank >= MAX_WINDOW_DPS || FOUND_MATE_DIVISOR * partner_score >= perfect)
            return;
        reach += strand.length;
        task = window_task(context, found, slot, range.first - reach, range.last + reach, min_score);
        task.whole_window = true;
    }
    anchor_task(&task, range);
    add_task(tasks, task);
}

/* Stage, for each anchor, with a team. */
HOST_DEVICE void rescue_mate(const Context *context, const ReadScores *scores, const RescueList *rescues,
                             AlignmentList *alignments, TaskList *tasks, uint32_t number) {
    uint32_t anchor_slot = rescues->anchors.items[number], slot = rescue_slot(alignments, anchor_slot);
    const Alignment *anchor = &alignments->items[anchor_slot];
    MateRange range = mate_range(&context->model, five_prime_of(anchor), anchor->reverse);
    DiagonalScore best_two[RESCUE_SLOTS] = {{{NO_SCORE, 0, 0, 0}, 0}, {{NO_SCORE, 0, 0, 0}, 0}};
    scan_window(context, anchor, range, best_two);
    if (team_member() > 0)
        return;
    for (uint32_t i = 0; i < RESCUE_SLOTS; i++) {
        Alignment found = ungapped_alignment(anchor->read ^ 1, anchor->contig, range.reverse, best_two[i].diagonal,
                                             best_two[i].segment);
        found.copies = anchor->copies;
        alignments->items[slot + i] = found;
    }
    int partner_score = rescues->partner_scores[anchor_slot];
    if (context->settings.max_mismatches < 0)
        add_rescue_task(context, &alignments->items[slot], slot, range, anchor_rank(alignments, anchor_slot),
                        partner_score, needed_of_mate(context, scores, anchor, partner_score), tasks);
}
