#include "batch/mismatches.h"

#include "support/avx2.h"

#ifdef __x86_64__
AVX2_CODE static BaseWord pack_with_avx2(const char *letters) {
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
#endif

BaseWord pack_on_host(const char *letters, int count) {
    return AVX2_OR(pack_with_avx2(letters), pack_plainly(letters, count));
}
