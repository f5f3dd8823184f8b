/* BAM's SEQ in the reference's form, so that the two are compared 64 bases at a time. */
#pragma once
#include "batch/bam_record.h"
#include "index/reference.h"

/* Of SEQ's code, which is 1, 2, 4 or 8 for A, C, G and T. Any other letter gives BASE_N. */
HOST_DEVICE int base_of_code(int code) {
    const uint64_t bases = UINT64_C(0x4444444344424104); /* a digit for each code */
    return (int)(bases >> 4 * code & 15);
}

/* Up to 64 bases. */
HOST_DEVICE BaseWord pack_codes(const uint8_t *codes, int count) {
    BaseWord word = ZEROED;
    for (int i = 0; i < count; i++) {
        uint64_t base = (uint64_t)base_of_code(bam_seqi(codes, i));
        word.low |= (base & 1) << i;
        word.high |= (base >> 1 & 1) << i;
        word.ambiguous |= (base >> 2) << i;
    }
    return word;
}

#if defined(__x86_64__) && !defined(__CUDACC__)
#include "support/avx2.h"

AVX2_CODE static inline uint64_t plane_of_bytes(__m256i first, __m256i second, int bit) {
    return top_bits(_mm256_slli_epi16(first, 7 - bit)) | (uint64_t)top_bits(_mm256_slli_epi16(second, 7 - bit)) << 32;
}

/* base_of_code for 32 codes. */
AVX2_CODE static inline __m256i bases_of_codes(const uint8_t *codes) {
    static const char BASES[16] = {BASE_N, BASE_A, BASE_C, BASE_N, BASE_G, BASE_N, BASE_N, BASE_N,
                                   BASE_T, BASE_N, BASE_N, BASE_N, BASE_N, BASE_N, BASE_N, BASE_N};
    __m256i pairs = _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)codes));
    return look_up_nibbles(BASES, (_mm256_srli_epi16(pairs, 4) | _mm256_slli_epi16(pairs, 8)) & _mm256_set1_epi8(15));
}

/* pack_codes for exactly 64, whatever the bytes past SEQ hold. */
AVX2_CODE static inline BaseWord pack_code_vector(const uint8_t *codes) {
    __m256i first = bases_of_codes(codes), second = bases_of_codes(codes + AVX2_BYTES / 2);
    return (BaseWord){plane_of_bytes(first, second, 0), plane_of_bytes(first, second, 1),
                      plane_of_bytes(first, second, 2)};
}
#endif
