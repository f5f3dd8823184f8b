/* Where a read's letters differ from the reference. */
#pragma once
#include "index/conversion.h"
#include "index/reference_text.h"
#include "support/limits.h"

enum { LETTERS_A_WORD = 64 }; /* in a BaseWord */

/* The letters of A, C, G and T have the base's high bit in their bit 2, and its low bit in bit 1 xor bit 2. */
HOST_DEVICE BaseWord pack_plainly(const char *letters, int count) {
    BaseWord word = ZEROED;
    for (int i = 0; i < min_int(count, LETTERS_A_WORD); i += 8) {
        uint64_t eight = load_eight_bytes(letters + i), high = eight >> 2 & EVERY_BYTE,
                 low = (eight >> 1 & EVERY_BYTE) ^ high;
        word.low |= gather_plane(low, 0) << i;
        word.high |= gather_plane(high, 0) << i;
        word.ambiguous |= gather_plane((eight ^ spell_bases(low, high)) + 0x7f * EVERY_BYTE, 7) << i;
    }
    return word;
}

#ifdef __cplusplus
extern "C"
#endif
    BaseWord pack_on_host(const char *letters, int count);

/* The first 64 at most. Bits past `count` mean nothing, and up to 63 bytes past the letters are read. */
HOST_DEVICE BaseWord pack_letters(const char *letters, int count) {
    return ON_HOST_OR(pack_on_host(letters, count), pack_plainly(letters, count));
}

typedef struct {
    int count;
    uint16_t offsets[MAX_READ_LENGTH + 2]; /* among the letters, ascending */
} Mismatches;

/* Holds `count` letters against as many bases from `position` on or, with `reverse`, against their reverse complement.
 * An ambiguous letter on either side is a mismatch. Reads up to 63 bytes past the letters. */
void find_mismatches(const BaseWord *words, int64_t position, bool reverse, const char *letters, int count,
                     Mismatches *found);
