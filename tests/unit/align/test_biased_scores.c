/* The packed arithmetic of cards without DPX against plain integers, over all that a DP can hold. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "align/dp/dp.h"
#include "device/biased_scores.h"

static uint32_t pack(const int scores[2]) {
    return ((uint32_t)scores[0] & 0xffff) | (uint32_t)scores[1] << 16;
}

/* Often one of the two ends. */
static int random_score(uint64_t seed, int least, int most) {
    uint64_t random = mix64(seed);
    return random % 8 == 0 ? least : random % 8 == 1 ? most : least + (int)(random / 8 % (uint64_t)(most - least + 1));
}

static void every_score_survives_the_bias(void **state) {
    (void)state;
    for (int score = INT16_MIN; score <= HIGHEST_BIASED_SCORE; score++) {
        uint32_t word = pack((int[]){score, INT16_MIN + HIGHEST_BIASED_SCORE - score});
        assert_int_equal(remove_bias(add_bias(word)), word);
    }
}

static void a_sum_or_the_larger_is_exact(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 300000; seed++) {
        int scores[2], changes[2], others[2], expected[2];
        for (int lane = 0; lane < 2; lane++) {
            uint64_t own = (2 * seed + (uint64_t)lane) * 3;
            scores[lane] = random_score(own, LOWEST_BIASED_SCORE, HIGHEST_BIASED_SCORE - INT8_MAX);
            changes[lane] = random_score(own + 1, DP_FORBIDDEN, INT8_MAX);
            int sum = scores[lane] + changes[lane];
            others[lane] = seed % 2 ? random_score(own + 2, LOWEST_BIASED_SCORE, HIGHEST_BIASED_SCORE)
                                    : max_int(LOWEST_BIASED_SCORE, sum - 1);
            expected[lane] = max_int(sum, others[lane]);
        }
        uint32_t sums = add_bias(pack(scores)) + word_addend(pack(changes));
        if (remove_bias(larger_biased(sums, add_bias(pack(others)))) != pack(expected))
            fail_msg("seed %d", (int)seed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_score_survives_the_bias),
        cmocka_unit_test(a_sum_or_the_larger_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
