/* Fitting a read to the panel's haplotypes where it has been aligned.
 *
 * A read that carries known alleles lies on one of them without gaps. So each is tried on the diagonals that the
 * alignment's ends and middle imply, 64 bases at a time, and no DP is needed. */
#pragma once
#include "align/haplotypes/lift.h"
#include "align/likelihood/likelihood.h"

enum { PIVOTS = 3 };

/* A row that lies on a base of the reference. It may be outside the read. */
typedef struct {
    int64_t position;
    int row;
} Pivot;

typedef struct {
    Strand strand;
    uint32_t contig;
    ReadInterval kept; /* rows that any fit aligns: it never clips what the reference explained */
    int least_score;   /* of a fit */
    Pivot pivots[PIVOTS];
    int64_t step; /* the start of the window's */
} FitTask;

typedef struct {
    const Allele *haplotype; /* its first allele; NULL for no fit */
    int64_t diagonal;        /* before that one */
    ReadInterval rows;
    int score, rarity;
} Fit;

/* A bit for each row that differs from the haplotype. */
typedef struct {
    uint64_t words[MAX_READ_LENGTH / 64];
} UnfitRows;

HOST_DEVICE int64_t haplotype_diagonal(const FitTask *task, const Allele *haplotype, Pivot pivot) {
    int64_t diagonal = pivot.position - pivot.row;
    for (int i = 0; i <= haplotype->following; i++)
        if (task->step + haplotype[i].offset + replaced_bases(haplotype[i].change) <= pivot.position)
            diagonal += haplotype[i].change;
    return diagonal;
}

/* Sets the fit's rows to those within the contig, and its rarity to that of the rarest allele among them: alleles so
 * close are mostly inherited together. False when there is none, and the haplotype is the reference for this read. */
HOST_DEVICE bool survey_alleles(const Context *context, const FitTask *task, Fit *fit) {
    int64_t diagonal = fit->diagonal;
    fit->rarity = -1;
    for (int i = 0; i <= fit->haplotype->following; i++) {
        const Allele *allele = &fit->haplotype[i];
        int64_t row = task->step + allele->offset - diagonal;
        if (row + own_bases(allele->change) > 0 && row < task->strand.length)
            fit->rarity = max_int(fit->rarity, allele->rarity);
        diagonal -= allele->change;
    }
    const Contig *contig = &context->reference.contigs[task->contig];
    fit->rows.begin = (int)max_int64(0, contig->start - fit->diagonal);
    fit->rows.end = (int)min_int64(task->strand.length, contig->start + contig->length - diagonal);
    return fit->rarity >= 0 && fit->rows.begin <= task->kept.begin && fit->rows.end >= task->kept.end;
}

/* Compares the rows from `begin` to `end` that the fit has with `words`, on a diagonal of theirs. */
HOST_DEVICE void mark_unfit(const Strand *strand, const Fit *fit, const BaseWord *words, int64_t diagonal,
                            int64_t begin, int64_t end, UnfitRows *unfit) {
    end = min_int64(end, fit->rows.end);
    for (int64_t row = max_int64(begin, fit->rows.begin); row < end; row = (row | 63) + 1) {
        uint64_t differs =
            unfitting_bases(strand->conversion, bases_from(strand->words, row), bases_from(words, diagonal + row));
        unfit->words[row >> 6] |= (differs & low_bits((int)(end - row))) << (row & 63);
    }
}

HOST_DEVICE void compare_with_haplotype(const Context *context, const FitTask *task, const Fit *fit, UnfitRows *unfit) {
    const Strand *strand = &task->strand;
    for (int word = 0; word * 64 < strand->length; word++)
        unfit->words[word] = 0;
    int64_t diagonal = fit->diagonal, done = 0;
    for (int i = 0; i <= fit->haplotype->following; i++) {
        const Allele *allele = &fit->haplotype[i];
        int64_t row = task->step + allele->offset - diagonal;
        mark_unfit(strand, fit, context->reference.words, diagonal, done, row, unfit);
        done = row + own_bases(allele->change);
        mark_unfit(strand, fit, context->haplotypes.bases, allele->bases - row, row, done, unfit);
        diagonal -= allele->change;
    }
    mark_unfit(strand, fit, context->reference.words, diagonal, done, strand->length, unfit);
}

HOST_DEVICE uint64_t unfit_among(const UnfitRows *unfit, int word, ReadInterval rows) {
    return unfit->words[word] & low_bits(rows.end - 64 * word) & ~low_bits(rows.begin - 64 * word);
}

HOST_DEVICE int score_kept_rows(const Settings *settings, const FitTask *task, const UnfitRows *unfit) {
    int score = (task->kept.end - task->kept.begin) * settings->match;
    for (int word = task->kept.begin >> 6; word * 64 < task->kept.end; word++) {
        uint64_t differs = unfit_among(unfit, word, task->kept);
        score -= popcount64(differs) * (settings->match + settings->mismatch) -
                 popcount64(differs & task->strand.words[word].ambiguous) * (settings->mismatch + AMBIGUOUS_SCORE);
    }
    return score;
}

/* Moves `*edge`, from the kept rows' begin or end, as far as is best up to where it was. Returns what that adds to the
 * score, with the clip's penalty. */
HOST_DEVICE int extend_fit(const Settings *settings, const FitTask *task, const UnfitRows *unfit, int side, int *edge) {
    const Strand *strand = &task->strand;
    const int limit = *edge, read_edge = side ? strand->length : 0;
    int at = *edge = side ? task->kept.end : task->kept.begin;
    int gain = 0, best = clip_score(&strand->clips, side, (int)distance(at, read_edge), NO_SCORE);
    while (at != limit && gain > best - EXTENSION_DROP * settings->match) {
        int row = side ? at++ : --at;
        gain += !(unfit->words[row >> 6] >> (row & 63) & 1) ? settings->match
                : base_at(strand->words, row) == BASE_N     ? (int)AMBIGUOUS_SCORE
                                                            : -settings->mismatch;
        int closed = gain + clip_score(&strand->clips, side, (int)distance(at, read_edge), NO_SCORE);
        if (closed > best - (at == read_edge))
            best = closed, *edge = at;
    }
    return best;
}

HOST_DEVICE int fit_likelihood(const Settings *settings, const Fit *fit) {
    return score_likelihood(settings, fit->score) - fit->rarity;
}

HOST_DEVICE void try_fit(const Context *context, const FitTask *task, const Allele *haplotype, int64_t diagonal,
                         Fit *best) {
    const Settings *settings = &context->settings;
    Fit fit = {haplotype, diagonal, {0, 0}, 0, 0};
    if (!survey_alleles(context, task, &fit))
        return;
    UnfitRows unfit;
    compare_with_haplotype(context, task, &fit, &unfit);
    fit.score = score_kept_rows(settings, task, &unfit);
    if (fit.score + (task->strand.length - (task->kept.end - task->kept.begin)) * settings->match < task->least_score)
        return;
    fit.score += extend_fit(settings, task, &unfit, 0, &fit.rows.begin);
    fit.score += extend_fit(settings, task, &unfit, 1, &fit.rows.end);
    if (fit.score >= task->least_score &&
        (!best->haplotype || fit_likelihood(settings, &fit) > fit_likelihood(settings, best)))
        *best = fit;
}

/* Among the haplotypes of the window at `position`. Of equals, the commonest comes first. */
HOST_DEVICE Fit best_fit(const Context *context, FitTask *task, int64_t position) {
    Fit best = {NULL, 0, {0, 0}, 0, 0};
    uint32_t first = context->haplotypes.windows[window_number(position, task->contig)];
    task->step = position / WINDOW_STEP * WINDOW_STEP;
    for (const Allele *haplotype = first ? &context->haplotypes.alleles[first] : NULL; haplotype;) {
        int64_t diagonals[PIVOTS];
        for (int i = 0; i < PIVOTS; i++) {
            diagonals[i] = haplotype_diagonal(task, haplotype, task->pivots[i]);
            if (i == 0 || (diagonals[i] != diagonals[0] && diagonals[i] != diagonals[i - 1]))
                try_fit(context, task, haplotype, diagonals[i], &best);
        }
        haplotype += haplotype->following;
        haplotype = haplotype->ends_window ? NULL : haplotype + 1;
    }
    return best;
}

/* Whether the fit has a mismatch where the alignment's gaps had made a match. The read then has an indel that the
 * haplotype lacks, and the fit leads only by the credit for other alleles. */
HOST_DEVICE bool hides_gap(const Context *context, const FitTask *task, const UnfitRows *unfit,
                           const Alignment *alignment) {
    for (RunWalk walk = ZEROED; alignment->cigar && next_run(alignment, &walk);) {
        const MatchRun run = walk.run;
        ReadInterval rows = {run.begin, run.end};
        for (int word = run.begin >> 6; word * 64 < run.end; word++)
            if (unfit_among(unfit, word, rows) & ~unfit_rows(context, &task->strand, run.diagonal, 64 * word))
                return true;
    }
    return false;
}

/* Counts the fit's mismatches, and returns what they cost less than their score says, for their qualities. */
HOST_DEVICE int weigh_mismatches(const Context *context, const FitTask *task, const Fit *fit, const UnfitRows *unfit,
                                 const Alignment *alignment, int *count) {
    int correction = 0;
    for (int word = fit->rows.begin >> 6; word * 64 < fit->rows.end; word++) {
        uint64_t differs = unfit_among(unfit, word, fit->rows);
        *count += popcount64(differs);
        for (differs &= ~task->strand.words[word].ambiguous; differs; differs &= differs - 1)
            correction += base_correction(context, alignment, 64 * word + lowest_bit(differs));
    }
    return correction;
}

/* Whether the fit adds only its score to DP's alignment: the two have the same ends, or DP found the bases in the
 * reference that the fit would clip as inserted. A donor's own length of a tandem repeat is then still seen. */
HOST_DEVICE bool keeps_cigar(const Context *context, const FitTask *task, const Alignment *own, const Alignment *lifted,
                             const MatchRuns *runs) {
    if (own->contig != lifted->contig || own->begin != lifted->begin || own->end != lifted->end || runs->count == 0)
        return false;
    int begin = runs->items[0].begin, end = runs->items[runs->count - 1].end;
    if (begin == own->begin && end == own->end)
        return own->start == lifted->start && own->span == lifted->span;
    int unfit = 0;
    for (RunWalk walk = ZEROED; next_run(own, &walk);)
        unfit += count_unfit(context, &task->strand, walk.run.diagonal, walk.run.begin, min_int(walk.run.end, begin)) +
                 count_unfit(context, &task->strand, walk.run.diagonal, max_int(walk.run.begin, end), walk.run.end);
    return unfit == 0;
}

/* Makes `alignment` the fit, if that is likelier than `least_likelihood` and can be lifted. */
HOST_DEVICE bool take_fit(const Context *context, const FitTask *task, const Fit *fit, int least_likelihood,
                          Alignment *alignment, CigarList *cigars) {
    UnfitRows unfit;
    compare_with_haplotype(context, task, fit, &unfit);
    if (alignment->contig == task->contig && hides_gap(context, task, &unfit, alignment))
        return false;
    MatchRuns runs;
    runs.rows = fit->rows, runs.count = 0;
    int differences = 0,
        correction = weigh_mismatches(context, task, fit, &unfit, alignment, &differences) - fit->rarity;
    Alignment lifted = *alignment;
    lifted.contig = task->contig;
    lifted.score = (int16_t)fit->score;
    lifted.scored_on = ON_HAPLOTYPE;
    lifted.correction = (int16_t)(uses_qualities(&context->settings) ? correction : 0);
    if (alignment_likelihood(context, &lifted) <= least_likelihood)
        return false;
    int64_t diagonal = fit->diagonal, done = 0;
    for (int i = 0; i <= fit->haplotype->following; i++) {
        const Allele *allele = &fit->haplotype[i];
        if (allele->change == 0)
            continue;
        int64_t row = task->step + allele->offset - diagonal;
        add_run(&runs, done, row, diagonal);
        done = row + own_bases(allele->change);
        diagonal -= allele->change;
    }
    add_run(&runs, done, task->strand.length, diagonal);
    lifted.start = task->pivots[0].position;
    if (!lift_runs(context, &runs, differences, &lifted, cigars))
        return false;
    if (!keeps_cigar(context, task, alignment, &lifted, &runs))
        *alignment = lifted;
    alignment->score = lifted.score, alignment->scored_on = lifted.scored_on, alignment->correction = lifted.correction;
    return true;
}

/* For an alignment on the reference. */
HOST_DEVICE void fit_to_panel(const Context *context, Alignment *alignment, CigarList *cigars) {
    int64_t middle = alignment->start + alignment->span / 2;
    if (alignment->score >= perfect_score(context, alignment->read) ||
        !context->haplotypes.windows[window_number(middle, alignment->contig)])
        return;
    MatchRun run = longest_run(alignment);
    int row = (run.begin + run.end) / 2;
    FitTask task = {strand_of(context, alignment->read, alignment->reverse),
                    alignment->contig,
                    {alignment->begin, alignment->end},
                    alignment->score + 1,
                    {{run.diagonal + row, row},
                     {alignment->start, alignment->begin},
                     {alignment->start + alignment->span - 1, alignment->end - 1}},
                    0};
    Fit fit = best_fit(context, &task, middle);
    if (fit.haplotype)
        take_fit(context, &task, &fit, alignment_likelihood(context, alignment), alignment, cigars);
}

/* Stage, for each alignment slot. A known allele and a clip can outscore an unknown indel, which DP found from another
 * of the read's candidates. The fit then gives way, as it would have in that slot. */
HOST_DEVICE void drop_partial_fit(const Context *context, AlignmentList *alignments, uint32_t slot) {
    Alignment *own = &alignments->items[slot];
    if (own->scored_on == ON_REFERENCE || own->end - own->begin == read_length(context, own->read))
        return;
    ReadSlots slots = slots_of(context, alignments, own->read);
    for (int i = 0; i < slots.count; i++) {
        const Alignment *other = &alignments->items[slot_at(&slots, i)];
        if (other->scored_on == ON_REFERENCE && other->score != NO_SCORE && other->cigar &&
            other->reverse == own->reverse && other->begin <= own->begin && other->end >= own->end &&
            other->end - other->begin > own->end - own->begin &&
            (first_diagonal(other) == first_diagonal(own) || last_diagonal(other) == last_diagonal(own)))
            own->score = NO_SCORE;
    }
}
