/* An mRNA's poly-A tail is in no genome, but a run of A lies within an intron's reach of any place, and processed
 * pseudogenes end in one. So it is left out of the search: the A's that end a read, and the T's that open one. Those
 * that fit the genome are aligned once the read is placed. */
#pragma once
#include "align/reads/restore_tails.h"

enum { MIN_POLY_A = 6 }; /* a shorter run can't pay for an intron, or tell two places apart */

/* Stage, for each read, once its adapter is cut. */
HOST_DEVICE void trim_poly_a(const Context *context, ReadArrays *reads, ReadScores *scores, uint32_t read) {
    int length = read_length(context, read);
    int head = opening_run(strand_words(context, read, false), length, BASE_T, MIN_POLY_A);
    head = min_int(head, MAX_FIXED_CLIP - context->reads.entries[read].head);
    int tail = opening_run(strand_words(context, read, true), length, BASE_T, MIN_POLY_A);
    tail = min_int(min_int(tail, UINT8_MAX), length - head);
    ReadCut cut = {
        (uint16_t)(length - tail), (uint8_t)head, context->reads.tails[read], {{(uint8_t)head, (uint8_t)tail}}};
    cut_read(context, reads, scores, read, cut);
}

/* Stage, for each read. */
HOST_DEVICE void restore_poly_a(const Context *context, PlacementList *placements, uint32_t read) {
    ReadResult *result = &placements->reads[read];
    Placement *items = &placements->items[result->first - placements->first];
    for (int at_3_prime = 0; at_3_prime < 2; at_3_prime++) {
        TrimmedBases run = {at_3_prime == 1, 0, context->reads.poly_a[read].bases[at_3_prime]};
        for (int i = 0; i < result->count && run.count > 0; i++)
            extend_placement(placements, result, &items[i], run,
                             fit_trimmed(context, placements, read, &items[i], run));
    }
}
