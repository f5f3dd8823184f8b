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

/* Turns eight steps of one vector into eight tokens of each of its lanes. */
LANE_CODE void store_by_lane(Token tokens[STEPS_AT_ONCE][CODE_LANES], int vector, CodeLanes *lanes) {
    _Static_assert((int)STEPS_AT_ONCE == (int)VECTOR_LANES, "a square is transposed");
    const Words(*steps)[VECTORS] = (const Words(*)[VECTORS])tokens;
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
        alignas(64) Token tokens[STEPS_AT_ONCE][CODE_LANES];
        (lanes->is_wide ? code_lanes_step_avx512 : code_lanes_step_avx2)(tables, bytes, limit + MAX_TOKEN_BITS,
                                                                         lanes->bits + lanes->steps, tokens);
        for (int vector = 0; vector < VECTORS; vector++)
            store_by_lane(tokens, vector, lanes);
        lanes->steps += STEPS_AT_ONCE;
    } while (lanes->steps < MAX_LANE_STEPS && count_short(lanes, lane_bits) > MAX_SHORT_LANES);
    return true;
}
#endif

void code_lanes_init(CodeLanes *lanes) {
    lanes->is_wide = AVX2_OR(cpu_has_avx512(), false);
}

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
