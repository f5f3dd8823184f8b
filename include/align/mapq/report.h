/* Choosing what to report of a read's alignments, and writing it out as placements. */
#pragma once
#include "align/dp/long_gap.h"
#include "align/mapq/mapq.h"

/* The order among a read's alignments: the primary assembly first, then by weight, then by a hash. */
HOST_DEVICE bool outranks(const Work *work, const Alignment *a, int a_weight, const Alignment *b, int b_weight) {
    if (!b)
        return true;
    if (is_on_alt(work, a) != is_on_alt(work, b))
        return is_on_alt(work, b);
    if (a_weight != b_weight)
        return a_weight > b_weight;
    return alignment_tie_breaker(work, a) > alignment_tie_breaker(work, b);
}

HOST_DEVICE bool is_free(const Alignment *alignment) {
    return is_weighed(alignment) && alignment->kind == NOT_PLACED && alignment->alone;
}

/* The best alignment that stands alone and explains none of the `count` parts already taken. */
HOST_DEVICE Alignment *best_alone(const Work *work, const AlignmentList *list, const Stretch *taken, int count) {
    Alignment *best = NULL;
    for (int i = 0; i < list->count; i++) {
        Alignment *alignment = list_item(list, i);
        bool open = is_free(alignment);
        for (int part = 0; open && part < count; part++)
            open = !same_part(alignment_stretch(work, alignment), taken[part]);
        if (open && outranks(work, alignment, alignment->weight, best, best ? best->weight : 0))
            best = alignment;
    }
    return best;
}

/* Replaces the mates' best places by the best proper pair, if that is likelier. */
HOST_DEVICE void prefer_proper_pair(const Work *work, uint32_t read, const AlignmentList lists[2],
                                    Alignment *primaries[2]) {
    Alignment *best = NULL;
    for (int i = 0; i < lists[0].count; i++) {
        Alignment *alignment = list_item(&lists[0], i);
        if (is_weighed(alignment) && alignment->pair_weight > NO_WEIGHT &&
            outranks(work, alignment, alignment->pair_weight, best, best ? best->pair_weight : 0))
            best = alignment;
    }
    int apart = weight_apart(work, read) + weight_apart(work, read + 1) +
                score_points(&work->settings, work->settings.unpaired_penalty);
    if (!best || best->pair_weight < apart)
        return;
    Alignment *pair[2] = {best, list_item(&lists[1], best->partner)};
    for (int mate = 0; mate < 2; mate++) /* no mate leaves the primary assembly for its partner's sake */
        if (!is_on_alt(work, best) || !primaries[mate] || is_on_alt(work, primaries[mate]))
            primaries[mate] = pair[mate];
}

HOST_DEVICE bool ties_with(const Work *work, const Alignment *other, const Alignment *primary) {
    return is_rival(work, other, primary) && other->weight + other->support >= primary->weight + primary->support;
}

HOST_DEVICE bool has_tie(const Work *work, const AlignmentList *list, const Alignment *primary) {
    bool tied = primary->window_rival >= primary->score;
    for (int i = 0; i < list->count; i++)
        tied |= ties_with(work, list_item(list, i), primary);
    return tied;
}

/* The read's other parts, and a hit on an ALT contig that beats the primary one. Returns the primary alignment, which
 * under primary_is_5prime may be another. */
HOST_DEVICE Alignment *mark_supplementary(const Work *work, const AlignmentList *list, Alignment *primary) {
    Stretch taken[MAX_SUPPLEMENTARY + 1] = {alignment_stretch(work, primary)};
    Alignment *first = primary, *on_alt = NULL;
    for (int count = 1; count <= MAX_SUPPLEMENTARY; count++) {
        Alignment *part = best_alone(work, list, taken, count);
        if (!part)
            break;
        part->kind = PLACEMENT_SUPPLEMENTARY;
        part->mapq = (uint8_t)mapping_quality(work, list, part, false, NULL);
        taken[count] = alignment_stretch(work, part);
        if (work->settings.primary_is_5prime && taken[count].begin < alignment_stretch(work, first).begin)
            first = part;
    }
    for (int i = 0; i < list->count && !is_on_alt(work, primary); i++) {
        Alignment *other = list_item(list, i);
        if (is_free(other) && is_on_alt(work, other) && other->score > (on_alt ? on_alt : primary)->score)
            on_alt = other;
    }
    if (on_alt) {
        on_alt->kind = PLACEMENT_SUPPLEMENTARY;
        on_alt->mapq = (uint8_t)mapping_quality(work, list, on_alt, false, NULL);
    }
    primary->kind = PLACEMENT_SUPPLEMENTARY;
    first->kind = PLACEMENT_PRIMARY;
    return first;
}

HOST_DEVICE bool is_alternative(const Work *work, const Alignment *other, const Alignment *primary) {
    return is_free(other) && same_part(alignment_stretch(work, other), alignment_stretch(work, primary)) &&
           100 * alignment_raw_score(work, other) >= ALTERNATIVE_PERCENT * alignment_raw_score(work, primary);
}

/* All of the near-equal hits, or none when the primary assembly has too many. */
HOST_DEVICE void mark_alternatives(const Work *work, const AlignmentList *list, const Alignment *primary) {
    int count = 0;
    for (int i = 0; i < list->count; i++)
        count += is_alternative(work, list_item(list, i), primary) && !is_on_alt(work, list_item(list, i));
    for (int i = 0; i < list->count && count <= work->settings.max_alternatives; i++)
        if (is_alternative(work, list_item(list, i), primary))
            list_item(list, i)->kind = PLACEMENT_ALTERNATIVE;
}

/* The further hits of a report mode that lists them, the best first up to the cap. */
HOST_DEVICE void mark_secondary(const Work *work, const AlignmentList *list, const Alignment *primary) {
    for (int hits = 1; hits < work->settings.max_hits; hits++) {
        Alignment *next = NULL;
        for (int i = 0; i < list->count; i++) {
            Alignment *other = list_item(list, i);
            if (is_free(other) && (work->settings.report == REPORT_ALL_VALID || ties_with(work, other, primary)) &&
                (!next || other->weight + other->support > next->weight + next->support))
                next = other;
        }
        if (!next)
            return;
        next->kind = PLACEMENT_SECONDARY;
    }
}

/* Marks the read's alignments with their kinds. Returns the primary one, or NULL when the read is to be unmapped. */
HOST_DEVICE Alignment *mark_placements(const Work *work, const AlignmentList *list, Alignment *primary) {
    if (!primary || (work->settings.report == REPORT_UNIQUE && has_tie(work, list, primary)))
        return NULL;
    primary->kind = PLACEMENT_PRIMARY;

    if (work->settings.report == REPORT_BEST) {
        primary = mark_supplementary(work, list, primary);
        mark_alternatives(work, list, primary);
    } else if (lists_hits(&work->settings)) {
        mark_secondary(work, list, primary);
    }
    return primary;
}

HOST_DEVICE Placement placement_of(const Work *work, const AlignmentList *list, const Alignment *alignment) {
    int left = alignment->begin, right = read_length(work, alignment->read) - alignment->end;
    int inner = alignment->cigar ? alignment->cigar_length : 1, count = (left > 0) + inner + (right > 0);
    uint32_t first = claim(&work->counts->placed_operations, (uint32_t)count), *cigar = &work->placed_operations[first];
    if (left > 0)
        *cigar++ = cigar_operation(left, CIGAR_SOFT_CLIP);
    for (int i = 0; i < inner; i++)
        *cigar++ = alignment->cigar ? alignment->cigar[i] : cigar_operation(alignment->span, CIGAR_MATCH);
    if (right > 0)
        *cigar = cigar_operation(right, CIGAR_SOFT_CLIP);
    Placement placement = {
        alignment->contig,
        (int32_t)(alignment->start - work->reference.contigs[alignment->contig].start),
        work->first_operation + first,
        (uint16_t)count,
        alignment->edits,
        (int16_t)alignment_raw_score(work, alignment),
        (int16_t)(alignment->kind <= PLACEMENT_SUPPLEMENTARY ? best_rival_score(work, list, alignment) : 0),
        alignment->mapq,
        alignment->kind,
        alignment->reverse,
        (uint8_t)alignment_conversion(work, alignment)};
    return placement;
}

HOST_DEVICE bool is_placed(const Alignment *alignment) {
    return is_weighed(alignment) && alignment->kind != NOT_PLACED;
}

HOST_DEVICE void write_placements(const Work *work, uint32_t read, const AlignmentList *list, bool proper) {
    uint32_t count = 0;
    for (int i = 0; i < list->count; i++)
        count += is_placed(list_item(list, i));
    uint32_t next = claim(&work->counts->placements, count), end = next + count;
    ReadResult result = {work->first_placement + next, (uint16_t)count, proper};
    work->results[read] = result;
    for (int kind = PLACEMENT_PRIMARY; next < end; kind++)
        for (int i = 0; i < list->count && next < end; i++)
            if (is_weighed(list_item(list, i)) && list_item(list, i)->kind == kind)
                work->placements[next++] = placement_of(work, list, list_item(list, i));
}

HOST_DEVICE bool are_proper_primaries(const Work *work, Alignment *const primaries[2]) {
    return pairs_mates(work) && primaries[0] && primaries[1] && are_proper(work, primaries[0], primaries[1]);
}

/* Stage, for each single read or pair. */
HOST_DEVICE void report_fragment(const Work *work, uint32_t fragment) {
    uint32_t mates = work->paired ? 2 : 1, first = fragment * mates;
    AlignmentList lists[2];
    Alignment *primaries[2] = {NULL, NULL};
    for (uint32_t mate = 0; mate < mates; mate++) {
        lists[mate] = alignments_of(work, first + mate);
        primaries[mate] = best_alone(work, &lists[mate], NULL, 0);
    }
    if (mates == 2 && work->settings.pair_mates)
        prefer_proper_pair(work, first, lists, primaries);
    bool proper = are_proper_primaries(work, primaries);
    Bridge bridges[2] = {{NULL, 0, 0, 0, 0}, {NULL, 0, 0, 0, 0}};
    for (uint32_t mate = 0; mate < mates; mate++) {
        if (!primaries[mate])
            continue;
        bridges[mate] = find_bridge(work, &lists[mate], primaries[mate]);
        if (bridges[mate].other)
            bridges[mate].other->weight = NO_WEIGHT; /* no rival, and no part of its own */
        primaries[mate]->mapq = (uint8_t)mapping_quality(work, &lists[mate], primaries[mate], pairs_mates(work),
                                                         proper ? primaries[!mate] : NULL);
    }
    for (uint32_t mate = 0; mate < mates; mate++)
        if (bridges[mate].other)
            cross_bridge(work, primaries[mate], bridges[mate]);
    for (uint32_t mate = 0; mate < mates; mate++)
        primaries[mate] = mark_placements(work, &lists[mate], primaries[mate]);
    proper = are_proper_primaries(work, primaries);
    for (uint32_t mate = 0; mate < mates; mate++)
        write_placements(work, first + mate, &lists[mate], proper);
}
