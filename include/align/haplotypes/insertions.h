/* Reads in a panel's long insertions. Seeds find them in the index's last contig. They are lifted to the breakpoint,
 * where they are paired and weighed against their rivals, and only then lose the bases that no record can hold. */
#pragma once
#include "align/haplotypes/fit.h"

/* The last that starts at or before `position`, or the first. */
HOST_DEVICE const LongInsertion *insertion_at(const Haplotypes *haplotypes, int64_t position) {
    const LongInsertion *first = haplotypes->insertions;
    for (uint32_t count = haplotypes->insertion_count; count > 1;) {
        uint32_t half = count / 2;
        first += first[half].start <= position ? half : 0;
        count -= half;
    }
    return first;
}

/* For an alignment in the contig of insertions. False when it has no place on the reference. */
HOST_DEVICE bool lift_from_insertion(const Context *context, Alignment *alignment, CigarList *cigars) {
    if (context->haplotypes.insertion_count == 0)
        return false;
    MatchRun run = longest_run(alignment);
    const LongInsertion *insertion = insertion_at(&context->haplotypes, run.diagonal + (run.begin + run.end) / 2);
    const Contig *contig = &context->reference.contigs[insertion->contig];
    int first_row = (int)(insertion->start - run.diagonal), end_row = first_row + insertion->length;
    Pivot before = {insertion->position - 1, first_row - 1}, after = {insertion->position, end_row};
    if (insertion->position == contig->start)
        before = after;
    FitTask task = {strand_of(context, alignment->read, alignment->reverse),
                    insertion->contig,
                    {max_int(run.begin, first_row), min_int(run.end, end_row)},
                    paired_threshold(context, alignment->read),
                    {before, after, after},
                    0};
    if (task.kept.begin >= task.kept.end)
        return false;
    Fit fit = best_fit(context, &task, before.position);
    if (!fit.haplotype || !take_fit(context, &task, &fit, NO_LIKELIHOOD, alignment, cigars))
        return false;
    alignment->scored_on = ON_INSERTION;
    return true;
}

/* Stage, for each alignment slot. Most long insertions repeat the sequence beside them, so a read that the reference
 * explains as well there is no rival of its own. */
HOST_DEVICE void drop_repeated_insertion(const Context *context, AlignmentList *alignments, uint32_t slot) {
    Alignment *own = &alignments->items[slot];
    if (own->scored_on != ON_INSERTION)
        return;
    ReadSlots slots = slots_of(context, alignments, own->read);
    for (int i = 0; i < slots.count; i++) {
        const Alignment *other = &alignments->items[slot_at(&slots, i)];
        if (other->scored_on != ON_INSERTION && other->score >= own->score && other->contig == own->contig &&
            distance(other->start, own->start) <= MAX_ALLELE_LENGTH) {
            own->score = NO_SCORE;
            return;
        }
    }
}

/* Turns an insertion at one end into a clip. */
HOST_DEVICE void clip_inserted_end(uint32_t *cigar, Placement *placement, int side) {
    uint32_t *outer = side ? cigar + placement->cigar_length - 1 : cigar;
    int clipped = clip_length(*outer);
    uint32_t *inner = !clipped ? outer : side ? outer - 1 : outer + 1;
    if (cigar_kind(*inner) != CIGAR_INSERTION)
        return;
    placement->edits = (uint16_t)(placement->edits - cigar_count(*inner));
    *inner = cigar_operation(clipped + cigar_count(*inner), CIGAR_SOFT_CLIP);
    if (clipped)
        placement->cigar += !side, placement->cigar_length--;
}

/* False when the placement has no base on the reference. */
HOST_DEVICE bool clip_inserted_ends(PlacementList *placements, Placement *placement) {
    uint32_t *cigar = &placements->operations[placement->cigar - placements->first_operation];
    bool aligns = false;
    for (int i = 0; i < placement->cigar_length; i++)
        aligns |= cigar_kind(cigar[i]) == CIGAR_MATCH;
    for (int side = 1; side >= 0 && aligns; side--)
        clip_inserted_end(cigar, placement, side);
    return aligns;
}

/* Stage, for each single read or pair, once it is placed. A read that lies wholly in an insertion is unmapped. */
HOST_DEVICE void clip_insertions(const Context *context, PlacementList *placements, uint32_t fragment) {
    uint32_t mates = reads_a_fragment(context);
    ReadResult *results = &placements->reads[fragment * mates];
    for (uint32_t mate = 0; mate < mates; mate++) {
        Placement *items = &placements->items[results[mate].first - placements->first];
        int kept = 0;
        for (int i = 0; i < results[mate].count && (i == 0 || kept > 0); i++)
            if (clip_inserted_ends(placements, &items[i]))
                items[kept++] = items[i];
        results[mate].count = (uint16_t)kept;
        if (kept == 0)
            results[0].proper = results[mates - 1].proper = false;
    }
}
