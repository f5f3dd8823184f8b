/* The half-end engine: beside each place of one mate that could matter, the other is sought where the insert allows.
 *
 * A filter finds the window's diagonals on which a short piece of the read matches. The best two become alignments,
 * which keeps a mate in a tandem repeat ambiguous. DP then runs around the best, or over the whole window. */
#pragma once
#include "align/candidates/shortlist.h"
#include "device/team.h"

/* The best score among the mate's seeded alignments that are proper with `anchor`. */
HOST_DEVICE int best_partner_score(const Work *work, const Alignment *anchor) {
    const ReadState *mate = &work->states[anchor->read ^ 1];
    int best = NO_SCORE;
    for (uint32_t i = 0; i < mate->alignment_count; i++) {
        const Alignment *partner = &work->alignments[mate->first_alignment + i];
        if (partner->score > best && are_proper(work, anchor, partner))
            best = partner->score;
    }
    return best;
}

/* Stage, for each seeded alignment of a paired batch: brings the best scores up to date after DP. Until the pairing
 * stage, `support` holds the best partner's score. */
HOST_DEVICE void join_alignment(const Work *work, uint32_t slot) {
    Alignment *alignment = &work->alignments[slot];
    ReadState *state = &work->states[alignment->read];
    alignment->support = best_partner_score(work, alignment);
    if (is_on_alt(work, alignment))
        return;
    raise_to(&state->best_score, alignment->score);
    if (alignment->support > NO_SCORE)
        raise_to(&state->pair_score, alignment->score + alignment->support);
}

/* The score that a rescued mate needs in order to matter. */
HOST_DEVICE int needed_of_mate(const Work *work, const Alignment *anchor) {
    int needed = max_int(known_pair_score(work, anchor->read) - anchor->score, anchor->support);
    return max_int(needed - RIVAL_MARGIN * work->settings.match, paired_threshold(work, anchor->read ^ 1));
}

HOST_DEVICE int anchor_rank(const Work *work, uint32_t slot) {
    return (int)(slot - work->states[work->alignments[slot].read].first_alignment);
}

/* Stage, for each seeded alignment of a paired batch: empties its rescue slots, and lists it if a mate that seeding
 * missed could matter there. */
HOST_DEVICE void plan_rescue(const Work *work, uint32_t slot) {
    Alignment *anchor = &work->alignments[slot];
    ReadState *state = &work->states[anchor->read];
    for (uint32_t i = 0; i < RESCUE_SLOTS; i++)
        work->alignments[rescue_slot(work, slot) + i].score = NO_SCORE;
    int behind = state->best_score - anchor->score, rank = anchor_rank(work, slot);
    bool other_part = anchor->role == ROLE_PART && rank < MAX_WINDOW_DPS + 1;
    if (!work->settings.rescue || rank >= MAX_RESCUES || !stands_paired(work, anchor) ||
        (behind > work->settings.unpaired_penalty + RIVAL_MARGIN * work->settings.match && !other_part) ||
        read_length(work, anchor->read ^ 1) < FILTER_PIECE ||
        work->states[anchor->read ^ 1].unseen < needed_of_mate(work, anchor))
        return;
    raise_to(&state->rescues, rank + 1);
    work->windows[claim(&work->counts->windows, 1)] = slot;
}

enum { FILTER_DIAGONALS = 64 - FILTER_PIECE + 1 }; /* those whose piece lies within one word of the reference */

/* A bit for each diagonal from `first` on where some piece of the read matches. */
HOST_DEVICE uint64_t filter_diagonals(const Work *work, const Strand *strand, int64_t first) {
    int pieces = min_int(FILTER_PIECES, strand->length / FILTER_PIECE);
    int spacing = pieces > 1 ? (strand->length - FILTER_PIECE) / (pieces - 1) : 0;
    uint64_t passed = 0;
    for (int piece = 0; piece < pieces; piece++) {
        int offset = piece * spacing;
        BaseWord read = converted_word(strand->conversion, bases_from(strand->words, offset));
        BaseWord reference = converted_word(strand->conversion, bases_from(work->reference.words, first + offset));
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
} Find;

HOST_DEVICE bool is_better_find(const Work *work, uint32_t read, bool reverse, const Find *a, const Find *b) {
    if (a->segment.score != b->segment.score)
        return a->segment.score > b->segment.score;
    return tie_breaker(work, read, a->diagonal, reverse) > tie_breaker(work, read, b->diagonal, reverse);
}

HOST_DEVICE void keep_find(const Work *work, uint32_t read, bool reverse, Find find, Find finds[RESCUE_SLOTS]) {
    if (is_better_find(work, read, reverse, &find, &finds[0]))
        finds[1] = finds[0], finds[0] = find;
    else if (is_better_find(work, read, reverse, &find, &finds[1]))
        finds[1] = find;
}

HOST_DEVICE Find swap_find(Find find, int bit) {
    const Segment own = find.segment;
    uint64_t word = team_swap((uint64_t)(uint16_t)own.score << 48 | (uint64_t)own.begin << 32 |
                                  (uint64_t)own.end << 16 | (uint64_t)own.edits,
                              bit);
    Find other = {{(int16_t)(word >> 48), (uint16_t)(word >> 32), (uint16_t)(word >> 16), (uint16_t)word},
                  (int64_t)team_swap((uint64_t)find.diagonal, bit)};
    return other;
}

/* Leaves the two best diagonals for the anchor's mate in `finds`. The team's members take a word of them each. */
HOST_DEVICE void scan_window(const Work *work, const Alignment *anchor, MateRange range, Find finds[RESCUE_SLOTS]) {
    uint32_t read = anchor->read ^ 1;
    Strand strand = strand_of(work, read, range.reverse);
    const Contig *contig = &work->reference.contigs[anchor->contig];
    int shift = range.reverse ? strand.length : 0;
    int64_t first = max_int64(range.first - shift, contig->start - strand.length + FILTER_PIECE);
    int64_t last = min_int64(range.last - shift, contig->start + contig->length - FILTER_PIECE);
    for (int scored = 0; first <= last && scored < MAX_SCORED_DIAGONALS;
         first += (int64_t)TEAM_SIZE * FILTER_DIAGONALS) {
        int64_t own = first + (int64_t)team_member() * FILTER_DIAGONALS;
        uint64_t passed = own <= last ? filter_diagonals(work, &strand, own) & low_bits((int)(last - own + 1)) : 0;
        TeamSum count = team_sum(popcount64(passed));
        for (; passed && scored + count.before < MAX_SCORED_DIAGONALS; passed &= passed - 1) {
            int64_t diagonal = own + lowest_bit(passed);
            Find find = {best_segment(work, &strand, diagonal, anchor->contig), diagonal};
            keep_find(work, read, range.reverse, find, finds);
        }
        scored += count.total;
    }
    for (int bit = 1; bit < TEAM_SIZE; bit *= 2) {
        Find best = swap_find(finds[0], bit), second = swap_find(finds[1], bit);
        keep_find(work, read, range.reverse, best, finds);
        keep_find(work, read, range.reverse, second, finds);
    }
}

/* Stage, for each window, with a team. */
HOST_DEVICE void rescue_mate(const Work *work, uint32_t window) {
    const Alignment *anchor = &work->alignments[work->windows[window]];
    uint32_t read = anchor->read ^ 1, slot = rescue_slot(work, work->windows[window]);
    MateRange range = mate_range(&work->model, five_prime_of(anchor), anchor->reverse);
    Find finds[RESCUE_SLOTS] = {{{NO_SCORE, 0, 0, 0}, 0}, {{NO_SCORE, 0, 0, 0}, 0}};
    scan_window(work, anchor, range, finds);
    if (team_member() > 0)
        return;
    for (uint32_t i = 0; i < RESCUE_SLOTS; i++) {
        Alignment found = ungapped_alignment(read, anchor->contig, range.reverse, finds[i].diagonal, finds[i].segment);
        found.copies = anchor->copies;
        work->alignments[slot + i] = found;
    }
    if (work->settings.max_mismatches >= 0)
        return;

    Strand strand = strand_of(work, read, range.reverse);
    Segment best = finds[0].segment;
    int reach = max_gap(strand.length), rank = anchor_rank(work, work->windows[window]);
    int min_score = max_int(best.score + 1, needed_of_mate(work, anchor));
    const int no_missed_seeds[2] = {0, 0};
    DpTask task;
    if (3 * best.score >= perfect_score(work, read)) {
        /* A diagonal that scores as its seeded partner does has had its DP. */
        if (rank >= MAX_DPS || best.score <= anchor->support ||
            gapped_hope(work, &strand, best, no_missed_seeds, best.score) < min_score)
            return;
        task = diagonal_task(work, slot, finds[0].diagonal, reach, min_score);
    } else {
        if (rank >= MAX_WINDOW_DPS || 3 * anchor->support >= perfect_score(work, read))
            return;
        reach += strand.length;
        task = window_task(work, slot, range.first - reach, range.last + reach, min_score);
        task.whole_window = true;
    }
    anchor_task(&task, range);
    add_task(work, task);
}
