/* Lifting: from the runs of a read's bases that another version of the reference puts on it, to an alignment there.
 *
 * A lifted alignment keeps the score and the rows that it had on its haplotype, so it competes as a whole. Rows at its
 * ends that the reference lacks are an insertion until the read is placed: see haplotypes/insertions.h. */
#pragma once
#include "align/dp/long_gap.h"

enum {
    MAX_RUNS = 24,
    LIFTED_OPERATIONS = 2 * MAX_RUNS + 1,
    MAX_LIFTED_SPAN = 3 * MAX_ALLELE_LENGTH, /* two that are joined still fit 16 bits */
    INSERTED_BASES_AN_ERROR = 8,
};

/* Rows that lie on one diagonal of the reference. */
typedef struct {
    int begin, end;
    int64_t diagonal;
} MatchRun;

typedef struct {
    Stretch rows;    /* all that align to the haplotype */
    int differences; /* between those and the haplotype */
    int count;       /* past MAX_RUNS when there was no room */
    MatchRun items[MAX_RUNS];
} MatchRuns;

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

HOST_DEVICE int count_unfit(const Context *context, const Strand *strand, int64_t diagonal, int begin, int end) {
    int count = 0;
    for (int row = begin; row < end; row += 64)
        count += popcount64(unfit_rows(context, strand, diagonal, row) & low_bits(end - row));
    return count;
}

/* Whether the rows from a run to one end of the alignment fit its diagonal as well as they fit the runs beyond it. */
HOST_DEVICE bool reaches_end(const Context *context, const Strand *strand, const MatchRuns *runs, const Contig *contig,
                             int number, int side) {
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
           unfit + min_int(runs->differences, inserted / INSERTED_BASES_AN_ERROR);
}

/* A read that ends inside a tandem repeat says nothing of the repeat's length, whatever its haplotype has there. So an
 * end keeps only the gaps that its own bases show. */
HOST_DEVICE void drop_unseen_gaps(const Context *context, const Strand *strand, MatchRuns *runs, const Contig *contig) {
    int last = 0;
    while (last < runs->count && !reaches_end(context, strand, runs, contig, last, 1))
        last++;
    if (last < runs->count)
        runs->items[last].end = runs->rows.end, runs->count = last + 1;
    int first = runs->count - 1;
    while (first >= 0 && !reaches_end(context, strand, runs, contig, first, 0))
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

/* The best place for one gap, or for none, from the start of one run to the end of a later one. */
HOST_DEVICE LongGap bridge_runs(const Context *context, const Strand *strand, const MatchRun *left,
                                const MatchRun *right) {
    Stretch rows = {left->begin, right->end};
    if (right->diagonal != left->diagonal)
        return place_gap(context, strand, left->diagonal, (int)(right->diagonal - left->diagonal), rows);
    LongGap none = {NO_SLOT, rows.end, 0, score_rows(context, strand, left->diagonal, rows.begin, rows.end).score, 0};
    return none;
}

HOST_DEVICE int score_runs(const Context *context, const Strand *strand, const MatchRun *runs, int count) {
    int score = 0;
    for (int i = 0; i < count; i++)
        score += score_rows(context, strand, runs[i].diagonal, runs[i].begin, runs[i].end).score -
                 (i > 0 ? signed_gap_cost(&context->settings, (int)(runs[i].diagonal - runs[i - 1].diagonal)) : 0);
    return score;
}

/* Replaces the `gaps` gaps after a run by the best one, if that scores no less. */
HOST_DEVICE bool replace_gaps(const Context *context, const Strand *strand, MatchRuns *runs, int number, int gaps) {
    MatchRun *left = &runs->items[number], *right = left + gaps;
    LongGap best = bridge_runs(context, strand, left, right);
    if (best.raw_score == NO_SCORE || best.raw_score < score_runs(context, strand, left, gaps + 1))
        return false;
    left->end = best.at;
    right->begin = best.at + max_int(0, -best.gap);
    int removed = gaps - (best.gap != 0);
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

/* Returns how many operations there are, and writes them unless `cigar` is NULL. */
HOST_DEVICE int spell_runs(const MatchRuns *runs, uint32_t *cigar) {
    int count = 0, row = runs->rows.begin;
    for (int i = 0; i <= runs->count; i++) {
        int inserted = (i < runs->count ? runs->items[i].begin : runs->rows.end) - row;
        bool deletes = inserted == 0 && i > 0 && i < runs->count;
        if (cigar && (inserted > 0 || deletes))
            cigar[count] =
                deletes ? cigar_operation((int)(runs->items[i].diagonal - runs->items[i - 1].diagonal), CIGAR_DELETION)
                        : cigar_operation(inserted, CIGAR_INSERTION);
        count += inserted > 0 || deletes;
        if (i == runs->count)
            break;
        if (cigar)
            cigar[count] = cigar_operation(runs->items[i].end - runs->items[i].begin, CIGAR_MATCH);
        count++;
        row = runs->items[i].end;
    }
    return count;
}

/* Whether a record can hold the runs, within the limits on clips. */
HOST_DEVICE bool can_lift(const Strand *strand, const MatchRuns *runs) {
    if (runs->count == 0)
        return max_int(strand->clips.limit[0], strand->clips.limit[1]) >= strand->length;
    const MatchRun *first = &runs->items[0], *last = &runs->items[runs->count - 1];
    return first->begin <= strand->clips.limit[0] && strand->length - last->end <= strand->clips.limit[1] &&
           last->diagonal + last->end - first->diagonal - first->begin <= MAX_LIFTED_SPAN;
}

/* Gives `alignment`, which has its contig and its strand, the runs' place. With no run it is all inserted, and stands
 * on the base at its `start`. False when it can't be lifted; `alignment` is then of no use. */
HOST_DEVICE bool lift_runs(const Context *context, MatchRuns *runs, Alignment *alignment, CigarList *cigars) {
    if (runs->count > MAX_RUNS)
        return false;
    Strand strand = strand_of(context, alignment->read, alignment->reverse);
    const Contig *contig = &context->reference.contigs[alignment->contig];
    drop_unseen_gaps(context, &strand, runs, contig);
    if (runs->count > 0)
        reach_breakpoints(context, &strand, runs, contig);
    simplify_gaps(context, &strand, runs);
    if (!can_lift(&strand, runs))
        return false;
    uint32_t count = (uint32_t)spell_runs(runs, NULL);
    count = count == 1 && runs->count == 1 ? 0 : count;
    uint32_t first = count ? claim(cigars->count, count) : 0;
    if (first + count > cigars->capacity) {
        raise_to(cigars->overflowed, 1);
        return false;
    }
    if (count)
        spell_runs(runs, cigars->items + first);
    int edits = runs->rows.end - runs->rows.begin, span = 1;
    for (int i = 0; i < runs->count; i++) {
        const MatchRun *run = &runs->items[i];
        edits += count_unfit(context, &strand, run->diagonal, run->begin, run->end) - (run->end - run->begin) +
                 (i > 0 ? (int)max_int64(0, run->diagonal - run[-1].diagonal) : 0);
        alignment->start = i == 0 ? run->diagonal + run->begin : alignment->start;
        span = (int)(run->diagonal + run->end - alignment->start);
    }
    alignment->cigar = count ? cigars->items + first : NULL;
    alignment->cigar_length = (uint16_t)count;
    alignment->begin = (uint16_t)runs->rows.begin;
    alignment->end = (uint16_t)runs->rows.end;
    alignment->span = (uint16_t)span;
    alignment->edits = (uint16_t)edits;
    return true;
}

/* The runs of an alignment that DP made, one after the other. Start with a zeroed run and operation 0. */
HOST_DEVICE bool next_run(const Alignment *alignment, int *operation, MatchRun *run) {
    if (*operation >= max_int(1, alignment->cigar_length))
        return false;
    if (*operation == 0) {
        run->begin = alignment->begin, run->diagonal = first_diagonal(alignment);
    } else {
        uint32_t gap = alignment->cigar[*operation - 1];
        int inserted = cigar_kind(gap) == CIGAR_INSERTION ? cigar_count(gap) : 0;
        run->begin = run->end + inserted, run->diagonal += inserted ? -inserted : cigar_count(gap);
    }
    run->end = alignment->cigar ? run->begin + cigar_count(alignment->cigar[*operation]) : alignment->end;
    *operation += 2;
    return true;
}

HOST_DEVICE MatchRun longest_run(const Alignment *alignment) {
    MatchRun run = {0, 0, 0}, longest = run;
    for (int operation = 0; next_run(alignment, &operation, &run);)
        if (run.end - run.begin > longest.end - longest.begin)
            longest = run;
    return longest;
}
