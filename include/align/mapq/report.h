/* Choosing what to report of a read's alignments, and writing it out as placements. */
#pragma once
#include "align/dp/long_gap.h"
#include "align/mapq/further_hits.h"
#include "align/mapq/mapq.h"

/* Whether it may still become a record of its own. */
HOST_DEVICE bool is_free(const Evidence *evidence, const Choice *choices, uint32_t slot) {
    return evidence->likelihoods[slot].stands_alone && choices[slot].kind == NOT_PLACED;
}

HOST_DEVICE bool ties_with(const Evidence *evidence, uint32_t other, uint32_t primary) {
    return is_rival(evidence, other, primary) &&
           likelihood_with_mate(evidence, other) >= likelihood_with_mate(evidence, primary);
}

HOST_DEVICE bool has_tie(const Evidence *evidence, const ReadSlots *slots, uint32_t primary) {
    bool tied = evidence->alignments[primary].window_rival >= evidence->alignments[primary].score;
    for (int i = 0; i < slots->count; i++)
        tied |= ties_with(evidence, slot_at(slots, i), primary);
    return tied;
}

HOST_DEVICE Choice as_supplementary(const Evidence *evidence, const ReadSlots *slots, uint32_t slot) {
    Choice choice = {PLACEMENT_SUPPLEMENTARY, (uint8_t)mapping_quality(evidence, slots, slot, false, NO_SLOT)};
    return choice;
}

/* The read's other parts, and a hit on an ALT contig that beats the primary one. Returns the primary alignment, which
 * under primary_is_5prime may be another. */
HOST_DEVICE uint32_t mark_supplementary(const Evidence *evidence, const ReadSlots *slots, uint32_t primary,
                                        Choice *choices) {
    Stretch taken[MAX_SUPPLEMENTARY + 1] = {slot_stretch(evidence, primary)};
    uint32_t first = primary, on_alt = primary;
    for (int count = 1; count <= MAX_SUPPLEMENTARY; count++) {
        uint32_t part = best_alone(evidence, slots, taken, count);
        if (part == NO_SLOT)
            break;
        choices[part] = as_supplementary(evidence, slots, part);
        taken[count] = slot_stretch(evidence, part);
        if (evidence->context->settings.primary_is_5prime && taken[count].begin < slot_stretch(evidence, first).begin)
            first = part;
    }
    for (int i = 0; i < slots->count && !slot_is_on_alt(evidence, primary); i++) {
        uint32_t other = slot_at(slots, i);
        if (is_free(evidence, choices, other) && slot_is_on_alt(evidence, other) &&
            evidence->alignments[other].score > evidence->alignments[on_alt].score)
            on_alt = other;
    }
    if (on_alt != primary)
        choices[on_alt] = as_supplementary(evidence, slots, on_alt);
    choices[primary].kind = PLACEMENT_SUPPLEMENTARY;
    choices[first].kind = PLACEMENT_PRIMARY;
    return first;
}

HOST_DEVICE bool is_alternative(const Evidence *evidence, const Choice *choices, uint32_t other, uint32_t primary) {
    return is_free(evidence, choices, other) &&
           same_part(slot_stretch(evidence, other), slot_stretch(evidence, primary)) &&
           evidence->likelihoods[other].raw_score >= least_listed_score(evidence, primary);
}

HOST_DEVICE PlacementKind alternative_kind(const Settings *settings) {
    return settings->secondary_records ? PLACEMENT_SECONDARY : PLACEMENT_ALTERNATIVE;
}

/* Marks all of the near-equal hits, or none when the primary assembly has too many. Returns how many further hits go
 * with them. */
HOST_DEVICE uint32_t mark_alternatives(const Evidence *evidence, const ReadSlots *slots,
                                       const CandidateList *candidates, uint32_t primary, bool proper,
                                       Choice *choices) {
    const Settings *settings = &evidence->context->settings;
    if (primary == NO_SLOT || settings->report != REPORT_BEST || (settings->secondary_records && proper))
        return 0;
    int count = 0;
    uint32_t further = 0;
    Alignment hit;
    for (uint32_t number = 0; next_further_hit(evidence, slots, candidates, primary, &number, &hit); further++)
        count += !is_on_alt(evidence->context, &hit);
    for (int i = 0; i < slots->count; i++)
        count += is_alternative(evidence, choices, slot_at(slots, i), primary) &&
                 !slot_is_on_alt(evidence, slot_at(slots, i));
    if (count > settings->max_alternatives && !settings->secondary_records)
        return 0;
    for (int i = 0; i < slots->count; i++)
        if (is_alternative(evidence, choices, slot_at(slots, i), primary))
            choices[slot_at(slots, i)].kind = (uint8_t)alternative_kind(settings);
    return further;
}

/* The further hits of a report mode that lists them, the best first up to the cap. */
HOST_DEVICE void mark_secondary(const Evidence *evidence, const ReadSlots *slots, uint32_t primary, Choice *choices) {
    const Settings *settings = &evidence->context->settings;
    for (int hits = 1; hits < settings->max_hits; hits++) {
        uint32_t next = NO_SLOT;
        for (int i = 0; i < slots->count; i++) {
            uint32_t other = slot_at(slots, i);
            if (is_free(evidence, choices, other) &&
                (settings->report == REPORT_ALL_VALID || ties_with(evidence, other, primary)) &&
                (next == NO_SLOT || likelihood_with_mate(evidence, other) > likelihood_with_mate(evidence, next)))
                next = other;
        }
        if (next == NO_SLOT)
            return;
        choices[next].kind = PLACEMENT_SECONDARY;
    }
}

/* Marks the read's alignments with their kinds. Returns the primary one, or NO_SLOT when the read is to be unmapped. */
HOST_DEVICE uint32_t mark_placements(const Evidence *evidence, const ReadSlots *slots, uint32_t primary, int mapq,
                                     Choice *choices) {
    const Settings *settings = &evidence->context->settings;
    Choice none = {NOT_PLACED, 0}, chosen = {PLACEMENT_PRIMARY, (uint8_t)mapq};
    for (int i = 0; i < slots->count; i++)
        choices[slot_at(slots, i)] = none;
    if (primary == NO_SLOT || (settings->report == REPORT_UNIQUE && has_tie(evidence, slots, primary)))
        return NO_SLOT;
    choices[primary] = chosen;
    if (settings->report == REPORT_BEST) {
        primary = mark_supplementary(evidence, slots, primary, choices);
    } else if (lists_hits(settings)) {
        mark_secondary(evidence, slots, primary, choices);
    }
    return primary;
}

HOST_DEVICE Placement placement_of(const Context *context, const Alignment *alignment, Choice choice,
                                   int suboptimal_score, PlacementList *placements) {
    int left = alignment->begin + trimmed_bases(context, alignment->read, alignment->reverse);
    int right = read_length(context, alignment->read) - alignment->end +
                trimmed_bases(context, alignment->read, !alignment->reverse);
    int inner = alignment->cigar ? alignment->cigar_length : 1, count = (left > 0) + inner + (right > 0);
    uint32_t first = claim(placements->operation_count, (uint32_t)count), *cigar = &placements->operations[first];
    if (left > 0)
        *cigar++ = cigar_operation(left, CIGAR_SOFT_CLIP);
    for (int i = 0; i < inner; i++)
        *cigar++ = alignment->cigar ? alignment->cigar[i] : cigar_operation(alignment->span, CIGAR_MATCH);
    if (right > 0)
        *cigar = cigar_operation(right, CIGAR_SOFT_CLIP);
    Placement placement = {alignment->contig,
                           (int32_t)(alignment->start - context->reference.contigs[alignment->contig].start),
                           placements->first_operation + first,
                           (uint16_t)count,
                           alignment->edits,
                           (int16_t)alignment_raw_score(context, alignment),
                           (int16_t)suboptimal_score,
                           choice.mapq,
                           choice.kind,
                           alignment->reverse,
                           (uint8_t)alignment_conversion(context, alignment)};
    return placement;
}

HOST_DEVICE void write_placements(const Evidence *evidence, uint32_t read, const ReadSlots *slots,
                                  const CandidateList *candidates, uint32_t primary, bool proper,
                                  PlacementList *placements) {
    const Context *context = evidence->context;
    uint32_t further = mark_alternatives(evidence, slots, candidates, primary, proper, placements->choices), count = 0;
    for (int i = 0; i < slots->count; i++)
        count += placements->choices[slot_at(slots, i)].kind != NOT_PLACED;
    uint32_t next = claim(placements->count, count + further), end = next + count;
    ReadResult result = {placements->first + next, (uint16_t)(count + further), proper, context->reads.tails[read],
                         (uint16_t)tail_length(context, read)};
    placements->reads[read] = result;
    for (int kind = PLACEMENT_PRIMARY; next < end; kind++) {
        for (int i = 0; i < slots->count && next < end; i++) {
            uint32_t slot = slot_at(slots, i);
            if (placements->choices[slot].kind == kind)
                placements->items[next++] = placement_of(
                    context, &evidence->alignments[slot], placements->choices[slot],
                    kind <= PLACEMENT_SUPPLEMENTARY ? best_rival_score(evidence, slots, slot) : 0, placements);
        }
    }
    Alignment hit;
    Choice listed = {(uint8_t)alternative_kind(&context->settings), 0};
    for (uint32_t number = 0;
         next < end + further && next_further_hit(evidence, slots, candidates, primary, &number, &hit);)
        placements->items[next++] = placement_of(context, &hit, listed, 0, placements);
}

/* Stage, for each single read or pair. It changes an alignment only to carry it across a long gap; the far side then
 * loses its likelihood, as it is no rival and no part of its own. */
HOST_DEVICE void report_fragment(const Context *context, const CandidateList *candidates, const ReadScores *scores,
                                 const Pairing *pairings, AlignmentList *alignments, Likelihood *likelihoods,
                                 PlacementList *placements, uint32_t fragment) {
    const Evidence evidence = {context, scores, alignments->items, likelihoods, pairings};
    uint32_t mates = reads_a_fragment(context), first = fragment * mates, primaries[2];
    ReadSlots slots[2] = {slots_of(context, alignments, first), slots_of(context, alignments, first + mates - 1)};
    choose_primaries(&evidence, first, slots, primaries);
    bool proper = are_proper_primaries(&evidence, primaries);
    LongGap gaps[2] = {{NO_SLOT, 0, 0, 0, 0}, {NO_SLOT, 0, 0, 0, 0}};
    int mapqs[2] = {0, 0};
    for (uint32_t mate = 0; mate < mates; mate++) {
        if (primaries[mate] == NO_SLOT)
            continue;
        gaps[mate] = find_long_gap(&evidence, &slots[mate], &alignments->items[primaries[mate]]);
        if (gaps[mate].other != NO_SLOT)
            likelihoods[gaps[mate].other] = no_likelihood();
        mapqs[mate] = mapping_quality(&evidence, &slots[mate], primaries[mate], pairs_mates(context),
                                      proper ? primaries[!mate] : NO_SLOT);
    }
    for (uint32_t mate = 0; mate < mates; mate++) {
        if (gaps[mate].other != NO_SLOT) {
            Alignment *primary = &alignments->items[primaries[mate]];
            cross_long_gap(context, primary, &alignments->items[gaps[mate].other], gaps[mate], placements);
            summarize_alignment(context, primary, &likelihoods[primaries[mate]]);
        }
        primaries[mate] = mark_placements(&evidence, &slots[mate], primaries[mate], mapqs[mate], placements->choices);
    }
    proper = are_proper_primaries(&evidence, primaries);
    for (uint32_t mate = 0; mate < mates; mate++)
        write_placements(&evidence, first + mate, &slots[mate], candidates, primaries[mate], proper, placements);
}
