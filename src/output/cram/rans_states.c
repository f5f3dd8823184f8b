#include "rans_states.h"

#include <string.h>

#include "support/avx2.h"
#include "support/prefetch.h"

enum { STEPS_AT_ONCE = 256 };

typedef struct {
    const RansShuffles *shuffles;
    const RansCode *codes;
    uint32_t states[RANS_STATES];
    uint8_t *start; /* of the stream so far */
} Coder;

/* For each state, the numbers of its next codes. They are taken from the last. */
typedef struct {
    uint16_t of_state[RANS_STATES][STEPS_AT_ONCE];
} Steps;

static inline uint8_t *put_code(uint8_t *start, uint32_t *state, RansCode code) {
    uint32_t x = *state;
    start[-1] = (uint8_t)x;
    start[-2] = (uint8_t)(x >> 8);
    return start - rans_advance(state, rans_step(code)) / 8;
}

static void take_plain_steps(Coder *coder, const Steps *steps, size_t count) {
    Coder own = *coder;
    while (count-- > 0)
#pragma GCC unroll 4
        for (int state = RANS_STATES - 1; state >= 0; state--)
            own.start = put_code(own.start, &own.states[state], own.codes[steps->of_state[state][count]]);
    *coder = own;
}

void rans_shuffles_init(RansShuffles *shuffles) {
    for (int kept = 0; kept < 256; kept++)
        for (int state = RANS_STATES - 1, at = 8; state >= 0; state--)
            for (int byte = 0; byte < 2; byte++)
                if (!(kept >> (2 * state + byte) & 1))
                    shuffles->of_kept[kept][--at] = (uint8_t)(4 * state + byte);
}

#ifdef __x86_64__
AVX2_CODE static inline __m256i spread_code(const RansCode *codes, const Steps *steps, int state, size_t step) {
    return _mm256_set1_epi64x((int64_t)codes[steps->of_state[state][step]]);
}

/* put_code, with a state in each 64-bit lane. */
AVX2_CODE static void take_vector_steps(Coder *coder, const Steps *steps, size_t count) {
    const RansCode *codes = coder->codes;
    const RansShuffles *shuffles = coder->shuffles;
    uint8_t *start = coder->start;
    const __m256i low_halves = _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0);
    __m256i x = _mm256_cvtepu32_epi64(_mm_loadu_si128((const __m128i *)coder->states));
    while (count-- > 0) {
        __m256i code = _mm256_blend_epi32(
            _mm256_blend_epi32(spread_code(codes, steps, 0, count), spread_code(codes, steps, 1, count), 0x0c),
            _mm256_blend_epi32(spread_code(codes, steps, 2, count), spread_code(codes, steps, 3, count), 0xc0), 0xf0);
        __m256i frequency = _mm256_srli_epi64(code, CODE_FREQUENCY_AT);
        __m256i keeps_first = _mm256_cmpgt_epi64(_mm256_slli_epi64(frequency, RANS_LIMIT_SHIFT), x);
        __m256i keeps_second = _mm256_cmpgt_epi64(_mm256_slli_epi64(frequency, RANS_LIMIT_SHIFT + 8), x);
        unsigned kept =
            (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_blend_epi32(keeps_first, keeps_second, 0xaa)));
        __m128i states = _mm256_castsi256_si128(_mm256_permutevar8x32_epi32(x, low_halves));
        _mm_storel_epi64((__m128i *)(start - 8),
                         _mm_shuffle_epi8(states, _mm_loadl_epi64((const __m128i *)shuffles->of_kept[kept])));
        start += __builtin_popcount(kept) - 8;

        __m256i shed_bits = (~keeps_first & 8) + (~keeps_second & 8);
        __m256i quotient = _mm256_srlv_epi64(_mm256_mul_epu32(x, code),
                                             (_mm256_srli_epi64(code, CODE_SHIFT_AT) & UINT8_MAX) + shed_bits);
        __m256i sum = _mm256_srlv_epi64(x, shed_bits) + (_mm256_srli_epi64(code, CODE_START_AT) & (RANS_RANGE - 1));
        x = sum + _mm256_mul_epu32(quotient, RANS_RANGE - frequency);
    }
    _mm_storeu_si128((__m128i *)coder->states, _mm256_castsi256_si128(_mm256_permutevar8x32_epi32(x, low_halves)));
    coder->start = start;
}
#endif

static void take_steps(Coder *coder, const Steps *steps, size_t count) {
    AVX2_OR(take_vector_steps(coder, steps, count), take_plain_steps(coder, steps, count));
}

/* These two list the steps from `first` on. With a constant count, the compiler uses vectors. */
static inline void list_order_0(Steps *restrict steps, const uint8_t *restrict first, size_t count) {
    for (size_t step = 0; step < count; step++)
#pragma GCC unroll 4
        for (size_t state = 0; state < RANS_STATES; state++)
            steps->of_state[state][step] = first[RANS_STATES * step + state];
}

static inline void list_order_1(Steps *restrict steps, const uint8_t *restrict first, size_t count, size_t quarter,
                                uint16_t width) {
    for (size_t state = 0; state < RANS_STATES; state++, first += quarter)
        for (size_t step = 0; step < count; step++)
            steps->of_state[state][step] = (uint16_t)((first - 1)[step] * width + first[step]);
}

/* The states take the bytes in turn. */
static void code_order_0(Coder *coder, const uint8_t *bytes, size_t size) {
    for (; size % RANS_STATES; size--)
        coder->start = put_code(coder->start, &coder->states[(size - 1) % RANS_STATES], coder->codes[bytes[size - 1]]);
    Steps steps;
    size_t left = size / RANS_STATES;
    for (; left >= STEPS_AT_ONCE; left -= STEPS_AT_ONCE) {
        list_order_0(&steps, bytes + RANS_STATES * (left - STEPS_AT_ONCE), STEPS_AT_ONCE);
        take_steps(coder, &steps, STEPS_AT_ONCE);
    }
    list_order_0(&steps, bytes, left);
    take_steps(coder, &steps, left);
}

/* Each state takes a quarter, whose first byte has the context 0. The last also takes what is left over. */
static void code_order_1(Coder *coder, const uint8_t *bytes, size_t size, uint16_t width) {
    size_t quarter = size / RANS_STATES, left = quarter - 1;
    for (size_t at = size - 1; at >= RANS_STATES * quarter; at--)
        coder->start =
            put_code(coder->start, &coder->states[RANS_STATES - 1], coder->codes[bytes[at - 1] * width + bytes[at]]);
    Steps steps;
    for (; left >= STEPS_AT_ONCE; left -= STEPS_AT_ONCE) {
        list_order_1(&steps, bytes + 1 + left - STEPS_AT_ONCE, STEPS_AT_ONCE, quarter, width);
        for (size_t state = 0; state < RANS_STATES && left >= 2 * STEPS_AT_ONCE; state++)
            prefetch_bytes((const char *)bytes + state * quarter + left - 2 * STEPS_AT_ONCE, STEPS_AT_ONCE);
        take_steps(coder, &steps, STEPS_AT_ONCE);
    }
    list_order_1(&steps, bytes + 1, left, quarter, width);
    take_steps(coder, &steps, left);
    for (size_t state = 0; state < RANS_STATES; state++)
        steps.of_state[state][0] = bytes[state * quarter];
    take_steps(coder, &steps, 1);
}

uint8_t *rans_code_bytes(const RansShuffles *shuffles, const RansCode *codes, int width, const uint8_t *bytes,
                         size_t size, uint8_t *end) {
    Coder coder = {shuffles, codes, {RANS_LOWEST_STATE, RANS_LOWEST_STATE, RANS_LOWEST_STATE, RANS_LOWEST_STATE}, end};
    if (width)
        code_order_1(&coder, bytes, size, (uint16_t)width);
    else
        code_order_0(&coder, bytes, size);
    return memcpy(coder.start - sizeof coder.states, coder.states, sizeof coder.states);
}
