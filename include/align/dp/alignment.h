/* A read's list of alignments: those made from its candidates, then those rescued beside its mate's. */
#pragma once
#include "align/candidates/ungapped.h"
#include "align/pairing/insert.h"

enum { RESCUE_SLOTS = 2 }; /* the best diagonal of a window, and the second best */

typedef struct {
    Alignment *seeded, *rescued;
    int seeded_count, count;
} AlignmentList;

HOST_DEVICE uint32_t rescue_slot(const Work *work, uint32_t anchor) {
    return work->seeded_alignments + RESCUE_SLOTS * anchor;
}

HOST_DEVICE AlignmentList alignments_of(const Work *work, uint32_t read) {
    const ReadState *state = &work->states[read];
    AlignmentList list = {&work->alignments[state->first_alignment], NULL, (int)state->alignment_count,
                          (int)state->alignment_count};
    if (work->paired) {
        const ReadState *mate = &work->states[read ^ 1];
        list.rescued = &work->alignments[rescue_slot(work, mate->first_alignment)];
        list.count += RESCUE_SLOTS * mate->rescues;
    }
    return list;
}

HOST_DEVICE Alignment *list_item(const AlignmentList *list, int number) {
    return number < list->seeded_count ? &list->seeded[number] : &list->rescued[number - list->seeded_count];
}

HOST_DEVICE Alignment ungapped_alignment(uint32_t read, uint32_t contig, bool reverse, int64_t diagonal,
                                         Segment segment) {
    Alignment alignment;
    alignment.start = diagonal + segment.begin;
    alignment.cigar = NULL;
    alignment.read = read;
    alignment.contig = contig;
    alignment.weight = alignment.mass = alignment.pair_weight = NO_WEIGHT;
    alignment.support = 0;
    alignment.score = (int16_t)segment.score;
    alignment.window_rival = NO_SCORE;
    alignment.begin = (uint16_t)segment.begin;
    alignment.end = (uint16_t)segment.end;
    alignment.span = (uint16_t)(segment.end - segment.begin);
    alignment.edits = (uint16_t)segment.edits;
    alignment.cigar_length = alignment.partner = 0;
    alignment.copies = alignment.mapq = 0;
    alignment.role = ROLE_CONTENDER;
    alignment.kind = NOT_PLACED;
    alignment.reverse = reverse;
    alignment.alone = false;
    return alignment;
}

HOST_DEVICE int64_t first_diagonal(const Alignment *alignment) {
    return alignment->start - alignment->begin;
}

HOST_DEVICE int64_t last_diagonal(const Alignment *alignment) {
    return alignment->start + alignment->span - alignment->end;
}

HOST_DEVICE int alignment_raw_score(const Work *work, const Alignment *alignment) {
    if (alignment->score == NO_SCORE)
        return NO_SCORE;
    return raw_score(work, alignment->read, alignment->reverse, alignment->score, alignment->begin, alignment->end);
}

/* The best score on its diagonal if clips were free. */
HOST_DEVICE int local_score(const Work *work, const Alignment *alignment) {
    Strand strand = strand_of(work, alignment->read, alignment->reverse);
    strand.clips.penalty[0] = strand.clips.penalty[1] = 0;
    return best_segment(work, &strand, first_diagonal(alignment), alignment->contig).score;
}

/* Whether it could be reported without a proper mate. As in bwa mem, an end that is aligned through only because
 * clipping it costs more doesn't count against the threshold. */
HOST_DEVICE bool stands_alone(const Work *work, const Alignment *alignment) {
    int lacking = score_threshold(work, alignment->read) - alignment_raw_score(work, alignment);
    return lacking <= 0 || (alignment->score != NO_SCORE && lacking <= both_clips(&work->settings) &&
                            local_score(work, alignment) >= score_threshold(work, alignment->read));
}

/* Whether it could be reported in a proper pair. However dear clips are, it needs half of a seed's raw score. */
HOST_DEVICE bool stands_paired(const Work *work, const Alignment *alignment) {
    return (reaches_paired_threshold(work, alignment->read, alignment->score, alignment->end - alignment->begin) &&
            2 * alignment_raw_score(work, alignment) >= (work->settings.seed_length - 1) * work->settings.match) ||
           stands_alone(work, alignment);
}

HOST_DEVICE bool is_on_alt(const Work *work, const Alignment *alignment) {
    return work->reference.contigs[alignment->contig].is_alt;
}

HOST_DEVICE Stretch alignment_stretch(const Work *work, const Alignment *alignment) {
    return stretch_of(alignment->begin, alignment->end, alignment->reverse, read_length(work, alignment->read));
}

HOST_DEVICE Conversion alignment_conversion(const Work *work, const Alignment *alignment) {
    return conversion_on_strand(read_conversion(work, alignment->read), alignment->reverse);
}

HOST_DEVICE int64_t five_prime_of(const Alignment *alignment) {
    return alignment->start + (alignment->reverse ? alignment->span : 0);
}

HOST_DEVICE bool are_proper(const Work *work, const Alignment *alignment, const Alignment *mate) {
    return alignment->contig == mate->contig &&
           is_proper(&work->model, five_prime_of(alignment), alignment->reverse, five_prime_of(mate), mate->reverse);
}

HOST_DEVICE uint64_t alignment_tie_breaker(const Work *work, const Alignment *alignment) {
    return tie_breaker(work, alignment->read, first_diagonal(alignment), alignment->reverse);
}

/* What a read scores when it is left unmapped: as much as the poorest alignment that could be reported. */
HOST_DEVICE int unmapped_score(const Work *work, uint32_t read) {
    return max_int(0, score_threshold(work, read) - both_clips(&work->settings));
}

/* The best total that a pair is known to reach, proper or not. */
HOST_DEVICE int known_pair_score(const Work *work, uint32_t read) {
    const ReadState *state = &work->states[read], *mate = &work->states[read ^ 1];
    int apart = max_int(state->best_score, unmapped_score(work, read)) +
                max_int(mate->best_score, unmapped_score(work, read ^ 1)) - work->settings.unpaired_penalty;
    return max_int(apart, max_int(state->pair_score, mate->pair_score));
}
