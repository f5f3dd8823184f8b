/* Lifting: from the runs of a read's bases that another version of the reference puts on it, to an alignment there.
 *
 * A lifted alignment keeps the score and the rows that it had on its haplotype, so it competes as a whole. Rows at its
 * ends that the reference lacks are an insertion until the read is placed: see haplotypes/insertions.h. */
#pragma once
#include "align/chains/runs.h"

enum {
    MAX_LIFTED_SPAN = 3 * MAX_ALLELE_LENGTH, /* its edits fit 16 bits */
    INSERTED_BASES_AN_ERROR = 8,
};

/* Runs come in order. Bases that are inserted where others are deleted are aligned to them. */
HOST_DEVICE void add_run(MatchRuns *runs, int64_t begin, int64_t end, int64_t diagonal) {
    begin = max_int64(begin, runs->rows.begin), end = min_int64(end, runs->rows.end);
    if (begin >= end || runs->count > MAX_RUNS)
        return;
    MatchRun run = {(int)begin, (int)end, diagonal};
    if (runs->count > 0) {
        MatchRun *last = &runs->items[runs->count - 1];
        last->end = (int)min_int64(run.begin, run.begin + diagonal - last->diagonal);
        if (last->diagonal == diagonal) {
            last->end = run.end;
            return;
        }
    }
    if (runs->count++ < MAX_RUNS)
        runs->items[runs->count - 1] = run;
}

/* Whether the rows from a run to one end of the alignment fit its diagonal as well as they fit the runs beyond it. */
HOST_DEVICE bool reaches_end(const Context *context, const Strand *strand, const MatchRuns *runs, const Contig *contig,
                             int differences, int number, int side) {
    const MatchRun *run = &runs->items[number];
    int begin = side ? run->end : runs->rows.begin, end = side ? runs->rows.end : run->begin;
    if (run->diagonal + begin < contig->start || run->diagonal + end > contig->start + contig->length)
        return false;
    int inserted = end - begin, unfit = 0;
    for (int i = side ? number + 1 : 0; i < (side ? runs->count : number); i++) {
        const MatchRun *outer = &runs->items[i];
        inserted -= outer->end - outer->begin;
        unfit += count_unfit(context, strand, outer->diagonal, outer->begin, outer->end);
    }
    return count_unfit(context, strand, run->diagonal, begin, end) <=
           unfit + min_int(differences, inserted / INSERTED_BASES_AN_ERROR);
}

/* A read that ends inside a tandem repeat says nothing of the repeat's length, whatever its haplotype has there. So an
 * end keeps only the gaps that its own bases show. */
HOST_DEVICE void drop_unseen_gaps(const Context *context, const Strand *strand, MatchRuns *runs, const Contig *contig,
                                  int differences) {
    int last = 0;
    while (last < runs->count && !reaches_end(context, strand, runs, contig, differences, last, 1))
        last++;
    if (last < runs->count)
        runs->items[last].end = runs->rows.end, runs->count = last + 1;
    int first = runs->count - 1;
    while (first >= 0 && !reaches_end(context, strand, runs, contig, differences, first, 0))
        first--;
    if (first < 0)
        return;
    runs->items[first].begin = runs->rows.begin;
    runs->count -= first;
    for (int i = 0; i < runs->count; i++)
        runs->items[i] = runs->items[i + first];
}

HOST_DEVICE bool row_is_unfit(const Context *context, const Strand *strand, int64_t diagonal, int row) {
    return unfit_rows(context, strand, diagonal, row) & 1;
}

/* An insertion at an end starts where the read leaves the reference, wherever in a repeat the haplotype has it. */
HOST_DEVICE void reach_breakpoints(const Context *context, const Strand *strand, MatchRuns *runs,
                                   const Contig *contig) {
    MatchRun *first = &runs->items[0], *last = &runs->items[runs->count - 1];
    while (first->begin > runs->rows.begin && first->diagonal + first->begin > contig->start &&
           !row_is_unfit(context, strand, first->diagonal, first->begin - 1))
        first->begin--;
    while (last->end < runs->rows.end && last->diagonal + last->end < contig->start + contig->length &&
           !row_is_unfit(context, strand, last->diagonal, last->end))
        last->end++;
}

HOST_DEVICE int score_runs(const Context *context, const Strand *strand, const MatchRun *runs, int count) {
    int score = 0;
    for (int i = 0; i < count; i++)
        score += score_rows(context, strand, runs[i].diagonal, runs[i].begin, runs[i].end).score -
                 (i > 0 ? affine_cost(&context->settings, (int)(runs[i].diagonal - runs[i - 1].diagonal)) : 0);
    return score;
}

/* Replaces the `gaps` gaps after a run by the best one, if that scores no less. */
HOST_DEVICE bool replace_gaps(const Context *context, const Strand *strand, MatchRuns *runs, int number, int gaps) {
    MatchRun *left = &runs->items[number], *right = left + gaps;
    int gap = (int)(right->diagonal - left->diagonal);
    ReadInterval rows = {left->begin, right->end};
    GapPlace best = {right->end, score_rows(context, strand, left->diagonal, left->begin, right->end).score};
    if (gap != 0)
        best = place_gap(context, strand, left->diagonal, gap, rows);
    if (best.score == NO_SCORE ||
        best.score - (gap ? affine_cost(&context->settings, gap) : 0) < score_runs(context, strand, left, gaps + 1))
        return false;
    move_gap(left, right, best.at);
    int removed = gaps - (gap != 0);
    runs->count -= removed;
    for (int i = number + 1; i < runs->count; i++)
        runs->items[i] = runs->items[i + removed];
    return true;
}

/* A panel may spell one indel as several, and anywhere in its repeat. Variant callers need every read to spell it as
 * DP would: in the fewest gaps that score best, and leftmost. */
HOST_DEVICE void simplify_gaps(const Context *context, const Strand *strand, MatchRuns *runs) {
    for (int gaps = 2; gaps < runs->count; gaps++)
        for (int i = 0; i + gaps < runs->count; i++)
            if (replace_gaps(context, strand, runs, i, gaps))
                gaps = 2, i = -1;
    for (int i = 0; i + 1 < runs->count; i++)
        replace_gaps(context, strand, runs, i, 1);
}

/* Whether a record can hold the runs, within the limits on clips. */
HOST_DEVICE bool can_lift(const Strand *strand, const MatchRuns *runs) {
    if (runs->count == 0)
        return max_int(strand->clips.limit[0], strand->clips.limit[1]) >= strand->length;
    const MatchRun *first = &runs->items[0], *last = &runs->items[runs->count - 1];
    return first->begin <= strand->clips.limit[0] && strand->length - last->end <= strand->clips.limit[1] &&
           last->diagonal + last->end - first->diagonal - first->begin <= MAX_LIFTED_SPAN;
}

/* Gives `alignment` the runs' place, as take_runs does. The read has `differences` from its haplotype. False when it
 * can't be lifted; `alignment` is then of no use. */
HOST_DEVICE bool lift_runs(const Context *context, MatchRuns *runs, int differences, Alignment *alignment,
                           CigarList *cigars) {
    if (runs->count > MAX_RUNS)
        return false;
    Strand strand = strand_of(context, alignment->read, alignment->reverse);
    const Contig *contig = &context->reference.contigs[alignment->contig];
    drop_unseen_gaps(context, &strand, runs, contig, differences);
    if (runs->count > 0)
        reach_breakpoints(context, &strand, runs, contig);
    simplify_gaps(context, &strand, runs);
    return can_lift(&strand, runs) && take_runs(context, &strand, runs, alignment, cigars);
}

HOST_DEVICE MatchRun longest_run(const Alignment *alignment) {
    MatchRun longest = ZEROED;
    for (RunWalk walk = ZEROED; next_run(alignment, &walk);)
        if (walk.run.end - walk.run.begin > longest.end - longest.begin)
            longest = walk.run;
    return longest;
}
