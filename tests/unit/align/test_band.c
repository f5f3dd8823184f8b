/* The DP in bands and its backtracking against the textbook recurrence, on each device. */
#include "align/dp/band.h"
#include "dp_fixture.h"

typedef struct {
    int score, end; /* `end` is the row after the last aligned one */
} Optimum;

/* Every cell outside the band is impossible. Among equal scores, the alignment reaches the read's end, or else ends
 * first. */
static Optimum textbook_optimum(const TestGenome *genome, const Problem *problem, const DpTask *task) {
    const Settings *settings = &problem->settings;
    const TestRead read = read_on_strand(&problem->reads[task->read], task->reverse);
    Cell cells[2][MAX_READ_LENGTH + BAND], *above = cells[0], *now = cells[1], *spare;
    for (int j = 0; j <= task->columns; j++)
        now[j] = above[j] = NO_CELL;
    Optimum optimum = {IMPOSSIBLE, 0};
    for (int i = 1; i <= read.length; i++, spare = above, above = now, now = spare) {
        now[i - 1] = NO_CELL;
        for (int j = i; j < i + BAND; j++) {
            int substitution = naive_substitution(settings, read.bases[i - 1], genome->bases[task->start + j - 1]);
            now[j] = textbook_cell(settings, naive_clip(settings, task->reverse, i - 1), substitution, &above[j - 1],
                                   &now[j - 1], &above[j]);
            int total = now[j].aligned + naive_clip(settings, !task->reverse, read.length - i);
            if (total > optimum.score || (total == optimum.score && i == read.length))
                optimum = (Optimum){total, i};
        }
    }
    return optimum;
}

/* Returns the slots, which the caller frees. Their CIGARs stay on the device. */
static Alignment *solve(Bench *bench, const Problem *problem) {
    JobRun *run = &bench->run;
    bench_load(bench, &problem->settings, problem->reads, problem->count);
    Alignment slots[MOST_READS] = {0};
    uint32_t count = bench->counts.bands[ROUND_CANDIDATES] = (uint32_t)problem->count;
    for (uint32_t i = 0; i < count; i++)
        slots[i].score = NO_SCORE;
    assert_true(TAKE_LASTING(&run->arena, run->work.alignments.items, count) &&
                open_bands(run, ROUND_CANDIDATES, count));
    bench_copy(bench, run->work.alignments.items, slots, count * sizeof *slots);
    bench_copy(bench, run->work.bands.items, problem->tasks, count * sizeof(DpTask));
    assert_true(score_bands(run, ROUND_CANDIDATES));
    bench_copy(bench, &bench->counts, run->work.counts, sizeof bench->counts);
    assert_true(trace_bands(run, ROUND_CANDIDATES));
    bench_copy(bench, &bench->counts, run->work.counts, sizeof bench->counts);
    assert_false(bench->counts.overflowed);
    return bench_fetch(bench, run->work.alignments.items, count, sizeof *slots);
}

/* Returns the gaps in all paths, so that a test can tell that it met some. */
static int check_problem(Bench *bench, uint64_t seed, const Problem *problem) {
    Alignment *slots = solve(bench, problem);
    int gaps = 0;
    for (int i = 0; i < problem->count; i++) {
        const DpTask *task = &problem->tasks[i];
        Optimum expected = textbook_optimum(bench->genome, problem, task);
        Traced path;
        fetch_path(bench, problem, task, &slots[i], &path);
        expect_equal(path.score, expected.score >= task->min_score ? expected.score : NO_SCORE);
        if (slots[i].score == NO_SCORE)
            continue;
        expect_equal(slots[i].end, expected.end);
        gaps += check_path(bench, seed, problem, task, &path, BAND);
    }
    free(slots);
    return gaps;
}

/* A band with no ambiguous base, and a read that starts in it or just beside it. */
static void add_random_task(const TestGenome *genome, uint64_t *random, int length, Problem *problem) {
    const Contig *contig = &genome->contigs[WIDE_CONTIG];
    uint32_t number = (uint32_t)problem->count++;
    uint16_t columns = (uint16_t)(length + BAND - 1);
    DpTask task = {.read = number,
                   .alignment = number,
                   .columns = columns,
                   .start_before = columns,
                   .min_score = (int16_t)(one_in(random, 4) ? random_between(random, 0, length) : NO_SCORE / 2),
                   .reverse = one_in(random, 2)};
    do
        task.start = contig->start + random_between(random, 0, contig->length - columns);
    while (memchr(genome->bases + task.start, BASE_N, columns));
    int spacing = one_in(random, 8) && length < 200 ? 2 : random_between(random, 15, 100);
    TestRead read =
        noisy_read(genome, random, task.start + random_between(random, -2, BAND + 1), length, spacing, true);
    problem->reads[number] = read_on_strand(&read, task.reverse);
    problem->tasks[number] = task;
}

/* Each problem's longest read is between `shortest` and `longest`. Returns the gaps that it met. */
static int check_problems(Bench *bench, int problems, int most_tasks, int shortest, int longest) {
    Problem *problem = zeroed(1, sizeof *problem);
    int gaps = 0;
    for (uint64_t seed = 0; seed < (uint64_t)problems; seed++) {
        uint64_t random = seed;
        int most = longest - (int)seed * (longest - shortest) / (problems - 1);
        problem->settings = seed % 4 ? random_settings(&random) : settings_default();
        problem->count = 0;
        for (int left = random_between(&random, 1, most_tasks); left > 0; left--) {
            int length = problem->count == 0 || one_in(&random, 2) ? most : random_between(&random, 1, most);
            add_random_task(bench->genome, &random, length, problem);
        }
        gaps += check_problem(bench, seed, problem);
    }
    free(problem);
    return gaps;
}

static void aligns_tiny_reads(Bench *bench) {
    assert_true(check_problems(bench, 200, 70, 1, 40) > 100);
}

static void aligns_usual_reads(Bench *bench) {
    assert_true(check_problems(bench, 88, 70, 40, 301) > 500);
}

static void aligns_the_longest_reads(Bench *bench) {
    assert_true(check_problems(bench, 40, 10, 302, MAX_READ_LENGTH) > 100);
}

ON_EACH_DEVICE(aligns_tiny_reads)
ON_EACH_DEVICE(aligns_usual_reads)
ON_EACH_DEVICE(aligns_the_longest_reads)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpu_aligns_tiny_reads),        cmocka_unit_test(gpu_aligns_tiny_reads),
        cmocka_unit_test(cpu_aligns_usual_reads),       cmocka_unit_test(gpu_aligns_usual_reads),
        cmocka_unit_test(cpu_aligns_the_longest_reads), cmocka_unit_test(gpu_aligns_the_longest_reads),
    };
    return cmocka_run_group_tests(tests, make_genome, free_genome);
}
