#include "code_lanes.h"

#include "support/avx2.h"
#include "support/portable.h"

enum { VECTOR_LANES = 8, VECTORS = CODE_LANES / VECTOR_LANES };

typedef uint32_t Words __attribute__((vector_size(VECTOR_LANES * sizeof(uint32_t)), aligned(4), may_alias));

#ifdef __x86_64__
#define LANE_CODE AVX2_CODE static inline __attribute__((always_inline))

enum {
    MAX_TOKEN_BITS = 48,
    MAX_SHORT_LANES = 3, /* so few are sooner finished one token at a time */
};

typedef int32_t Signed __attribute__((vector_size(sizeof(Words))));

/* Unlike C's shifts, these give 0 for a count of 32. */
LANE_CODE Words shift_left(Words words, Words counts) {
    return (Words)_mm256_sllv_epi32((__m256i)words, (__m256i)counts);
}

LANE_CODE Words least(Words one, Words other) {
    return (Words)_mm256_min_epu32((__m256i)one, (__m256i)other);
}

LANE_CODE bool any_has(Words words, uint32_t flags) {
    return !_mm256_testz_si256((__m256i)words, _mm256_set1_epi32((int)flags));
}

/* Only in the lanes whose `wanted` is all ones. */
LANE_CODE Words look_up(const uint32_t *table, Words indexes, Words wanted, Words otherwise) {
    return (Words)_mm256_mask_i32gather_epi32((__m256i)otherwise, (const int *)table, (__m256i)indexes, (__m256i)wanted,
                                              sizeof *table);
}

LANE_CODE Words look_up_long(const uint32_t *table, unsigned index_bits, Words entries, Words bits) {
    Words indexes = (entries >> 16) + (bits >> index_bits & ((1U << (MAX_CODE_BITS - index_bits)) - 1));
    return look_up(table, indexes, (Words)((entries & ENTRY_LONG_CODE) != 0), entries);
}

/* The eight bytes from the one that holds each lane's bit. */
LANE_CODE void load_input(const uint8_t *bytes, Words bit, Words *low, Words *high) {
    const __m256i at = (__m256i)(bit / 8), zero = {0};
    __m256 one = (__m256)_mm256_i64gather_epi64((const long long *)bytes, _mm256_unpacklo_epi32(at, zero), 1);
    __m256 other = (__m256)_mm256_i64gather_epi64((const long long *)bytes, _mm256_unpackhi_epi32(at, zero), 1);
    *low = (Words)_mm256_shuffle_ps(one, other, 0x88);
    *high = (Words)_mm256_shuffle_ps(one, other, 0xdd);
}

LANE_CODE Words value_of(Words entries, Words bits) {
    return (entries >> 16) + ((bits & ~shift_left(~(Words){0}, entries & 0xff)) >> (entries >> 8 & 15));
}

LANE_CODE Words make_tokens(Words values, Words distances, Words is_match) {
    Words is_unusual = (Words)((Signed)values > (Signed)least(distances, (Words){0} + COPY_LENGTH));
    Words matches = (is_unusual & TOKEN_UNUSUAL) | values << TOKEN_LENGTH_SHIFT | distances;
    return (Words)_mm256_blendv_ps((__m256)(values | literal_token(0)), (__m256)matches, (__m256)is_match);
}

/* Each stage is done for all the vectors before the next, so that their gathers overlap. */
LANE_CODE void take_step(const HuffmanTables *tables, const uint8_t *bytes, uint32_t farthest, const Words *at,
                         Words *after, Words *tokens) {
    Words low[VECTORS], high[VECTORS], bits[VECTORS], first[VECTORS], second[VECTORS], is_match[VECTORS];
    Words values[VECTORS], none = {0}, flags = none;
    UNROLLED
    for (int v = 0; v < VECTORS; v++)
        load_input(bytes, at[v], &low[v], &high[v]);
    UNROLLED
    for (int v = 0; v < VECTORS; v++) {
        bits[v] = low[v] >> at[v] % 8;
        flags |= first[v] = look_up(tables->literals, bits[v] % (1U << LITERAL_INDEX_BITS), ~none, none);
    }
    if (__builtin_expect(any_has(flags, ENTRY_LONG_CODE), 0)) {
        UNROLLED
        for (int v = 0; v < VECTORS; v++)
            first[v] = look_up_long(tables->literals, LITERAL_INDEX_BITS, first[v], bits[v]);
    }
    flags = none;
    UNROLLED
    for (int v = 0; v < VECTORS; v++) {
        values[v] = value_of(first[v], bits[v]);
        Words passed = at[v] % 8 + (first[v] & 0xff);
        bits[v] = low[v] >> passed | shift_left(high[v], 32 - passed);
        is_match[v] = (Words)((first[v] & (ENTRY_LITERAL | ENTRY_END | ENTRY_INVALID)) == 0);
        flags |= second[v] = look_up(tables->distances, bits[v] % (1U << DISTANCE_INDEX_BITS), is_match[v], none);
    }
    if (__builtin_expect(any_has(flags, ENTRY_LONG_CODE | ENTRY_INVALID), 0)) {
        UNROLLED
        for (int v = 0; v < VECTORS; v++) {
            second[v] = look_up_long(tables->distances, DISTANCE_INDEX_BITS, second[v], bits[v]);
            first[v] &= (Words)((second[v] & ENTRY_INVALID) == 0);
        }
    }
    UNROLLED
    for (int v = 0; v < VECTORS; v++) {
        after[v] = least(at[v] + ((first[v] + second[v]) & 0xff), none + farthest);
        tokens[v] = make_tokens(values[v], value_of(second[v], bits[v]), is_match[v]);
    }
}

/* Turns eight steps of one vector into eight tokens of each of its lanes. */
LANE_CODE void store_by_lane(Words steps[VECTOR_LANES][VECTORS], int vector, CodeLanes *lanes) {
    __m256i pairs[VECTOR_LANES], fours[VECTOR_LANES];
    UNROLLED
    for (int i = 0; i < VECTOR_LANES; i += 2) {
        pairs[i] = _mm256_unpacklo_epi32((__m256i)steps[i][vector], (__m256i)steps[i + 1][vector]);
        pairs[i + 1] = _mm256_unpackhi_epi32((__m256i)steps[i][vector], (__m256i)steps[i + 1][vector]);
    }
    UNROLLED
    for (int i = 0; i < VECTOR_LANES; i += 2) {
        int from = i / 4 * 4 + i / 2 % 2;
        fours[i] = _mm256_unpacklo_epi64(pairs[from], pairs[from + 2]);
        fours[i + 1] = _mm256_unpackhi_epi64(pairs[from], pairs[from + 2]);
    }
    uint32_t step = lanes->steps;
    UNROLLED
    for (int i = 0, lane = vector * VECTOR_LANES; i < VECTOR_LANES / 2; i++, lane++) {
        store_vector(&lanes->tokens[lane][step], _mm256_permute2x128_si256(fours[i], fours[i + 4], 0x20));
        store_vector(&lanes->tokens[lane + 4][step], _mm256_permute2x128_si256(fours[i], fours[i + 4], 0x31));
    }
}

/* How many lanes that still move have yet to reach the next one's start. */
LANE_CODE int count_short(const CodeLanes *lanes, uint32_t lane_bits) {
    const Words *starts = (const Words *)lanes->bits[0], *now = (const Words *)lanes->bits[lanes->steps];
    int count = 0;
    UNROLLED
    for (int v = 0; v < VECTORS; v++)
        count += __builtin_popcount(
            top_bits((__m256i)(((Signed)now[v] < (Signed)(starts[v] + lane_bits)) & (now[v] != now[v - VECTORS]))));
    return count / (int)sizeof(uint32_t);
}

AVX2_CODE static bool run_with_avx2(CodeLanes *lanes, const HuffmanTables *tables, const uint8_t *bytes, uint32_t start,
                                    uint32_t lane_bits, uint32_t limit) {
    for (uint32_t lane = 0; lane < CODE_LANES; lane++)
        lanes->bits[0][lane] = start + lane * lane_bits;
    lanes->steps = 0;
    do {
        Words tokens[VECTOR_LANES][VECTORS];
        for (uint32_t i = 0, step = lanes->steps; i < VECTOR_LANES; i++, step++)
            take_step(tables, bytes, limit + MAX_TOKEN_BITS, (const Words *)lanes->bits[step],
                      (Words *)lanes->bits[step + 1], tokens[i]);
        for (int vector = 0; vector < VECTORS; vector++)
            store_by_lane(tokens, vector, lanes);
        lanes->steps += VECTOR_LANES;
    } while (lanes->steps < MAX_LANE_STEPS && count_short(lanes, lane_bits) > MAX_SHORT_LANES);
    return true;
}
#endif

bool code_lanes_run(CodeLanes *lanes, const HuffmanTables *tables, const uint8_t *bytes, uint32_t start,
                    uint32_t lane_bits, uint32_t limit) {
    (void)lanes, (void)tables, (void)bytes, (void)start, (void)lane_bits, (void)limit;
    return AVX2_OR(run_with_avx2(lanes, tables, bytes, start, lane_bits, limit), false);
}

#ifdef __x86_64__
AVX2_CODE
#endif
size_t code_lane_copy(const CodeLanes *lanes, int lane, uint32_t first, uint32_t end, Token *tokens) {
    const Token *from = lanes->tokens[lane] + first;
    Words sums = {0};
    size_t count = end - first, size = 0, i = 0;
    for (; i + VECTOR_LANES <= count; i += VECTOR_LANES)
        sums += (*(Words *)(tokens + i) = *(const Words *)(from + i)) >> TOKEN_LENGTH_SHIFT & TOKEN_LENGTH_MASK;
    Words rest = *(Words *)(tokens + i) = *(const Words *)(from + i);
    sums += rest >> TOKEN_LENGTH_SHIFT & TOKEN_LENGTH_MASK &
            (Words)((Words){0, 1, 2, 3, 4, 5, 6, 7} < (uint32_t)(count - i));
    for (int j = 0; j < VECTOR_LANES; j++)
        size += sums[j];
    return size;
}
