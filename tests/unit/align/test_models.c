/* Integer likelihoods against doubles, the insert model against the library it was shown, and the settings' limits. */
#include <math.h>

#include "align/dp/dp.h"
#include "align_fixture.h"

static double exact_log(double ratio) {
    return ONE_BIT * log2(ratio);
}

static double exact_ratio(int lag) {
    return exp2((double)lag / ONE_BIT);
}

#define assert_near(actual, expected, tolerance, seed)                                                                 \
    do {                                                                                                               \
        if (!(fabs((actual) - (expected)) <= (tolerance)))                                                             \
            fail_msg("case %" PRIu64 ": %f, not %f", (uint64_t)(seed), (double)(actual), (double)(expected));          \
    } while (0)

static void logarithms_are_within_one(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed < 100000; seed++) {
        uint64_t value = mix64(seed) >> seed % 64 | 1;
        assert_near(log_of(value), exact_log((double)value), 1, value);
        assert_near(log_of(seed), exact_log((double)seed), 1, seed);
        assert_true(log_of(seed + 1) >= log_of(seed));
    }
    for (int bits = 0; bits < 64; bits++)
        assert_int_equal(log_of((uint64_t)1 << bits), bits * ONE_BIT);
}

static void discounts_are_within_a_percent(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 100000; seed++) {
        uint32_t value = (uint32_t)mix64(seed) >> seed % 31;
        int lag = (int)(seed % 400);
        double expected = value * exact_ratio(-lag);
        assert_near(discount(value, lag), expected, expected / 100 + 1, seed);
    }
}

static void likelihoods_add_and_subtract(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 3000; seed++) {
        uint64_t random = seed;
        int base = random_between(&random, -100000, 100000), range = random_between(&random, 0, 300);
        LikelihoodSum total = sum_of(base);
        double sum = 1;
        for (int left = random_between(&random, 0, seed % 10 ? 10 : 1200); left > 0; left--) {
            int lead = random_between(&random, -range, range);
            add_to_sum(&total, base + lead);
            sum += exact_ratio(lead);
        }
        assert_near(sum_likelihood(total), base + exact_log(sum), 1.5, seed);
    }
    for (int lag = 1; lag < 400; lag++)
        assert_near(likelihood_without(50, 50 - lag), 50 + exact_log(1 - exact_ratio(-lag)), 1.5, lag);
}

static void inserts_cost_as_a_normal_curve_says(void **state) {
    (void)state;
    InsertModel model = {.min = 1, .max = MAX_INSERT, .mean = 400, .spread = 50};
    for (int insert = 1; insert <= MAX_INSERT; insert++) {
        double z = (insert - 400) / 50.0, expected = fmin(MAX_INSERT_PENALTY, ONE_BIT * z * z / 2 / log(2));
        assert_near(insert_penalty(&model, insert), expected, 1 + fabs(z), insert);
    }
    model = insert_model_from_bounds(100, 900, ORIENTATION_FR);
    assert_int_equal(insert_penalty(&model, 100), insert_penalty(&model, 500));
}

static void proper_pairs_follow_their_definition(void **state) {
    (void)state;
    for (int orientation = ORIENTATION_FR; orientation <= ORIENTATION_FF; orientation++) {
        InsertModel model = insert_model_from_bounds(3, 9, (Orientation)orientation);
        for (int strands = 0; strands < 4; strands++) {
            for (int ahead = -12; ahead <= 12; ahead++) {
                bool reverse = strands & 1, mate_reverse = strands >> 1;
                bool left_reverse = ahead > 0 ? reverse : mate_reverse;
                int seen = reverse == mate_reverse ? ORIENTATION_FF : left_reverse ? ORIENTATION_RF : ORIENTATION_FR;
                assert_int_equal(is_proper(&model, 100, reverse, 100 + ahead, mate_reverse),
                                 seen == orientation && abs(ahead) >= 3 && abs(ahead) <= 9);
            }
        }
    }
}

enum { LIBRARY_PAIRS = INSERT_SAMPLE_PAIRS + 4000, MATE_SPAN = 103 };

typedef struct {
    uint32_t pairs;
    ReadResult reads[2 * LIBRARY_PAIRS];
    Placement placements[2 * LIBRARY_PAIRS];
} Library;

/* Adds pairs with inserts near a normal curve, whose left mate is now the first and now the second. */
static void add_pairs(Library *library, int count, Orientation orientation, int mean, int spread) {
    for (uint64_t random = library->pairs; count > 0; count--, library->pairs++) {
        int sum = 0, left = random_between(&random, 1000, 1000000), swap = random_between(&random, 0, 1);
        for (int i = 0; i < 12; i++)
            sum += random_between(&random, -500, 500);
        bool left_reverse = orientation == ORIENTATION_FF ? one_in(&random, 2) : orientation == ORIENTATION_RF;
        for (int side = 0; side < 2; side++) {
            uint32_t read = 2 * library->pairs + (uint32_t)(side ^ swap);
            bool reverse = left_reverse != (side == 1 && orientation != ORIENTATION_FF);
            int five_prime = left + side * (mean + sum * spread / 1000);
            library->reads[read] = (ReadResult){.first = read, .count = 1};
            library->placements[read] = (Placement){
                .position = five_prime - reverse * MATE_SPAN, .cigar_length = 6, .mapq = 60, .reverse = reverse};
        }
    }
}

static uint32_t infer(const Library *library, const Orientation *orientation, InsertModel *model) {
    /* 5S50M3D20M2I30M, which spans MATE_SPAN. */
    static const uint32_t cigar[] = {5 << 4 | CIGAR_SOFT_CLIP, 50 << 4, 3 << 4 | CIGAR_DELETION, 20 << 4,
                                     2 << 4 | CIGAR_INSERTION, 30 << 4};
    return insert_model_infer(&(BatchResults){library->reads, library->placements, cigar}, library->pairs, orientation,
                              model);
}

static void infers_each_orientation_among_strays(void **state) {
    (void)state;
    for (int orientation = ORIENTATION_FR; orientation <= ORIENTATION_FF; orientation++) {
        Library *library = zeroed(1, sizeof *library);
        InsertModel model;
        int mean = 400 + 1500 * orientation, spread = mean / 8;
        add_pairs(library, 300, (Orientation)((orientation + 1) % 3), 700, 50);
        add_pairs(library, 30, (Orientation)orientation, 12000, 1000);
        add_pairs(library, 5000, (Orientation)orientation, mean, spread);
        assert_int_equal(infer(library, NULL, &model), 5030);
        assert_int_equal(model.orientation, orientation);
        assert_in_range(model.mean, mean - spread / 10, mean + spread / 10);
        assert_in_range(model.spread, spread * 9 / 10, spread * 11 / 10);
        assert_in_range(model.min, 1, mean - 3 * spread);
        assert_in_range(model.max, mean + 3 * spread, 3 * mean);

        Orientation forced = (Orientation)((orientation + 1) % 3);
        assert_int_equal(infer(library, &forced, &model), 300);
        assert_int_equal(model.orientation, forced);
        assert_in_range(model.mean, 680, 720);
        free(library);
    }
}

static void infers_from_the_first_pairs_alone(void **state) {
    (void)state;
    Library *library = zeroed(1, sizeof *library);
    InsertModel first, all;
    add_pairs(library, INSERT_SAMPLE_PAIRS, ORIENTATION_FR, 300, 0);
    assert_int_equal(infer(library, NULL, &first), INSERT_SAMPLE_PAIRS);
    assert_true(first.mean == 300 && first.spread > 0 && first.min < 300 && first.max > 300);
    add_pairs(library, LIBRARY_PAIRS - INSERT_SAMPLE_PAIRS, ORIENTATION_FR, 900, 10);
    assert_int_equal(infer(library, NULL, &all), INSERT_SAMPLE_PAIRS);
    assert_memory_equal(&first, &all, sizeof all);

    library->pairs = 0;
    add_pairs(library, 1000, ORIENTATION_RF, MAX_INSERT - 1000, 1000);
    assert_in_range(infer(library, NULL, &all), 700, 999);
    assert_int_equal(all.max, MAX_INSERT);
    free(library);
}

static void doubtful_pairs_leave_the_default_model(void **state) {
    (void)state;
    Library *library = zeroed(1, sizeof *library);
    InsertModel none, model;
    assert_int_equal(insert_model_infer(&(BatchResults){0}, 0, NULL, &none), 0);
    assert_true(none.orientation == ORIENTATION_FR && none.min < 100 && none.max > 500 && none.spread == 0);
    add_pairs(library, 3002, ORIENTATION_RF, 3000, 100);
    for (uint32_t pair = 0; pair < 3000; pair++) {
        uint32_t read = 2 * pair + pair % 2;
        library->reads[read].count = pair % 3 != 0;
        library->placements[read].mapq = pair % 3 == 1 ? 0 : 60;
        library->placements[read].contig = pair % 3 == 2;
    }
    assert_int_equal(infer(library, NULL, &model), 0);
    assert_memory_equal(&model, &none, sizeof model);
    free(library);
}

static void settings_out_of_range_are_refused_by_name(void **state) {
    (void)state;
    Error error;
    Settings settings = settings_soap3();
    assert_ok(settings_check(&settings, &error), error);
    const struct {
        const char *option;
        int *value, too_low, too_high;
    } cases[] = {
        {"-A", &settings.match, 0, INT16_MAX / MAX_READ_LENGTH + 1},
        {"-B", &settings.mismatch, 0, INT8_MAX + 2}, /* a GPU keeps substitution scores in bytes */
        {"-O", &settings.gap_open[GAP_DELETION], -1, INT16_MAX},
        {"-O", &settings.gap_open[GAP_INSERTION], -1, INT16_MAX},
        {"-E", &settings.gap_extend[GAP_DELETION], 0, INT16_MAX},
        {"-E", &settings.gap_extend[GAP_INSERTION], 0, INT16_MAX},
        {"-L", &settings.clip_penalty[0], -1, -DP_FORBIDDEN + 1},
        {"-L", &settings.clip_penalty[1], -1, -DP_FORBIDDEN + 1},
        {"-T", &settings.min_score, -1, INT16_MAX},
        {"-U", &settings.unpaired_penalty, -1, INT16_MAX},
        {"-k", &settings.seed_length, 0, 65}, /* a seed's window is one word */
        {"--max-hits", &settings.max_hits, 0, UINT16_MAX},
        {"--max-mismatches", &settings.max_mismatches, INT32_MAX, 5},
    };
    for (size_t i = 0; i < 2 * sizeof cases / sizeof *cases; i++) {
        settings = settings_default();
        assert_ok(settings_check(&settings, &error), error);
        *cases[i / 2].value = i % 2 ? cases[i / 2].too_high : cases[i / 2].too_low;
        assert_false(settings_check(&settings, &error));
        assert_mentions(&error, cases[i / 2].option);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(logarithms_are_within_one),
        cmocka_unit_test(discounts_are_within_a_percent),
        cmocka_unit_test(likelihoods_add_and_subtract),
        cmocka_unit_test(inserts_cost_as_a_normal_curve_says),
        cmocka_unit_test(proper_pairs_follow_their_definition),
        cmocka_unit_test(infers_each_orientation_among_strays),
        cmocka_unit_test(infers_from_the_first_pairs_alone),
        cmocka_unit_test(doubtful_pairs_leave_the_default_model),
        cmocka_unit_test(settings_out_of_range_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
