/* A read's list of alignments: those made from its candidates, then those rescued beside its mate's. */
#pragma once
#include "align/alignments/introns.h"
#include "align/insert.h"

enum { RESCUE_SLOTS = 2 }; /* the best diagonal of a window, and the second best */

typedef struct {
    uint32_t first_seeded, first_rescued;
    int seeded_count, count;
} ReadSlots;

HOST_DEVICE uint32_t rescue_slot(const AlignmentList *alignments, uint32_t placed) {
    return alignments->seeded + RESCUE_SLOTS * placed;
}

HOST_DEVICE ReadSlots seeded_slots(const AlignmentList *alignments, uint32_t read) {
    const ReadAlignments *own = &alignments->reads[read];
    ReadSlots slots = {own->first, 0, (int)own->count, (int)own->count};
    return slots;
}

HOST_DEVICE ReadSlots slots_of(const Context *context, const AlignmentList *alignments, uint32_t read) {
    ReadSlots slots = seeded_slots(alignments, read);
    if (context->paired) {
        const ReadAlignments *mate = &alignments->reads[read ^ 1];
        slots.first_rescued = rescue_slot(alignments, mate->first);
        slots.count += RESCUE_SLOTS * mate->rescues;
    }
    return slots;
}

HOST_DEVICE uint32_t slot_at(const ReadSlots *slots, int number) {
    return number < slots->seeded_count ? slots->first_seeded + (uint32_t)number
                                        : slots->first_rescued + (uint32_t)(number - slots->seeded_count);
}

/* In a repeat, each of a read's alignments is compared with many, of which few lie near it. Those few are found first,
 * in blocks of slots, so that a GPU's threads then do the dear part together. */
HOST_DEVICE int block_end(const ReadSlots *slots, int from) {
    return min_int(from + 64, from < slots->seeded_count ? slots->seeded_count : slots->count);
}

/* Whether at most `apart` bases lie between two alignments. It compares the positions' low 32 bits, and without a
 * branch, so it also holds for two that are a multiple of 2^32 further apart. */
HOST_DEVICE bool may_be_near(const Alignment *own, const Alignment *other, int apart) {
    uint32_t reach_end = (uint32_t)own->start + (uint32_t)(own->span + apart);
    return reach_end - (uint32_t)other->start <= (uint32_t)(own->span + 2 * apart + other->span);
}

/* A bit for each slot of the block at `from` that may be near `own`. */
HOST_DEVICE uint64_t near_slots(const AlignmentList *alignments, const ReadSlots *slots, int from, const Alignment *own,
                                int apart) {
    const Alignment *others = &alignments->items[slot_at(slots, from)];
    uint64_t near = 0;
    for (int i = block_end(slots, from) - from - 1; i >= 0; i--)
        near = near << 1 | may_be_near(own, &others[i], apart);
    return near;
}

HOST_DEVICE Alignment ungapped_alignment(uint32_t read, uint32_t contig, bool reverse, int64_t diagonal,
                                         Segment segment) {
    Alignment alignment = ZEROED;
    alignment.start = diagonal + segment.begin;
    alignment.read = read;
    alignment.contig = contig;
    alignment.score = (int16_t)segment.score;
    alignment.window_rival = alignment.least_useful = NO_SCORE;
    alignment.begin = (uint16_t)segment.begin;
    alignment.end = (uint16_t)segment.end;
    alignment.span = segment.end - segment.begin;
    alignment.edits = (uint16_t)segment.edits;
    alignment.reverse = reverse;
    return alignment;
}

HOST_DEVICE int64_t first_diagonal(const Alignment *alignment) {
    return alignment->start - alignment->begin;
}

HOST_DEVICE int64_t last_diagonal(const Alignment *alignment) {
    return alignment->start + alignment->span - alignment->end;
}

/* Rows that lie on one diagonal of the reference. */
typedef struct {
    int begin, end;
    int64_t diagonal;
} MatchRun;

/* The way through an alignment's CIGAR, from one run of aligned bases to the next. Start with a zeroed one. */
typedef struct {
    MatchRun run;
    int gap;        /* before the run: its change of diagonal, or 0 before the first */
    bool is_intron; /* that gap */
    int operations; /* that were walked */
} RunWalk;

HOST_DEVICE bool next_run(const Alignment *alignment, RunWalk *walk) {
    MatchRun *run = &walk->run;
    if (walk->operations == 0)
        run->end = alignment->begin, run->diagonal = first_diagonal(alignment);
    for (walk->gap = 0, walk->is_intron = false; walk->operations < max_int(1, alignment->cigar_length);) {
        uint32_t operation =
            alignment->cigar ? alignment->cigar[walk->operations] : cigar_operation(alignment->span, CIGAR_MATCH);
        int kind = cigar_kind(operation), rows = spans_read(kind) ? cigar_count(operation) : 0;
        int shift = (spans_reference(kind) ? cigar_count(operation) : 0) - rows;
        walk->operations++, walk->gap += shift, walk->is_intron |= kind == CIGAR_SKIP;
        run->begin = run->end, run->end += rows, run->diagonal += shift;
        if (aligns_bases(kind))
            return true;
    }
    return false;
}

HOST_DEVICE int alignment_raw_score(const Context *context, const Alignment *alignment) {
    if (alignment->score == NO_SCORE)
        return NO_SCORE;
    return raw_score(context, alignment->read, alignment->reverse, alignment->score, alignment->begin, alignment->end);
}

/* What the alignment's score loses when its gaps are charged as affine ones. A lifted one has paid for none. */
HOST_DEVICE int link_discounts(const Context *context, const Alignment *alignment) {
    if (!alignment->cigar || alignment->scored_on != ON_REFERENCE)
        return 0;
    Strand strand = strand_of(context, alignment->read, alignment->reverse);
    int discounts = 0;
    for (RunWalk walk = ZEROED; next_run(alignment, &walk);)
        if (walk.gap && !walk.is_intron)
            discounts +=
                link_discount(&context->settings, walk.gap) +
                duplication_score(context, &strand, walk.run.diagonal - walk.gap, walk.gap, walk.run.begin + walk.gap);
    return discounts;
}

/* AS. */
HOST_DEVICE int reported_score(const Context *context, const Alignment *alignment) {
    return alignment->score == NO_SCORE ? (int)NO_SCORE
                                        : alignment_raw_score(context, alignment) - link_discounts(context, alignment);
}

/* The best score on one of its diagonals if clips were free. */
HOST_DEVICE int local_score(const Context *context, const Alignment *alignment) {
    Strand strand = strand_of(context, alignment->read, alignment->reverse);
    strand.clips.penalty[0] = strand.clips.penalty[1] = 0;
    int best = NO_SCORE;
    for (RunWalk walk = ZEROED; next_run(alignment, &walk);)
        best = max_int(best, best_segment(context, &strand, walk.run.diagonal, alignment->contig).score);
    return best;
}

/* Whether it could be reported without a proper mate. As in bwa mem, an end that is aligned through only because
 * clipping it costs more doesn't count against the threshold. */
HOST_DEVICE bool stands_alone(const Context *context, const Alignment *alignment) {
    int lacking = score_threshold(context, alignment->read) - reported_score(context, alignment);
    return lacking <= 0 || (alignment->score != NO_SCORE && lacking <= both_clips(&context->settings) &&
                            local_score(context, alignment) >= score_threshold(context, alignment->read));
}

/* Whether it could be reported in a proper pair. However dear clips are, it needs half of a seed's raw score. */
HOST_DEVICE bool stands_paired(const Context *context, const Alignment *alignment) {
    return (reaches_paired_threshold(context, alignment->read, alignment->score, alignment->end - alignment->begin) &&
            2 * reported_score(context, alignment) >= (context->settings.seed_length - 1) * context->settings.match) ||
           stands_alone(context, alignment);
}

HOST_DEVICE bool is_on_alt(const Context *context, const Alignment *alignment) {
    return context->reference.contigs[alignment->contig].is_alt;
}

HOST_DEVICE ReadInterval alignment_interval(const Context *context, const Alignment *alignment) {
    return interval_on_strand(alignment->begin, alignment->end, alignment->reverse,
                              read_length(context, alignment->read));
}

HOST_DEVICE Conversion alignment_conversion(const Context *context, const Alignment *alignment) {
    return conversion_on_strand(read_conversion(context, alignment->read), alignment->reverse);
}

HOST_DEVICE int64_t five_prime_of(const Alignment *alignment) {
    return alignment->start + (alignment->reverse ? alignment->span : 0);
}

HOST_DEVICE bool are_proper(const Context *context, const Alignment *alignment, const Alignment *mate) {
    return alignment->contig == mate->contig &&
           is_proper(&context->model, five_prime_of(alignment), alignment->reverse, five_prime_of(mate), mate->reverse);
}

/* The bases of the alignment's introns that lie from `first` on and before `end`. */
HOST_DEVICE int intron_bases(const Context *context, const Alignment *alignment, int64_t first, int64_t end) {
    int64_t bases = 0;
    for (RunWalk walk = ZEROED; splices(&context->settings) && alignment->cigar && next_run(alignment, &walk);) {
        int64_t exon = walk.run.diagonal + walk.run.begin;
        bases += walk.is_intron ? max_int64(0, min_int64(exon, end) - max_int64(exon - walk.gap, first)) : 0;
    }
    return (int)bases;
}

/* The reference bases that it covers, introns aside. */
HOST_DEVICE int covered_bases(const Context *context, const Alignment *alignment) {
    return alignment->span - intron_bases(context, alignment, 0, INT64_MAX);
}

/* Those that two mates on one contig both cover. They read one molecule there. */
HOST_DEVICE int shared_bases(const Context *context, const Alignment *a, const Alignment *b) {
    int64_t first = max_int64(a->start, b->start), end = min_int64(a->start + a->span, b->start + b->span);
    return first >= end ? 0
                        : (int)(end - first) -
                              max_int(intron_bases(context, a, first, end), intron_bases(context, b, first, end));
}

HOST_DEVICE uint64_t alignment_tie_breaker(const Context *context, const Alignment *alignment) {
    return tie_breaker(context, alignment->read,
                       alignment->reverse ? last_diagonal(alignment) : first_diagonal(alignment), alignment->reverse);
}

/* What a read scores when it is left unmapped: as much as the poorest alignment that could be reported. */
HOST_DEVICE int unmapped_score(const Context *context, uint32_t read) {
    return max_int(0, score_threshold(context, read) - both_clips(&context->settings));
}

/* The best total that a pair is known to reach, proper or not. */
HOST_DEVICE int known_pair_score(const Context *context, const ReadScores *scores, uint32_t read) {
    const ReadScores *own = &scores[read], *mate = &scores[read ^ 1];
    int apart = max_int(best_score(own), unmapped_score(context, read)) +
                max_int(best_score(mate), unmapped_score(context, read ^ 1)) - context->settings.unpaired_penalty;
    return max_int(apart, max_int(best_pair_score(own), best_pair_score(mate)));
}
