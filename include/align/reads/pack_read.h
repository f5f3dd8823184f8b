/* Packs a read into bit planes on both strands, as the reference is packed. */
#pragma once
#include "align/reads/strand.h"

HOST_DEVICE BaseWord pack_word(const uint64_t *bytes, int count) {
    BaseWord word = {0, 0, 0};
    for (int i = 0; i < 8 && i * 8 < count; i++) {
        word.low |= gather_plane(bytes[i], 0) << i * 8;
        word.high |= gather_plane(bytes[i], 1) << i * 8;
        word.ambiguous |= gather_plane(bytes[i], 2) << i * 8;
    }
    word.low &= low_bits(count);
    word.high &= low_bits(count);
    word.ambiguous |= ~low_bits(count);
    return word;
}

/* The reverse complement of the 64 bases before `end`, or of as many as there are. */
HOST_DEVICE BaseWord reverse_word(const BaseWord *forward, int end) {
    BaseWord none = {0, 0, UINT64_MAX};
    if (end <= 0)
        return none;
    BaseWord word = end > 64 && end % 64 ? bases_from(forward, end - 64) : forward[(end - 1) / 64];
    int missing = max_int(0, 64 - end);
    BaseWord reversed = {~reverse_bits(word.low) >> missing, ~reverse_bits(word.high) >> missing,
                         reverse_bits(word.ambiguous) >> missing | ~low_bits(end)};
    return reversed;
}

HOST_DEVICE ReadScores scores_before_seeding(const Context *context, uint32_t read) {
    ReadScores scores = {0, NO_SCORE, 2 * NO_SCORE, perfect_score(context, read), {NO_LIKELIHOOD, NO_LIKELIHOOD}};
    return scores;
}

/* Makes the read's first `length` bases all that later stages see of it. */
HOST_DEVICE void pack_bases(const Context *context, ReadList *reads, ReadScores *scores, uint32_t read, int length) {
    reads->lengths[read] = (uint16_t)length;
    const uint64_t *bytes = (const uint64_t *)(const void *)read_bytes(context, read);
    BaseWord *forward = strand_words(context, read, false), *reverse = strand_words(context, read, true);
    for (int i = 0; i < reads->strand_words; i++)
        forward[i] = pack_word(bytes + (ptrdiff_t)i * 8, length - i * 64);
    for (int i = 0; i < reads->strand_words; i++)
        reverse[i] = reverse_word(forward, length - i * 64);
    scores[read] = scores_before_seeding(context, read);
}

/* Leaves out what follows the first `length` bases, if anything does. */
HOST_DEVICE void cut_read(const Context *context, ReadList *reads, ReadScores *scores, uint32_t read, int length,
                          TailKind kind) {
    if (length >= read_length(context, read))
        return;
    reads->tails[read] = (uint8_t)kind;
    pack_bases(context, reads, scores, read, length);
}

/* Stage, for each read. `reads` is the context's. */
HOST_DEVICE void pack_read(const Context *context, ReadList *reads, ReadScores *scores, uint32_t read) {
    pack_bases(context, reads, scores, read, reads->entries[read].length);
    reads->tails[read] = TAIL_NONE;
    reads->conversions[read] = (uint8_t)conversion_on_strand(
        CONVERSION_C_TO_T, reads->entries[read].second_mate != (context->settings.bisulfite == BISULFITE_PBAT));
}
