#include "batch/mismatches.h"

#include "index/conversion.h"
#include "support/avx2.h"

enum { PLANE_BASES = 64 }; /* in a BaseWord */

/* The letters of A, C, G and T have the base's high bit in their bit 2, and its low bit in bit 1 xor bit 2. */
static BaseWord pack_plainly(const char *letters, int count) {
    BaseWord word = {0};
    for (int i = 0; i < min_int(count, PLANE_BASES); i++) {
        uint64_t letter = (uint8_t)letters[i], low = (letter >> 1 ^ letter >> 2) & 1, high = letter >> 2 & 1;
        word.low |= low << i;
        word.high |= high << i;
        word.ambiguous |= (uint64_t)(letters[i] != "ACGT"[2 * high + low]) << i;
    }
    return word;
}

typedef BaseWord Packer(const char *letters, int count);

static inline __attribute__((always_inline)) void compare(Packer *pack, const BaseWord *words, int64_t position,
                                                          bool reverse, const char *letters, int count,
                                                          Mismatches *found) {
    const uint64_t last_bit = UINT64_C(1) << (PLANE_BASES - 1);
    uint16_t *next = found->offsets;
    for (int done = 0; done < count; done += PLANE_BASES) {
        BaseWord read = pack(letters + done, count - done);
        BaseWord bases = bases_from(words, reverse ? position + count - done - PLANE_BASES : position + done);
        if (reverse)
            bases = (BaseWord){~reverse_bits(bases.low), ~reverse_bits(bases.high), reverse_bits(bases.ambiguous)};
        uint64_t differs = differing_bases(read, bases) & low_bits(count - done);
        /* Two are listed whether they exist or not: no branch could predict it. */
        uint16_t *end = next + popcount64(differs);
        do {
            for (int i = 0; i < 2; i++, differs &= differs - 1)
                *next++ = (uint16_t)(done + lowest_bit(differs | last_bit));
        } while (differs);
        next = end;
    }
    found->count = (int)(next - found->offsets);
}

#ifdef __x86_64__
AVX2_CODE static inline BaseWord pack_with_avx2(const char *letters, int count) {
    (void)count;
    static const char by_low_bits[16] = {['A' & 15] = 'A', ['C' & 15] = 'C', ['G' & 15] = 'G', ['T' & 15] = 'T'};
    uint64_t ones = 0, twos = 0, known = 0;
#pragma GCC unroll 2
    for (int at = 0; at < PLANE_BASES; at += AVX2_BYTES) {
        __m256i some = load_vector(letters + at);
        ones |= (uint64_t)top_bits(_mm256_slli_epi16(some, 6)) << at;
        twos |= (uint64_t)top_bits(_mm256_slli_epi16(some, 5)) << at;
        known |= (uint64_t)top_bits(_mm256_cmpeq_epi8(look_up_nibbles(by_low_bits, some), some)) << at;
    }
    return (BaseWord){ones ^ twos, twos, ~known};
}

AVX2_CODE static void compare_with_avx2(const BaseWord *words, int64_t position, bool reverse, const char *letters,
                                        int count, Mismatches *found) {
    compare(pack_with_avx2, words, position, reverse, letters, count, found);
}
#endif

void find_mismatches(const BaseWord *words, int64_t position, bool reverse, const char *letters, int count,
                     Mismatches *found) {
    AVX2_OR(compare_with_avx2(words, position, reverse, letters, count, found),
            compare(pack_plainly, words, position, reverse, letters, count, found));
}
