/* An alignment as a list of runs, each on one diagonal, and how that becomes a CIGAR. */
#pragma once
#include "align/alignments/alignment.h"

enum { MAX_RUNS = 24, MAX_RUN_OPERATIONS = 2 * MAX_RUNS + 1 };

typedef struct {
    ReadInterval rows; /* all that align; those before the first run and after the last are inserted */
    int count;         /* past MAX_RUNS when there was no room */
    MatchRun items[MAX_RUNS];
} MatchRuns;

/* Moves the gap between a run and a later one to before row `at`. */
HOST_DEVICE void move_gap(MatchRun *left, MatchRun *right, int at) {
    left->end = at;
    right->begin = at + (int)max_int64(0, left->diagonal - right->diagonal);
}

/* For two runs with no rows between them. */
HOST_DEVICE uint32_t skipping_operation(const Context *context, const MatchRun *left, const MatchRun *right) {
    int length = (int)(right->diagonal - left->diagonal);
    return cigar_operation(length,
                           is_intron(context, left->diagonal + left->end, length) ? CIGAR_SKIP : CIGAR_DELETION);
}

/* Returns how many operations there are, and writes them unless `cigar` is NULL. */
HOST_DEVICE int spell_runs(const Context *context, const MatchRuns *runs, uint32_t *cigar) {
    int count = 0, row = runs->rows.begin;
    for (int i = 0; i <= runs->count; i++) {
        int inserted = (i < runs->count ? runs->items[i].begin : runs->rows.end) - row;
        bool deletes = inserted == 0 && i > 0 && i < runs->count;
        if (cigar && (inserted > 0 || deletes))
            cigar[count] = deletes ? skipping_operation(context, &runs->items[i - 1], &runs->items[i])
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

/* Takes `count` operations of the list. NULL when it has no room, and the batch is then split. */
HOST_DEVICE uint32_t *take_operations(CigarList *cigars, uint32_t count) {
    uint32_t first = claim(cigars->count, count);
    if (first + count <= cigars->capacity)
        return cigars->items + first;
    raise_to(cigars->overflowed, 1);
    return NULL;
}

/* One run alone needs no CIGAR. */
HOST_DEVICE int count_operations(const Context *context, const MatchRuns *runs) {
    int count = spell_runs(context, runs, NULL);
    return count == 1 && runs->count == 1 ? 0 : count;
}

/* Gives `alignment`, which has its contig and its strand, the runs' place, and their CIGAR in `cigar`, which is NULL if
 * they need none. With no run it is all inserted, and stands on the base at its `start`. */
HOST_DEVICE void set_runs(const Context *context, const Strand *strand, const MatchRuns *runs, Alignment *alignment,
                          uint32_t *cigar) {
    int count = cigar ? spell_runs(context, runs, cigar) : 0;
    int edits = runs->rows.end - runs->rows.begin, span = 1;
    for (int i = 0; i < runs->count; i++) {
        const MatchRun *run = &runs->items[i];
        edits += count_unfit(context, strand, run->diagonal, run->begin, run->end) - (run->end - run->begin);
        alignment->start = i == 0 ? run->diagonal + run->begin : alignment->start;
        span = (int)(run->diagonal + run->end - alignment->start);
    }
    for (int i = 0; i < count; i++)
        edits += cigar_kind(cigar[i]) == CIGAR_DELETION ? cigar_count(cigar[i]) : 0;
    alignment->cigar = cigar;
    alignment->cigar_length = (uint16_t)count;
    alignment->begin = (uint16_t)runs->rows.begin;
    alignment->end = (uint16_t)runs->rows.end;
    alignment->span = span;
    alignment->edits = (uint16_t)edits;
}

/* The same with a CIGAR from the list. False when that overflows. */
HOST_DEVICE bool take_runs(const Context *context, const Strand *strand, const MatchRuns *runs, Alignment *alignment,
                           CigarList *cigars) {
    int count = count_operations(context, runs);
    uint32_t *cigar = count ? take_operations(cigars, (uint32_t)count) : NULL;
    if (count && !cigar)
        return false;
    set_runs(context, strand, runs, alignment, cigar);
    return true;
}
