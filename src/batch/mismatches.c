#include "batch/mismatches.h"

#include "support/avx2.h"

typedef BaseWord Packer(const char *letters, int count);

static inline __attribute__((always_inline)) void compare(Packer *pack, const BaseWord *words, int64_t position,
                                                          bool reverse, const char *letters, int count,
                                                          Mismatches *found) {
    const uint64_t last_bit = UINT64_C(1) << (LETTERS_A_WORD - 1);
    uint16_t *next = found->offsets;
    for (int done = 0; done < count; done += LETTERS_A_WORD) {
        BaseWord read = pack(letters + done, count - done);
        BaseWord bases = bases_from(words, reverse ? position + count - done - LETTERS_A_WORD : position + done);
        if (reverse)
            bases = reverse_complement(bases);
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
    for (int at = 0; at < LETTERS_A_WORD; at += AVX2_BYTES) {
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

BaseWord pack_on_host(const char *letters, int count) {
    return AVX2_OR(pack_with_avx2(letters, count), pack_plainly(letters, count));
}

void find_mismatches(const BaseWord *words, int64_t position, bool reverse, const char *letters, int count,
                     Mismatches *found) {
    AVX2_OR(compare_with_avx2(words, position, reverse, letters, count, found),
            compare(pack_plainly, words, position, reverse, letters, count, found));
}
