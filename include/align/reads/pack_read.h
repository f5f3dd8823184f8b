/* Packs a read into bit planes on both strands, as the reference is packed. */
#pragma once
#include "align/reads/read_scores.h"

/* Past a read's end, all is ambiguous. */
HOST_DEVICE BaseWord first_bases(BaseWord word, int count) {
    BaseWord first = {word.low & low_bits(count), word.high & low_bits(count), word.ambiguous | ~low_bits(count)};
    return first;
}

HOST_DEVICE BaseWord pack_word(const uint64_t *bytes, int count) {
    BaseWord word = {0, 0, 0};
    for (int i = 0; i < 8 && i * 8 < count; i++) {
        word.low |= gather_plane(bytes[i], 0) << i * 8;
        word.high |= gather_plane(bytes[i], 1) << i * 8;
        word.ambiguous |= gather_plane(bytes[i], 2) << i * 8;
    }
    return first_bases(word, count);
}

/* The reverse complement of the 64 bases before `end`, or of as many as there are. */
HOST_DEVICE BaseWord reverse_word(const BaseWord *forward, int end) {
    BaseWord none = {0, 0, UINT64_MAX};
    if (end <= 0)
        return none;
    BaseWord word = end > 64 && end % 64 ? bases_from(forward, end - 64) : forward[(end - 1) / 64];
    BaseWord reversed = reverse_complement_of_first(word, min_int(end, 64));
    reversed.ambiguous |= ~low_bits(end);
    return reversed;
}

/* Makes the `length` bases of its forward strand all that later stages see of a read. */
HOST_DEVICE void finish_packing(const Context *context, ReadArrays *reads, ReadScores *scores, uint32_t read,
                                int length) {
    reads->lengths[read] = (uint16_t)length;
    const BaseWord *forward = strand_words(context, read, false);
    BaseWord *reverse = reads->packed + strand_offset(context, read, true);
    for (int i = 0; i < context->reads.strand_words; i++)
        reverse[i] = reverse_word(forward, length - i * 64);
    scores[read] = scores_before_seeding(context, read);
}

/* The cut is of what is left of the read so far. */
HOST_DEVICE void cut_read(const Context *context, ReadArrays *reads, ReadScores *scores, uint32_t read, ReadCut cut) {
    if (cut.head == 0 && cut.end >= read_length(context, read))
        return;
    BaseWord *forward = reads->packed + strand_offset(context, read, false);
    for (int i = 0, left = cut.end - cut.head; i < context->reads.strand_words; i++, left -= 64)
        forward[i] = first_bases(cut.head && left > 0 ? bases_from(forward, cut.head + i * 64) : forward[i], left);
    ReadEntry *entry = &reads->entries[read];
    entry->offset += cut.head;
    entry->length = (uint16_t)(entry->length - cut.head);
    entry->head = (uint8_t)(entry->head + cut.head);
    reads->poly_a[read] = cut.poly_a;
    reads->tails[read] = cut.tail;
    finish_packing(context, reads, scores, read, cut.end - cut.head);
}

HOST_DEVICE ReadCut cut_of(const Context *context, uint32_t read) {
    uint8_t head = context->reads.entries[read].head;
    ReadCut cut = {(uint16_t)(head + read_length(context, read)), head, context->reads.tails[read],
                   context->reads.poly_a[read]};
    return cut;
}

/* Stage, for each read. */
HOST_DEVICE void pack_read(const Context *context, ReadArrays *reads, ReadScores *scores, uint32_t read) {
    const uint64_t *bytes = (const uint64_t *)(const void *)read_bytes(context, read);
    BaseWord *forward = reads->packed + strand_offset(context, read, false);
    int length = reads->entries[read].length;
    for (int i = 0; i < context->reads.strand_words; i++)
        forward[i] = pack_word(bytes + (ptrdiff_t)i * 8, length - i * 64);
    finish_packing(context, reads, scores, read, length);
    reads->tails[read] = TAIL_NONE;
    reads->poly_a[read].bases[0] = reads->poly_a[read].bases[1] = 0;
    reads->conversions[read] = (uint8_t)conversion_on_strand(
        CONVERSION_C_TO_T, reads->entries[read].second_mate != swaps_conversions(&context->settings));
}
