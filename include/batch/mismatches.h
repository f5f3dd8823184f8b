/* A read's letters in the reference's form, so that their mismatches are found 64 bases at a time. */
#pragma once
#include "device/team.h"
#include "index/conversion.h"
#include "index/reference_text.h"
#include "support/limits.h"

enum { LETTERS_A_WORD = 64 }; /* in a BaseWord */

/* Packs every `step`th group of eight letters, from group `first` on. The letters of A, C, G and T have the base's high
 * bit in their bit 2, and its low bit in bit 1 xor bit 2. */
HOST_DEVICE BaseWord pack_groups(const char *letters, int count, int first, int step) {
    BaseWord word = ZEROED;
    for (int i = 8 * first; i < min_int(count, LETTERS_A_WORD); i += 8 * step) {
        uint64_t eight = load_eight_bytes(letters + i), high = eight >> 2 & EVERY_BYTE,
                 low = (eight >> 1 & EVERY_BYTE) ^ high;
        word.low |= gather_plane(low, 0) << i;
        word.high |= gather_plane(high, 0) << i;
        word.ambiguous |= gather_plane((eight ^ spell_bases(low, high)) + 0x7f * EVERY_BYTE, 7) << i;
    }
    return word;
}

/* These three pack the first 64 letters at most. Bits past `count` mean nothing, and up to 63 bytes more are read. */
HOST_DEVICE BaseWord pack_plainly(const char *letters, int count) {
    return pack_groups(letters, count, 0, 1);
}

HOST_DEVICE BaseWord pack_in_team(const char *letters, int count) {
    BaseWord word = pack_groups(letters, count, team_member(), TEAM_SIZE);
    for (int bit = 1; bit < TEAM_SIZE; bit *= 2) {
        word.low |= team_swap(word.low, bit);
        word.high |= team_swap(word.high, bit);
        word.ambiguous |= team_swap(word.ambiguous, bit);
    }
    return word;
}

#ifdef __cplusplus
extern "C" {
#endif
BaseWord pack_on_host(const char *letters, int count);
#ifdef __cplusplus
}
#endif
