/* Integer likelihoods against doubles, the insert model against the library it was shown, and the settings' limits. */
#include <math.h>

#include "align/dp/dp.h"
#include "align/insert_inference.h"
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

static void add_pair(Library *library, uint64_t *random, Orientation orientation, int left, int insert) {
    int swap = random_between(random, 0, 1);
    bool left_reverse = orientation == ORIENTATION_FF ? one_in(random, 2) : orientation == ORIENTATION_RF;
    for (int side = 0; side < 2; side++) {
        uint32_t read = 2 * library->pairs + (uint32_t)(side ^ swap);
        bool reverse = left_reverse != (side == 1 && orientation != ORIENTATION_FF);
        library->reads[read] = (ReadResult){.first = read, .count = 1};
        library->placements[read] = (Placement){
            .position = left + side * insert - reverse * MATE_SPAN, .cigar_length = 6, .mapq = 60, .reverse = reverse};
    }
    library->pairs++;
}

/* Adds pairs with inserts near a normal curve, which start from `first` to `last`. */
static void add_pairs_at(Library *library, int count, Orientation orientation, int mean, int spread, int first,
                         int last) {
    for (uint64_t random = library->pairs; count > 0; count--) {
        int sum = 0, left = random_between(&random, first, last);
        for (int i = 0; i < 12; i++)
            sum += random_between(&random, -500, 500);
        add_pair(library, &random, orientation, left, mean + sum * spread / 1000);
    }
}

static void add_pairs(Library *library, int count, Orientation orientation, int mean, int spread) {
    add_pairs_at(library, count, orientation, mean, spread, 1000, 10000000);
}

static InsertInference inference_of(const Library *library, const Orientation *orientation) {
    /* 5S50M3D20M2I30M, which spans MATE_SPAN. */
    static const uint32_t cigar[] = {5 << 4 | CIGAR_SOFT_CLIP, 50 << 4, 3 << 4 | CIGAR_DELETION, 20 << 4,
                                     2 << 4 | CIGAR_INSERTION, 30 << 4};
    return infer_insert_model(
        &(BatchResults){.reads = library->reads, .placements = library->placements, .cigars = cigar}, library->pairs,
        MATE_SPAN, 0, orientation);
}

static uint32_t infer(const Library *library, const Orientation *orientation, InsertModel *model) {
    InsertInference inference = inference_of(library, orientation);
    *model = inference.model;
    return inference.pairs;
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
        assert_int_equal(model.min, overlapping_insert((Orientation)orientation, MATE_SPAN));
        assert_in_range(model.max, mean + 4 * spread, mean + 6 * spread);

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

static void pairs_across_deletions_are_not_proper(void **state) {
    (void)state;
    for (int seed = 0; seed < 48; seed++) {
        int mean = 300 + 100 * (seed % 4), spread = 15 + 10 * (seed % 3), depth = 4 << seed % 6,
            copies = 1 + seed / 24 * 3;
        Library *library = zeroed(1, sizeof *library);
        add_pairs_at(library, 3000, ORIENTATION_FR, mean, spread, 1000, 1000 + 600000 / depth);
        for (int site = 1; site <= 3; site++) {
            int at = 150000 / depth * site;
            add_pairs_at(library, depth, ORIENTATION_FR, mean + 8 * spread, spread, at, at + mean - 2 * MATE_SPAN);
        }
        for (uint32_t read = 2 * library->pairs; read < 2 * library->pairs * (uint32_t)copies; read++)
            library->reads[read] = library->reads[read - 2 * library->pairs]; /* PCR copies */
        library->pairs *= (uint32_t)copies;
        InsertInference inference = inference_of(library, NULL);
        if (inference.model.max < mean + 4 * spread || inference.model.max > mean + 6 * spread)
            fail_msg("seed %d: %d", seed, inference.model.max);
        free(library);
    }
}

static void a_long_amplicon_is_proper_or_named(void **state) {
    (void)state;
    const struct {
        int others, insert, pairs, jitter;
        bool is_proper;
    } cases[] = {{10, 900, 100, 0, true},
                 {100, 1800, 3, 0, true},
                 {10, 700, 20, 2, true},
                 {10, 5000, 10, 0, false},
                 {0, 900, 50, 0, false}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Library *library = zeroed(1, sizeof *library);
        for (int other = 1; other <= cases[i].others; other++)
            add_pairs_at(library, 50, ORIENTATION_FR, 195 + other % 10, 0, 150 * other, 150 * other);
        add_pairs(library, cases[i].others ? 100 : 2000, ORIENTATION_FR, 200, 20);
        add_pairs_at(library, cases[i].pairs, ORIENTATION_FR, cases[i].insert, cases[i].jitter, 900,
                     900 + cases[i].jitter);
        InsertInference inference = inference_of(library, NULL);
        assert_int_equal(inference.model.max >= cases[i].insert, cases[i].is_proper);
        assert_int_equal(inference.missed_amplicon, cases[i].is_proper ? 0 : cases[i].insert);
        assert_int_equal(inference.wants_more, cases[i].others > 0);
        free(library);
    }
}

static void short_inserts_leave_room_for_longer_ones(void **state) {
    (void)state;
    Library *library = zeroed(1, sizeof *library);
    add_pairs(library, 1800, ORIENTATION_FR, 60, 5);
    assert_int_equal(inference_of(library, NULL).model.max, 2 * MATE_SPAN);
    library->pairs = 0;
    add_pairs(library, 1800, ORIENTATION_FR, 167, 15);
    add_pairs(library, 200, ORIENTATION_FR, 340, 25); /* two nucleosomes */
    assert_in_range(inference_of(library, NULL).model.max, 370, 420);
    free(library);
}

static void doubtful_pairs_leave_the_default_model(void **state) {
    (void)state;
    Library *library = zeroed(1, sizeof *library);
    InsertModel none, model;
    assert_int_equal(infer(library, NULL, &none), 0);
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
        cmocka_unit_test(pairs_across_deletions_are_not_proper),
        cmocka_unit_test(a_long_amplicon_is_proper_or_named),
        cmocka_unit_test(short_inserts_leave_room_for_longer_ones),
        cmocka_unit_test(doubtful_pairs_leave_the_default_model),
        cmocka_unit_test(settings_out_of_range_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
