/* The half-end engine: beside each place of one mate that could matter, the other is sought where the insert allows.
 *
 * A filter finds the window's diagonals on which a short piece of the read matches. The best two become alignments,
 * which keeps a mate in a tandem repeat ambiguous. DP then runs around the best, or over the whole window. */
#pragma once
#include "align/candidates/candidates.h"
#include "align/candidates/filter.h"
#include "align/dp/band.h"
#include "device/team.h"

/* Stage, for each seeded alignment of a paired batch: finds its best partner, and brings the best scores up to date
 * after DP. */
HOST_DEVICE void join_alignment(const Context *context, const AlignmentList *alignments, ReadScores *scores,
                                RescueList *rescues, uint32_t slot) {
    const Alignment *alignment = &alignments->items[slot];
    const ReadSlots mate = seeded_slots(alignments, alignment->read ^ 1);
    int best = NO_SCORE;
    rescues->partners[slot] = NO_SLOT;
    for (int from = 0, reach = mate_reach(&context->model); from < mate.count; from = block_end(&mate, from)) {
        for (uint64_t near = near_slots(alignments, &mate, from, alignment, reach); near; near &= near - 1) {
            uint32_t other = slot_at(&mate, from + lowest_bit(near));
            const Alignment *partner = &alignments->items[other];
            if (partner->score > best && are_proper(context, alignment, partner))
                best = partner->score, rescues->partners[slot] = other;
        }
    }
    if (is_on_alt(context, alignment))
        return;
    raise_to(&scores[alignment->read].best_alignment, alignment->score);
    if (best > NO_SCORE)
        raise_to(&scores[alignment->read].best_aligned_pair, alignment->score + best);
}

HOST_DEVICE int partner_score_of(const AlignmentList *alignments, const RescueList *rescues, uint32_t slot) {
    return rescues->partners[slot] == NO_SLOT ? (int)NO_SCORE : alignments->items[rescues->partners[slot]].score;
}

/* The score that a rescued mate needs in order to matter. */
HOST_DEVICE int needed_of_mate(const Context *context, const ReadScores *scores, const Alignment *placed,
                               int partner_score) {
    int needed = max_int(known_pair_score(context, scores, placed->read) - placed->score, partner_score);
    return max_int(needed - RIVAL_MARGIN * context->settings.match, paired_threshold(context, placed->read ^ 1));
}

HOST_DEVICE int placed_rank(const AlignmentList *alignments, uint32_t slot) {
    return (int)(slot - alignments->reads[alignments->items[slot].read].first);
}

/* Stage, for each seeded alignment of a paired batch: empties its rescue slots, and lists it if a mate that seeding
 * missed could matter there. */
HOST_DEVICE void plan_rescue(const Context *context, const ReadScores *scores, AlignmentList *alignments,
                             RescueList *rescues, uint32_t slot) {
    const Alignment *placed = &alignments->items[slot];
    for (uint32_t i = 0; i < RESCUE_SLOTS; i++) {
        Alignment *empty = &alignments->items[rescue_slot(alignments, slot) + i];
        empty->start = 0, empty->span = 0; /* in the margin, near nothing */
        empty->score = NO_SCORE;
    }
    int behind = best_score(&scores[placed->read]) - placed->score, rank = placed_rank(alignments, slot);
    bool other_part = placed->is_other_part && rank < MAX_SPLIT_RESCUES;
    int partner_score = partner_score_of(alignments, rescues, slot), unseen = unseen_bound(&scores[placed->read ^ 1]);
    /* An unseen mate that only equals the partner lowers the mate's MAPQ, which counts at the first places alone. */
    if (!context->settings.rescue || rank >= MAX_RESCUES || !stands_paired(context, placed) ||
        (behind > context->settings.unpaired_penalty + RIVAL_MARGIN * context->settings.match && !other_part) ||
        read_length(context, placed->read ^ 1) < FILTER_PIECE ||
        (rank >= MAX_WINDOW_DPS && unseen <= partner_score && !lists_hits(&context->settings)) ||
        unseen < needed_of_mate(context, scores, placed, partner_score))
        return;
    raise_to(&alignments->reads[placed->read].rescues, rank + 1);
    rescues->placed.items[claim(rescues->placed.count, 1)] = slot;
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
    if (next.segment.score == NO_SCORE)
        return;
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

/* Leaves the two best diagonals for the other mate in `best_two`. The team's members share the window. */
HOST_DEVICE void scan_window(const Context *context, const Alignment *placed, MateRange range,
                             DiagonalScore best_two[RESCUE_SLOTS]) {
    uint32_t read = placed->read ^ 1;
    Strand strand = strand_of(context, read, range.reverse);
    const Contig *contig = &context->reference.contigs[placed->contig];
    int shift = range.reverse ? strand.length : 0;
    int64_t first = max_int64(range.first - shift, contig->start - strand.length + FILTER_PIECE);
    int64_t last = min_int64(range.last - shift, contig->start + contig->length - FILTER_PIECE);
    int64_t share = min_int(FILTER_WORDS, (int)(last - first) / (TEAM_SIZE * FILTER_DIAGONALS) + 1);
    share *= FILTER_DIAGONALS;
    for (int scored = 0; first <= last && scored < MAX_SCORED_DIAGONALS; first += TEAM_SIZE * share) {
        int64_t own = first + team_member() * share;
        uint64_t passed[FILTER_WORDS];
        int left = filter_diagonals(context, &strand, own, (int)min_int64(last + 1 - own, share), passed);
        TeamSum count = team_sum(left);
        left = min_int(left, MAX_SCORED_DIAGONALS - scored - count.before);
        for (int word = 0; left > 0; left--) {
            while (!passed[word])
                word++;
            int64_t diagonal = own + (int64_t)word * FILTER_DIAGONALS + lowest_bit(passed[word]);
            passed[word] &= passed[word] - 1;
            DiagonalScore next = {best_segment(context, &strand, diagonal, placed->contig), diagonal};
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

HOST_DEVICE int found_mate_score(const Context *context, uint32_t read) {
    return min_int(perfect_score(context, read) / FOUND_MATE_DIVISOR, FOUND_MATE_SCORE * context->settings.match);
}

HOST_DEVICE bool share_band(const Alignment *a, const Alignment *b) {
    int64_t apart = first_diagonal(a) - first_diagonal(b);
    return a->reverse == b->reverse && apart > -BAND_REACH && apart < BAND_REACH;
}

/* Adds a DP around a diagonal that the filter found, if gaps could make it matter. */
HOST_DEVICE void extend_rescued(const Context *context, Alignment *found, uint32_t slot, bool seeks_pieces,
                                BandList *bands) {
    Strand strand = strand_of(context, found->read, found->reverse);
    Segment own = {found->score, found->begin, found->end, found->edits};
    const int no_missed_seeds[2] = {0, 0};
    if (gapped_bound(context, &strand, first_diagonal(found), own, no_missed_seeds, own.score) <
        max_int(own.score + 1, found->least_useful))
        return;
    found->seeks_pieces = seeks_pieces;
    add_band_task(context, found, slot, own.score + 1, bands);
}

/* Adds a DP of the whole window, for a mate that has no good diagonal in it. */
HOST_DEVICE void search_window(const Context *context, MateRange range, const Alignment *found, uint32_t slot,
                               TaskList *tasks) {
    int length = read_length(context, found->read), reach = length + max_gap(&context->settings, length);
    DpTask task = window_task(context, found, slot, range.first - reach, range.last + reach,
                              max_int(found->score + 1, found->least_useful));
    task.whole_window = true;
    anchor_task(&task, range);
    add_task(tasks, task);
}

/* Stage, for each placed mate, with a team. */
HOST_DEVICE void rescue_mate(const Context *context, const ReadScores *scores, const RescueList *rescues,
                             AlignmentList *alignments, BandList *bands, TaskList *tasks, uint32_t number) {
    uint32_t placed_slot = rescues->placed.items[number], slot = rescue_slot(alignments, placed_slot);
    const Alignment *placed = &alignments->items[placed_slot];
    MateRange range = mate_range(&context->model, five_prime_of(placed), placed->reverse);
    DiagonalScore best_two[RESCUE_SLOTS] = {{{NO_SCORE, 0, 0, 0}, 0}, {{NO_SCORE, 0, 0, 0}, 0}};
    scan_window(context, placed, range, best_two);
    if (team_member() > 0)
        return;
    Alignment *found = &alignments->items[slot];
    const uint32_t partner = rescues->partners[placed_slot];
    int partner_score = partner_score_of(alignments, rescues, placed_slot), rank = placed_rank(alignments, placed_slot);
    int is_found = found_mate_score(context, placed->read ^ 1);
    for (uint32_t i = 0; i < RESCUE_SLOTS; i++) {
        found[i] = ungapped_alignment(placed->read ^ 1, placed->contig, range.reverse, best_two[i].diagonal,
                                      best_two[i].segment);
        found[i].copies = placed->copies;
        found[i].least_useful = (int16_t)needed_of_mate(context, scores, placed, partner_score);
        /* One DP serves a band, and the seeded partner has had its own. */
        bool served =
            (i > 0 && share_band(&found[i], &found[0])) || (partner != NO_SLOT && found[i].score <= partner_score &&
                                                            share_band(&found[i], &alignments->items[partner]));
        if (found[i].score >= is_found && !served)
            extend_rescued(context, &found[i], slot + i,
                           i == 0 && found[i].score > partner_score &&
                               rank < min_int(MAX_PIECE_SEARCHES, piece_searches(&context->settings)),
                           bands);
    }
    if (max_int(found->score, partner_score) < is_found && rank < MAX_WINDOW_DPS && stands_alone(context, placed) &&
        !limits_mismatches(&context->settings))
        search_window(context, range, found, slot, tasks);
}
