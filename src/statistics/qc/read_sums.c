#include "read_sums.h"

#include <string.h>

#include "support/avx2.h"

const char GC_CODES[16] = {[2] = 1, [4] = 1};

/* The compiler's own vectors, which every CPU has at this width. */
enum { LANES = 16 };
typedef uint8_t Bytes __attribute__((vector_size(LANES)));
typedef int8_t SignedBytes __attribute__((vector_size(LANES)));

static inline Bytes load_bytes(const uint8_t *bytes) {
    Bytes vector;
    memcpy(&vector, bytes, sizeof vector);
    return vector;
}

/* The fewer than LANES bytes that end at `end`, in the last lanes, after zeros. LANES bytes must lie before `end`. */
static inline Bytes load_last(const uint8_t *end, int count, uint8_t offset) {
    const Bytes following = {15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0};
    return (load_bytes(end - LANES) - offset) & (Bytes)(following < (uint8_t)count);
}

/* No lane may exceed 127. */
static inline uint32_t sum_lanes(Bytes lanes) {
    const uint64_t even = UINT64_C(0x00ff00ff00ff00ff);
    uint64_t halves[2];
    memcpy(halves, &lanes, sizeof halves);
    uint64_t bytes = halves[0] + halves[1];
    return (uint32_t)(((bytes & even) + (bytes >> 8 & even)) * UINT64_C(0x0001000100010001) >> 48);
}

/* How many of each byte's bases are G or C. A zero has none. */
typedef Bytes GcCounter(Bytes bytes);

static inline Bytes gc_of_letters(Bytes letters) {
    return -(Bytes)((letters | ('C' ^ 'G')) == 'G');
}

/* SEQ's four-bit codes. */
static inline Bytes gc_of_codes(Bytes codes) {
    enum { C = 2, G = 4 };
    Bytes high = codes & 0xf0, low = codes & 0x0f;
    return -(Bytes)((high == C << 4) | (high == G << 4)) - (Bytes)((low == C) | (low == G));
}

static inline __attribute__((always_inline)) uint32_t count_gc(GcCounter *counter, const uint8_t *bytes,
                                                               uint32_t size) {
    enum { BYTES_A_SUM = 32 * LANES };
    Bytes lanes = {0};
    uint32_t count = 0, at = 0;
    if (size < LANES) {
        memcpy(&lanes, bytes, size);
        return sum_lanes(counter(lanes));
    }
    for (; at + LANES <= size; at += LANES) {
        if (at % BYTES_A_SUM == BYTES_A_SUM - LANES) {
            count += sum_lanes(lanes);
            lanes = (Bytes){0};
        }
        lanes += counter(load_bytes(bytes + at));
    }
    return count + sum_lanes(lanes + counter(load_last(bytes + size, (int)(size - at), 0)));
}

static inline void add_vector(Bytes qualities, uint16_t *sums, Bytes *q20, Bytes *q30) {
    *q20 -= (Bytes)((SignedBytes)qualities > 19);
    *q30 -= (Bytes)((SignedBytes)qualities > 29);
    uint8_t values[LANES];
    memcpy(values, &qualities, sizeof values);
    for (int i = 0; i < LANES; i++) /* the compiler widens these better than it does a vector */
        sums[i] = (uint16_t)(sums[i] + values[i]);
}

static GoodBases sum_qualities_plainly(const uint8_t *values, int count, uint8_t offset, uint16_t *sums) {
    if (count < LANES) {
        GoodBases good = {0};
        for (int at = 0; at < count; at++) {
            count_if_good(&good, values[at] - offset);
            sums[at] = (uint16_t)(sums[at] + values[at] - offset);
        }
        return good;
    }
    /* The last go first, as a load just after an overlapping store would stall. */
    Bytes q20 = {0}, q30 = {0};
    add_vector(load_last(values + count, count % LANES, offset), sums + count - LANES, &q20, &q30);
    for (int at = 0; at + LANES <= count; at += LANES)
        add_vector(load_bytes(values + at) - offset, sums + at, &q20, &q30);
    return (GoodBases){sum_lanes(q20), sum_lanes(q30)};
}

#ifdef __x86_64__
/* Ones in the last `count` bytes. */
AVX2_CODE static inline __m256i last_bytes(uint32_t count) {
    static const uint64_t masks[8] = {0, 0, 0, 0, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    return load_vector((const char *)masks + count);
}

AVX2_CODE static inline __m256i sum_gc_codes(__m256i codes) {
    const __m256i nibbles = _mm256_set1_epi8(15);
    __m256i low = look_up_nibbles(GC_CODES, codes & nibbles),
            high = look_up_nibbles(GC_CODES, _mm256_srli_epi16(codes, 4) & nibbles);
    return _mm256_sad_epu8(low + high, _mm256_setzero_si256());
}

AVX2_CODE static uint32_t count_gc_codes_with_avx2(const uint8_t *codes, uint32_t size) {
    if (size < AVX2_BYTES)
        return count_gc(gc_of_codes, codes, size);
    __m256i sums = sum_gc_codes(load_vector(codes + size - AVX2_BYTES) & last_bytes(size % AVX2_BYTES));
    for (uint32_t at = 0; at + AVX2_BYTES <= size; at += AVX2_BYTES)
        sums += sum_gc_codes(load_vector(codes + at));
    return (uint32_t)(sums[0] + sums[1] + sums[2] + sums[3]);
}

AVX2_CODE static inline void add_wide_vector(__m256i qualities, uint16_t *sums, GoodBases *good) {
    good->q20 += (uint32_t)__builtin_popcount(top_bits(_mm256_cmpgt_epi8(qualities, _mm256_set1_epi8(19))));
    good->q30 += (uint32_t)__builtin_popcount(top_bits(_mm256_cmpgt_epi8(qualities, _mm256_set1_epi8(29))));
    __m256i low = _mm256_cvtepu8_epi16(_mm256_castsi256_si128(qualities));
    __m256i high = _mm256_cvtepu8_epi16(_mm256_extracti128_si256(qualities, 1));
    store_vector(sums, _mm256_add_epi16(load_vector(sums), low));
    store_vector(sums + LANES, _mm256_add_epi16(load_vector(sums + LANES), high));
}

AVX2_CODE static GoodBases sum_qualities_with_avx2(const uint8_t *values, int count, uint8_t offset, uint16_t *sums) {
    if (count < AVX2_BYTES)
        return sum_qualities_plainly(values, count, offset, sums);
    const __m256i offsets = _mm256_set1_epi8((char)offset);
    GoodBases good = {0};
    __m256i last = _mm256_sub_epi8(load_vector(values + count - AVX2_BYTES), offsets);
    add_wide_vector(last & last_bytes((uint32_t)count % AVX2_BYTES), sums + count - AVX2_BYTES, &good);
    for (int at = 0; at + AVX2_BYTES <= count; at += AVX2_BYTES)
        add_wide_vector(_mm256_sub_epi8(load_vector(values + at), offsets), sums + at, &good);
    return good;
}
#endif

uint32_t count_gc_letters(const uint8_t *letters, uint32_t size) {
    return count_gc(gc_of_letters, letters, size);
}

uint32_t count_gc_codes(const uint8_t *codes, uint32_t size) {
    return AVX2_OR(count_gc_codes_with_avx2(codes, size), count_gc(gc_of_codes, codes, size));
}

GoodBases sum_qualities(const uint8_t *values, int count, uint8_t offset, uint16_t *sums) {
    return AVX2_OR(sum_qualities_with_avx2, sum_qualities_plainly)(values, count, offset, sums);
}
