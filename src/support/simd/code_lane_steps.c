/* The steps of code_lanes.h, for AVX2 and for AVX-512, which takes a sixth less time on Intel's CPUs. */
#include "../stream/code_lanes.h"
#include "support/avx2.h"
#include "support/portable.h"

#ifdef __AVX2__
#define LANE_CODE static inline __attribute__((always_inline))

#ifdef __AVX512F__
#define TAKE_STEPS code_lanes_step_avx512
#define WIDE(name) _mm512_##name
typedef __m512i Vector;
typedef __m512 Floats;
typedef __mmask16 Mask;
#else
#define TAKE_STEPS code_lanes_step_avx2
#define WIDE(name) _mm256_##name
typedef __m256i Vector;
typedef __m256 Floats;
typedef Vector Mask;
#endif

typedef uint32_t Words __attribute__((vector_size(sizeof(Vector)), may_alias));
enum { VECTORS = CODE_LANES * sizeof(uint32_t) / sizeof(Words) };

#ifdef __AVX512F__
LANE_CODE bool any_has(Words words, uint32_t flags) {
    return _mm512_test_epi32_mask((Vector)words, _mm512_set1_epi32((int)flags));
}

LANE_CODE Mask lacking(Words words, uint32_t flags) {
    return _mm512_testn_epi32_mask((Vector)words, _mm512_set1_epi32((int)flags));
}

LANE_CODE Words choose(Mask chosen, Words words, Words otherwise) {
    return (Words)_mm512_mask_mov_epi32((Vector)otherwise, chosen, (Vector)words);
}

LANE_CODE Words add_if_above(Words words, uint32_t flag, Words one, Words other) {
    return choose(_mm512_cmpgt_epi32_mask((Vector)one, (Vector)other), words | flag, words);
}

LANE_CODE Words look_up(const uint32_t *table, Words indexes, Mask wanted, Words otherwise) {
    return (Words)_mm512_mask_i32gather_epi32((Vector)otherwise, wanted, (Vector)indexes, table, sizeof *table);
}

LANE_CODE Floats gather_eights(const uint8_t *bytes, Vector offsets) {
    return (Floats)_mm512_mask_i64gather_epi64((Vector){0}, 0xff, offsets, bytes, 1);
}
#else
LANE_CODE bool any_has(Words words, uint32_t flags) {
    return !_mm256_testz_si256((Vector)words, _mm256_set1_epi32((int)flags));
}

LANE_CODE Mask lacking(Words words, uint32_t flags) {
    return (Mask)((words & flags) == 0);
}

LANE_CODE Words choose(Mask chosen, Words words, Words otherwise) {
    return (Words)_mm256_blendv_ps((Floats)otherwise, (Floats)words, (Floats)chosen);
}

LANE_CODE Words add_if_above(Words words, uint32_t flag, Words one, Words other) {
    return words | ((Words)_mm256_cmpgt_epi32((Vector)one, (Vector)other) & flag);
}

LANE_CODE Words look_up(const uint32_t *table, Words indexes, Mask wanted, Words otherwise) {
    return (Words)_mm256_mask_i32gather_epi32((Vector)otherwise, (const int *)table, (Vector)indexes, wanted,
                                              sizeof *table);
}

LANE_CODE Floats gather_eights(const uint8_t *bytes, Vector offsets) {
    return (Floats)_mm256_i64gather_epi64((const long long *)bytes, offsets, 1);
}
#endif

/* Unlike C's shifts, this gives 0 for a count of 32. */
LANE_CODE Words shift_left(Words words, Words counts) {
    return (Words)WIDE(sllv_epi32)((Vector)words, (Vector)counts);
}

LANE_CODE Words at_most(Words words, uint32_t most) {
    return (Words)WIDE(min_epu32)((Vector)words, WIDE(set1_epi32)((int)most));
}

LANE_CODE Words look_up_long(const uint32_t *table, unsigned index_bits, Words entries, Words bits) {
    Words indexes = (entries >> 16) + (bits >> index_bits & ((1U << (MAX_CODE_BITS - index_bits)) - 1));
    return look_up(table, indexes, lacking(~entries, ENTRY_LONG_CODE), entries);
}

/* The eight bytes from the one that holds each lane's bit. */
LANE_CODE void load_input(const uint8_t *bytes, Words bit, Words *low, Words *high) {
    const Vector at = (Vector)(bit / 8), zero = {0};
    Floats one = gather_eights(bytes, WIDE(unpacklo_epi32)(at, zero));
    Floats other = gather_eights(bytes, WIDE(unpackhi_epi32)(at, zero));
    *low = (Words)WIDE(shuffle_ps)(one, other, 0x88);
    *high = (Words)WIDE(shuffle_ps)(one, other, 0xdd);
}

LANE_CODE Words value_of(Words entries, Words bits) {
    return (entries >> 16) + ((bits & ~shift_left(~(Words){0}, entries & 0xff)) >> (entries >> 8 & 15));
}

LANE_CODE Words make_tokens(Words values, Words distances, Mask is_match) {
    Words matches = values << TOKEN_LENGTH_SHIFT | distances;
    matches = add_if_above(matches, TOKEN_UNUSUAL, values, at_most(distances, COPY_LENGTH));
    return choose(is_match, matches, values | literal_token(0));
}

/* Each stage is done for all the vectors before the next, so that their gathers overlap. */
LANE_CODE void take_step(const HuffmanTables *tables, const uint8_t *bytes, uint32_t farthest, const Words *at,
                         Words *after, Words *tokens) {
    Words low[VECTORS], high[VECTORS], bits[VECTORS], first[VECTORS], second[VECTORS];
    Mask is_match[VECTORS];
    Words values[VECTORS], none = {0}, flags = none;
    UNROLLED
    for (int v = 0; v < VECTORS; v++)
        load_input(bytes, at[v], &low[v], &high[v]);
    UNROLLED
    for (int v = 0; v < VECTORS; v++) {
        bits[v] = low[v] >> at[v] % 8;
        flags |= first[v] = look_up(tables->literals, bits[v] % (1U << LITERAL_INDEX_BITS), lacking(none, 1), none);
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
        is_match[v] = lacking(first[v], ENTRY_LITERAL | ENTRY_END | ENTRY_INVALID);
        flags |= second[v] = look_up(tables->distances, bits[v] % (1U << DISTANCE_INDEX_BITS), is_match[v], none);
    }
    if (__builtin_expect(any_has(flags, ENTRY_LONG_CODE | ENTRY_INVALID), 0)) {
        UNROLLED
        for (int v = 0; v < VECTORS; v++) {
            second[v] = look_up_long(tables->distances, DISTANCE_INDEX_BITS, second[v], bits[v]);
            first[v] = choose(lacking(second[v], ENTRY_INVALID), first[v], none);
        }
    }
    UNROLLED
    for (int v = 0; v < VECTORS; v++) {
        after[v] = at_most(at[v] + ((first[v] + second[v]) & 0xff), farthest);
        tokens[v] = make_tokens(values[v], value_of(second[v], bits[v]), is_match[v]);
    }
}

void TAKE_STEPS(const HuffmanTables *tables, const uint8_t *bytes, uint32_t farthest, uint32_t bits[][CODE_LANES],
                Token tokens[STEPS_AT_ONCE][CODE_LANES]) {
    for (int i = 0; i < STEPS_AT_ONCE; i++)
        take_step(tables, bytes, farthest, (const Words *)bits[i], (Words *)bits[i + 1], (Words *)tokens[i]);
}
#endif
