#include "batch/bam_record.h"

#include "support/avx2.h"

static const char LETTERS[] = "=ACMGRSVTWYHKDBN", COMPLEMENTS[] = "=TGKCYSBAWRDMHVN";

#ifdef __x86_64__
/* Returns how many bases it has decoded, which is even. The last vector overlaps the one before. */
AVX2_CODE static size_t decode_vectors(const uint8_t *codes, size_t length, bool reverse, char *letters) {
    static const char BACKWARDS[16] = {15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0};
    const __m256i backwards = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)BACKWARDS));
    size_t end = length < AVX2_BYTES ? 0 : length - length % 2;
    for (size_t next = 0; next < end; next += AVX2_BYTES) {
        size_t at = next + AVX2_BYTES < end ? next : end - AVX2_BYTES;
        __m256i pairs = _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)(codes + at / 2)));
        __m256i apart = (_mm256_srli_epi16(pairs, 4) | _mm256_slli_epi16(pairs, 8)) & _mm256_set1_epi8(15);
        if (reverse) {
            __m256i halves = _mm256_shuffle_epi8(look_up_nibbles(COMPLEMENTS, apart), backwards);
            store_vector(letters + length - AVX2_BYTES - at, _mm256_permute2x128_si256(halves, halves, 1));
        } else {
            store_vector(letters + at, look_up_nibbles(LETTERS, apart));
        }
    }
    return end;
}
#endif

void decode_bases(const uint8_t *codes, size_t length, bool reverse, char *letters) {
    const char *alphabet = reverse ? COMPLEMENTS : LETTERS;
    for (size_t at = AVX2_OR(decode_vectors(codes, length, reverse, letters), 0); at < length; at++)
        letters[reverse ? length - 1 - at : at] = alphabet[bam_seqi(codes, at)];
}
