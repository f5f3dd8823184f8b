/* Chains, against a trial of every subset of their waypoints, base by base. */
#include "align/chains/chain.h"
#include "align_fixture.h"

enum { MOST_WAYPOINTS = 6 };

typedef struct {
    const TestGenome *genome;
    Settings settings;
    TestRead read;
    Waypoints list;
} Trial;

static int naive_rows(const Trial *trial, int shift, int begin, int end) {
    int score = 0;
    for (int row = begin; row < end; row++)
        score += naive_substitution(&trial->settings, trial->read.bases[row],
                                    trial->genome->bases[trial->list.diagonal + shift + row]);
    return score;
}

/* The rows from one waypoint's up to the other's, which is left out. */
static int naive_step(const Trial *trial, const Waypoint *from, const Waypoint *to) {
    int gap = to->shift - from->shift, inserted = max_int(0, -gap), best = IMPOSSIBLE, duplicated = 0;
    for (int at = from->row + 1; at + inserted <= to->row; at++) {
        int score =
            naive_rows(trial, from->shift, from->row, at) + naive_rows(trial, to->shift, at + inserted, to->row);
        if (score <= best)
            continue;
        best = score;
        duplicated =
            max_int(naive_rows(trial, from->shift, at, at + inserted), naive_rows(trial, to->shift, at, at + inserted));
        duplicated *= min_int(at, trial->read.length - at - inserted) >= MIN_DUPLICATION_FLANK;
    }
    return best + max_int(0, duplicated - BAND_REACH) - (gap ? link_cost(&trial->settings, gap) : 0);
}

static int naive_chain(const Trial *trial, unsigned subset) {
    const Waypoint *last = &trial->list.items[lowest_bit(subset)];
    int score = IMPOSSIBLE, ending = IMPOSSIBLE, length = trial->read.length;
    for (int begin = 0; begin <= last->row; begin++)
        score =
            max_int(score, naive_clip(&trial->settings, 0, begin) + naive_rows(trial, last->shift, begin, last->row));
    for (subset &= subset - 1; subset; subset &= subset - 1) {
        score += naive_step(trial, last, &trial->list.items[lowest_bit(subset)]);
        last = &trial->list.items[lowest_bit(subset)];
    }
    for (int end = last->row + 1; end <= length; end++)
        ending = max_int(ending, naive_clip(&trial->settings, 1, length - end) +
                                     naive_rows(trial, last->shift, last->row, end));
    return score + ending;
}

/* A read of 300 bases with up to three gaps, so short that every chain reaches -T. Some waypoints are false. */
static void make_trial(Trial *trial, uint64_t random) {
    const Contig *contig = &trial->genome->contigs[WIDE_CONTIG];
    trial->settings = settings_default();
    trial->settings.min_score = 0;
    trial->settings.clip_penalty[0] = random_between(&random, 0, 12);
    start_waypoints(&trial->list, 0, WIDE_CONTIG, false, contig->start + random_between(&random, 200, 30000), 1);
    int parts = random_between(&random, 1, 4), shift = 0;
    for (int part = 0, row = 0; part < parts; part++) {
        int end = part + 1 == parts ? 300 : row + random_between(&random, 8, 70);
        TestRead bases = noisy_read(trial->genome, &random, trial->list.diagonal + shift, 300, 60, false);
        memcpy(trial->read.bases + row, bases.bases + row, (size_t)(end - row));
        add_waypoint(&trial->list, trial->list.diagonal + shift, random_between(&random, row, end - 1), true, 0);
        shift += random_between(&random, -20, 30), row = end;
    }
    trial->read.length = 300;
    while (trial->list.count < MOST_WAYPOINTS)
        add_waypoint(&trial->list, trial->list.diagonal + random_between(&random, -9, 9),
                     random_between(&random, 0, 299), true, 0);
}

static void finds_the_best_way_through_its_waypoints(void **state) {
    Bench storage, *bench = &storage;
    assert_true(bench_open_cpu(bench, *state, VECTORS_PORTABLE));
    int links = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        Trial trial = {.genome = *state};
        make_trial(&trial, seed);
        int expected = IMPOSSIBLE;
        for (unsigned subset = 1; subset < 1 << MOST_WAYPOINTS; subset++)
            expected = max_int(expected, naive_chain(&trial, subset));
        bench_load(bench, &trial.settings, &trial.read, 1);
        const Context *context = &bench->run.work.context;
        Strand strand = strand_of(context, 0, false);
        Chain chain = best_chain(context, &strand, &trial.list);
        expect_equal(chain.score, expected);
        MatchRuns runs;
        expect_true(list_runs(context, &strand, &trial.list, chain, &runs) >= expected);
        expect_true(runs.items[0].begin == chain.rows.begin && runs.items[runs.count - 1].end == chain.rows.end);
        links += runs.count - 1;
    }
    assert_true(links > 25);
    bench_close(bench);
}

static void a_link_costs_what_dp_charges_in_the_band_and_little_more_beyond(void **state) {
    (void)state;
    Settings settings = settings_default();
    settings.gap_open[GAP_INSERTION] = 9;
    const int gaps[] = {1, 8, 16, 64, 1 << 20, -1, -32}, costs[] = {7, 14, 16, 20, 48, 10, 21};
    for (size_t i = 0; i < sizeof gaps / sizeof *gaps; i++)
        assert_int_equal(link_cost(&settings, gaps[i]), costs[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_best_way_through_its_waypoints),
        cmocka_unit_test(a_link_costs_what_dp_charges_in_the_band_and_little_more_beyond),
    };
    return cmocka_run_group_tests(tests, make_genome, free_genome);
}
