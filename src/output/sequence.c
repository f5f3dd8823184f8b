/* The SIMD forms of format/sequence.h's loops. */
#include "output/format/sequence.h"

#include "batch/reads.h"
#include "support/avx2.h"

#ifdef __x86_64__
_Static_assert((int)AVX2_BYTES <= (int)WRITER_SLACK, "a vector overhangs");

AVX2_CODE static inline __m256i translate(const char table[LETTER_BITS + 1], __m256i letters) {
    return _mm256_blendv_epi8(look_up_nibbles(table, letters), look_up_nibbles(table + 16, letters),
                              _mm256_slli_epi16(letters, 3));
}

AVX2_CODE static inline __m256i load_reversed(const char *bytes) {
    return reverse_bytes(load_vector(bytes));
}

/* These three return how many bytes of the input they have converted. The last of the reversing steps overlaps the
 * one before, so that nothing before the input is read. */
AVX2_CODE static int complement_vectors(char *out, const char *letters, int count) {
    int last = count - AVX2_BYTES;
    if (last < 0)
        return 0;
    for (int at = 0; at < last; at += AVX2_BYTES)
        store_vector(out + at, translate(COMPLEMENTS, load_reversed(letters + last - at)));
    store_vector(out + last, translate(COMPLEMENTS, load_reversed(letters)));
    return count;
}

AVX2_CODE static int copy_quality_vectors(char *out, const char *qualities, int count, bool reverse, char offset) {
    __m256i offsets = _mm256_set1_epi8(offset);
    int last = count - AVX2_BYTES;
    if (last < 0)
        return 0;
    if (reverse) {
        for (int at = 0; at < last; at += AVX2_BYTES)
            store_vector(out + at, _mm256_sub_epi8(load_reversed(qualities + last - at), offsets));
        store_vector(out + last, _mm256_sub_epi8(load_reversed(qualities), offsets));
    } else {
        for (int at = 0; at < count; at += AVX2_BYTES)
            store_vector(out + at, _mm256_sub_epi8(load_vector(qualities + at), offsets));
    }
    return count;
}

AVX2_CODE static int pack_vectors(char *out, const char *letters, int count) {
    const __m256i weights = _mm256_set1_epi16(16 | 1 << 8);
    for (int at = 0; at < count; at += 2 * AVX2_BYTES) {
        __m256i first = _mm256_maddubs_epi16(translate(BAM_CODES, load_vector(letters + at)), weights);
        __m256i second = _mm256_maddubs_epi16(translate(BAM_CODES, load_vector(letters + at + AVX2_BYTES)), weights);
        store_vector(out + at / 2, _mm256_permute4x64_epi64(_mm256_packus_epi16(first, second), 0xd8));
    }
    return count;
}
#endif

int turn_letters_in_vectors(char *to, const char *letters, int count) {
    (void)to, (void)letters, (void)count;
    return AVX2_OR(complement_vectors(to, letters, count), 0);
}

int pack_letters_in_vectors(char *to, const char *letters, int count, bool reverse) {
    (void)to;
    char turned[MAX_READ_LENGTH + READ_TEXT_SLACK];
    if (reverse && !turn_letters_in_vectors(turned, letters, count))
        return 0;
    int done = AVX2_OR(pack_vectors(to, reverse ? turned : letters, count), 0);
    return done - done % 2;
}

int copy_qualities_in_vectors(char *to, const char *qualities, int count, bool reverse, char offset) {
    (void)to, (void)qualities, (void)count, (void)reverse, (void)offset;
    return AVX2_OR(copy_quality_vectors(to, qualities, count, reverse, offset), 0);
}
