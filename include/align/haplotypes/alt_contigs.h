/* Lifting an alignment on an ALT contig to the primary assembly, along the contig's own alignment. */
#pragma once
#include "align/haplotypes/lift.h"
#include "align/likelihood/likelihood.h"

/* The first block that ends after `position`. */
HOST_DEVICE uint32_t alt_block_from(const Haplotypes *haplotypes, int64_t position) {
    uint32_t first = 0;
    for (uint32_t past = haplotypes->alt_block_count; first < past;) {
        const AltBlock *middle = &haplotypes->alt_blocks[first + (past - first) / 2];
        if (middle->start + middle->length <= position)
            first = (uint32_t)(middle - haplotypes->alt_blocks) + 1;
        else
            past = (uint32_t)(middle - haplotypes->alt_blocks);
    }
    return first;
}

/* The block that holds most of the alignment, or NULL when it lies in sequence that the primary assembly lacks. */
HOST_DEVICE const AltBlock *main_alt_block(const Haplotypes *haplotypes, const Alignment *alignment) {
    const AltBlock *main_block = NULL;
    int64_t end = alignment->start + alignment->span, most = 0;
    for (uint32_t i = alt_block_from(haplotypes, alignment->start);
         i < haplotypes->alt_block_count && haplotypes->alt_blocks[i].start < end; i++) {
        const AltBlock *block = &haplotypes->alt_blocks[i];
        int64_t shared = min_int64(end, block->start + block->length) - max_int64(alignment->start, block->start);
        if (shared > most)
            most = shared, main_block = block;
    }
    return main_block;
}

HOST_DEVICE MatchRun mirrored_run(MatchRun run, int length) {
    MatchRun mirrored = {length - run.end, length - run.begin, -run.diagonal - length};
    return mirrored;
}

/* From positions that count backwards, as a reverse block's do, to the read's other strand. */
HOST_DEVICE void mirror_runs(MatchRuns *runs, int length) {
    runs->rows = interval_on_strand(runs->rows.begin, runs->rows.end, true, length);
    for (int left = 0, right = min_int(runs->count, MAX_RUNS) - 1; left <= right; left++, right--) {
        MatchRun first = runs->items[left];
        runs->items[left] = mirrored_run(runs->items[right], length);
        runs->items[right] = mirrored_run(first, length);
    }
}

/* One that can't be lifted stays on its ALT contig. */
HOST_DEVICE void lift_from_alt(const Context *context, Alignment *alignment, CigarList *cigars) {
    const Haplotypes *haplotypes = &context->haplotypes;
    const AltBlock *main_block = main_alt_block(haplotypes, alignment);
    if (!main_block)
        return;
    MatchRuns runs;
    runs.rows.begin = alignment->begin, runs.rows.end = alignment->end;
    runs.count = 0;
    for (RunWalk walk = ZEROED; next_run(alignment, &walk);) {
        const MatchRun run = walk.run;
        for (uint32_t i = alt_block_from(haplotypes, run.diagonal + run.begin);
             i < haplotypes->alt_block_count && haplotypes->alt_blocks[i].start < run.diagonal + run.end; i++) {
            const AltBlock *block = &haplotypes->alt_blocks[i];
            if (block->line == main_block->line)
                add_run(&runs, max_int64(run.begin, block->start - run.diagonal),
                        min_int64(run.end, block->start + block->length - run.diagonal), run.diagonal + block->shift);
        }
    }
    if (main_block->reverse)
        mirror_runs(&runs, read_length(context, alignment->read));
    Alignment lifted = *alignment;
    lifted.contig = main_block->contig;
    lifted.reverse = alignment->reverse != main_block->reverse;
    lifted.scored_on = ON_HAPLOTYPE;
    lifted.correction = (int16_t)(alignment_likelihood(context, alignment) -
                                  score_likelihood(&context->settings, alignment->score) - ALT_CONTIG_RARITY);
    if (runs.count > 0 && lift_runs(context, &runs, alignment->edits, &lifted, cigars))
        *alignment = lifted;
}
