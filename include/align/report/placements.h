/* Writing the chosen alignments out as placements, with the near-equal hits beside them. */
#pragma once
#include "align/report/choices.h"

HOST_DEVICE PlacementKind alternative_kind(const Settings *settings) {
    return settings->secondary_records ? PLACEMENT_SECONDARY : PLACEMENT_ALTERNATIVE;
}

HOST_DEVICE bool is_alternative(const Evidence *evidence, const Choice *choices, uint32_t other, uint32_t primary) {
    return is_free(evidence, choices, other) &&
           same_part(slot_interval(evidence, other), slot_interval(evidence, primary)) &&
           evidence->likelihoods[other].raw_score >= least_listed_score(evidence, primary);
}

/* Marks all of the near-equal hits, or none when the primary assembly has too many. Returns how many further hits go
 * with them. */
HOST_DEVICE uint32_t mark_alternatives(const Evidence *evidence, const ReadSlots *slots,
                                       const CandidateList *candidates, uint32_t primary, bool proper,
                                       Choice *choices) {
    const Settings *settings = &evidence->context->settings;
    if (primary == NO_SLOT || !lists_parts(settings) || (settings->secondary_records && proper))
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
                           (int16_t)reported_score(context, alignment),
                           (int16_t)suboptimal_score,
                           choice.mapq,
                           choice.kind,
                           alignment->reverse,
                           (uint8_t)alignment_conversion(context, alignment)};
    return placement;
}

/* Two mates' further places then stand in the same order. */
HOST_DEVICE void sort_by_position(Placement *items, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        Placement own = items[i];
        uint32_t at = i;
        for (; at > 0 && (items[at - 1].contig != own.contig ? items[at - 1].contig > own.contig
                                                             : items[at - 1].position > own.position);
             at--)
            items[at] = items[at - 1];
        items[at] = own;
    }
}

/* Stage, for each read. */
HOST_DEVICE void write_placements(const Context *context, const CandidateList *candidates,
                                  const AlignmentList *alignments, const Likelihood *likelihoods, ChoiceList *choices,
                                  PlacementList *placements, uint32_t read) {
    const Evidence lists = {context, NULL, alignments->items, likelihoods, NULL}, *evidence = &lists;
    const ReadSlots own = slots_of(context, alignments, read), *slots = &own;
    uint32_t primary = choices->primaries[read];
    bool proper = is_in_proper_pair(evidence, choices->primaries, read);
    uint32_t further = mark_alternatives(evidence, slots, candidates, primary, proper, choices->items), count = 0;
    for (int i = 0; i < slots->count; i++)
        count += choices->items[slot_at(slots, i)].kind != NOT_PLACED;
    uint32_t next = claim(placements->count, count + further), end = next + count;
    ReadResult result = {placements->first + next, (uint16_t)(count + further), proper, context->reads.tails[read],
                         (uint16_t)tail_length(context, read)};
    placements->reads[read] = result;
    for (int kind = PLACEMENT_PRIMARY; next < end; kind++) {
        for (int i = 0; i < slots->count && next < end; i++) {
            uint32_t slot = slot_at(slots, i);
            if (choices->items[slot].kind == kind)
                placements->items[next++] = placement_of(
                    context, &evidence->alignments[slot], choices->items[slot],
                    kind <= PLACEMENT_SUPPLEMENTARY ? best_rival_score(evidence, slots, slot) : 0, placements);
        }
    }
    if (lists_places(&context->settings) && count > 2)
        sort_by_position(&placements->items[end - count + 1], count - 1);
    Alignment hit;
    Choice listed = {(uint8_t)alternative_kind(&context->settings), 0};
    for (uint32_t number = 0;
         next < end + further && next_further_hit(evidence, slots, candidates, primary, &number, &hit);)
        placements->items[next++] = placement_of(context, &hit, listed, 0, placements);
}
