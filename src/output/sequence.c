#include "sequence.h"

#include "put.h"
#include "support/avx2.h"

enum { LETTER_BITS = 31 };

/* Both go by a letter's low five bits. */
static const char COMPLEMENTS[LETTER_BITS + 1] = "NTVGHNNCDNNMNKNNNNYSAABWNRN";
static const char BAM_CODES[LETTER_BITS + 1] = {15, 1,  14, 2,  13, 15, 15, 4,  11, 15, 15, 12, 15, 3,
                                                15, 15, 15, 15, 5,  6,  8,  15, 7,  9,  15, 10, 15};

#ifdef __x86_64__
_Static_assert((int)AVX2_BYTES <= (int)PUT_SLACK, "a vector overhangs");

AVX2_CODE static inline __m256i translate(const char table[LETTER_BITS + 1], __m256i letters) {
    return _mm256_blendv_epi8(look_up_nibbles(table, letters), look_up_nibbles(table + 16, letters),
                              _mm256_slli_epi16(letters, 3));
}

AVX2_CODE static inline __m256i load_reversed(const char *bytes) {
    __m256i backwards =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0));
    return _mm256_permute4x64_epi64(_mm256_shuffle_epi8(load_vector(bytes), backwards), 0x4e);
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

char *put_reverse_complement(char *out, const char *letters, int count) {
    for (int i = AVX2_OR(complement_vectors(out, letters, count), 0); i < count; i++)
        out[i] = COMPLEMENTS[letters[count - 1 - i] & LETTER_BITS];
    return out + count;
}

char *put_packed_letters(char *out, const char *letters, int count) {
    for (int i = AVX2_OR(pack_vectors(out, letters, count), 0); i + 1 < count; i += 2)
        out[i / 2] = (char)(BAM_CODES[letters[i] & LETTER_BITS] << 4 | BAM_CODES[letters[i + 1] & LETTER_BITS]);
    if (count % 2)
        out[count / 2] = (char)(BAM_CODES[letters[count - 1] & LETTER_BITS] << 4);
    return out + (count + 1) / 2;
}

char *put_qualities(char *out, const char *qualities, int count, bool reverse, char offset) {
    for (int i = AVX2_OR(copy_quality_vectors(out, qualities, count, reverse, offset), 0); i < count; i++)
        out[i] = (char)(qualities[reverse ? count - 1 - i : i] - offset);
    return out + count;
}
