#include "batch/mate_score.h"

#include "support/avx2.h"

#ifdef __x86_64__
/* Returns how many qualities it has added. The last vector overlaps the one before, whose part of it is masked. */
AVX2_CODE static uint32_t add_vectors(const uint8_t *qualities, uint32_t length, int offset, uint32_t *score) {
    static const uint64_t masks[8] = {0, 0, 0, 0, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    if (length < AVX2_BYTES)
        return 0;
    const __m256i zero = _mm256_setzero_si256(), poor = _mm256_set1_epi8(MIN_GOOD_QUALITY - 1);
    const __m256i offsets = _mm256_set1_epi8((char)offset);
    __m256i last = _mm256_sub_epi8(load_vector(qualities + length - AVX2_BYTES), offsets) &
                   load_vector((const char *)masks + length % AVX2_BYTES);
    __m256i sums = _mm256_sad_epu8(last & _mm256_cmpgt_epi8(last, poor), zero);
    for (uint32_t at = 0; at + AVX2_BYTES <= length; at += AVX2_BYTES) {
        __m256i some = _mm256_sub_epi8(load_vector(qualities + at), offsets);
        sums += _mm256_sad_epu8(some & _mm256_cmpgt_epi8(some, poor), zero);
    }
    *score = (uint32_t)(sums[0] + sums[1] + sums[2] + sums[3]);
    return length;
}
#endif

uint32_t sum_qualities_in_vectors(const uint8_t *qualities, uint32_t length, int offset, uint32_t *score) {
    (void)qualities, (void)length, (void)offset, (void)score;
    return AVX2_OR(add_vectors(qualities, length, offset, score), 0);
}
