/* The DP and its backtracking against the textbook recurrence, on each device and under both memory schemes. */
#include "align/dp/dp.h"
#include "dp_fixture.h"

typedef struct {
    int score, end, ties, rival;
} Optimum;

typedef struct {
    Optimum optimum;
    Traced path; /* its score is NO_SCORE when the slot was left alone, and then the rest is zero */
} Outcome;

static void textbook_column_bests(const TestGenome *genome, const Problem *problem, const DpTask *task, int *bests) {
    const Settings *settings = &problem->settings;
    const TestRead read = read_on_strand(&problem->reads[task->read], task->reverse);
    Cell cells[2][MAX_READ_LENGTH + 1], *before = cells[0], *now = cells[1], *spare;
    for (int i = 0; i <= read.length; i++)
        now[i] = before[i] = NO_CELL;
    for (int column = 0; column < task->columns; column++, spare = before, before = now, now = spare) {
        bests[column] = NO_SCORE;
        for (int i = 1; i <= read.length; i++) {
            int fresh = column < task->start_before ? naive_clip(settings, task->reverse, i - 1) : IMPOSSIBLE;
            int substitution = naive_substitution(settings, read.bases[i - 1], genome->bases[task->start + column]);
            now[i] = textbook_cell(settings, fresh, substitution, &before[i - 1], &before[i], &now[i - 1]);
            bests[column] =
                max_int(bests[column], now[i].aligned + naive_clip(settings, !task->reverse, read.length - i));
        }
    }
}

static Optimum textbook_optimum(const TestGenome *genome, const Problem *problem, const DpTask *task) {
    int *bests = zeroed(task->columns, sizeof *bests);
    textbook_column_bests(genome, problem, task, bests);
    Optimum optimum = {NO_SCORE, 0, 0, NO_SCORE};
    for (int column = task->end_from; column < task->columns; column++)
        if (bests[column] >= optimum.score)
            optimum.score = bests[column], optimum.end = column;
    for (int column = task->end_from; column < task->columns; column++) {
        optimum.ties += bests[column] == optimum.score;
        if (abs(column - optimum.end) >= problem->reads[task->read].length)
            optimum.rival = max_int(optimum.rival, bests[column]);
    }
    free(bests);
    return optimum;
}

static void take_step(Bench *bench, Step *step) {
    assert_true(step(&bench->run));
    bench_copy(bench, &bench->counts, bench->run.work.counts, sizeof bench->counts);
    assert_false(bench->counts.overflowed);
}

/* Does what the stage before a DP round would. */
static void queue_tasks(Bench *bench, const Problem *problem) {
    JobRun *run = &bench->run;
    Alignment slots[MOST_READS] = {0};
    uint64_t keys[MOST_READS];
    uint32_t count = bench->counts.tasks.count = (uint32_t)problem->count;
    for (uint32_t i = 0; i < count; i++) {
        slots[i].score = NO_SCORE;
        keys[i] = task_key(&problem->tasks[i], i);
        bench->counts.tasks.widest = max_int(bench->counts.tasks.widest, problem->tasks[i].columns);
    }
    assert_true(TAKE_LASTING(&run->arena, run->work.alignments.items, count) && open_tasks(run, count));
    bench_copy(bench, run->work.alignments.items, slots, count * sizeof *slots);
    bench_copy(bench, run->work.tasks.items, problem->tasks, count * sizeof(DpTask));
    bench_copy(bench, run->work.tasks.keys, keys, count * sizeof *keys);
}

static void fetch_outcome(Bench *bench, const Problem *problem, int number, Outcome *outcome) {
    DpResult result;
    Alignment slot;
    bench_copy(bench, &result, bench->run.work.tasks.results + number, sizeof result);
    bench_copy(bench, &slot, bench->run.work.alignments.items + number, sizeof slot);
    outcome->optimum = (Optimum){result.score, result.end, result.ties, result.rival};
    fetch_path(bench, problem, &problem->tasks[number], &slot, &outcome->path);
}

/* The caller frees the result. */
static Outcome *solve(Bench *bench, const Problem *problem, int traceback) {
    bench->run.options.traceback = traceback;
    bench_load(bench, &problem->settings, problem->reads, problem->count);
    queue_tasks(bench, problem);
    take_step(bench, score_tasks);
    take_step(bench, trace_tasks);
    Outcome *outcomes = zeroed((size_t)problem->count, sizeof *outcomes);
    for (int i = 0; i < problem->count; i++)
        fetch_outcome(bench, problem, i, &outcomes[i]);
    return outcomes;
}

/* Returns the gaps in all paths, so that a test can tell that it met some. */
static int check_problem(Bench *bench, Bench *portable, uint64_t seed, const Problem *problem) {
    Outcome *all = solve(bench, problem, TRACEBACK_ALL), *winners = solve(bench, problem, TRACEBACK_WINNERS);
    Outcome *plain = solve(portable, problem, TRACEBACK_WINNERS);
    int gaps = 0;
    for (int i = 0; i < problem->count; i++) {
        const DpTask *task = &problem->tasks[i];
        Optimum expected = textbook_optimum(bench->genome, problem, task), found = all[i].optimum;
        expect_equal(found.score, expected.score);
        expect_equal(found.end, expected.end);
        expect_equal(found.ties, expected.ties);
        expect_equal(found.rival, expected.rival);
        expect_equal(all[i].path.score, expected.score >= task->min_score ? expected.score : NO_SCORE);
        if (all[i].path.score != NO_SCORE) {
            expect_equal(all[i].path.first_column + all[i].path.span, expected.end + 1);
            gaps += check_path(bench, seed, problem, task, &all[i].path, 0);
        }
        expect_equal(memcmp(&all[i], &winners[i], sizeof *all), 0);
        expect_equal(memcmp(&all[i], &plain[i], sizeof *all), 0);
    }
    free(all);
    free(winners);
    free(plain);
    return gaps;
}

/* A window, perhaps with anchors, and a read that mostly comes from it. */
static void add_random_task(const TestGenome *genome, uint64_t *random, int length, int slack, Problem *problem) {
    bool wide = slack > CONTIG_LENGTHS[WIDE_CONTIG - 1] || !one_in(random, 4);
    const Contig *contig = &genome->contigs[wide ? WIDE_CONTIG : random_between(random, 0, CONTIGS - 1)];
    int columns = min_int(contig->length, max_int(1, length + slack));
    uint32_t number = (uint32_t)problem->count++;
    DpTask task = {.start = contig->start + random_between(random, 0, contig->length - columns),
                   .read = number,
                   .alignment = number,
                   .columns = (uint16_t)columns,
                   .start_before = (uint16_t)(one_in(random, 4) ? random_between(random, 1, columns) : columns),
                   .end_from = (uint16_t)(one_in(random, 4) ? random_between(random, 0, columns - 1) : 0),
                   .min_score = (int16_t)(one_in(random, 4) ? random_between(random, 0, length) : NO_SCORE / 2),
                   .reverse = one_in(random, 2)};
    int64_t origin = task.start + random_between(random, -5, max_int(0, columns - length) + 5);
    int spacing = one_in(random, 8) && length < 200 ? 2 : random_between(random, 15, 100);
    TestRead read = noisy_read(genome, random, origin, length, spacing, true);
    problem->reads[number] = read_on_strand(&read, task.reverse);
    problem->tasks[number] = task;
}

typedef struct {
    int problems, most_tasks;
    int shortest, longest;       /* a problem's longest read */
    int least_slack, most_slack; /* a window's columns less its read's length */
} Mix;

/* Returns the gaps that it met. */
static int check_mix(Bench *bench, Mix mix) {
    Bench portable;
    assert_true(bench_open_cpu(&portable, bench->genome, VECTORS_PORTABLE));
    Problem *problem = zeroed(1, sizeof *problem);
    int gaps = 0;
    for (uint64_t seed = 0; seed < (uint64_t)mix.problems; seed++) {
        uint64_t random = seed;
        int longest = mix.longest - (int)seed * (mix.longest - mix.shortest) / (mix.problems - 1);
        problem->settings = seed % 4 ? random_settings(&random) : settings_default();
        problem->count = 0;
        for (int left = random_between(&random, 1, mix.most_tasks); left > 0; left--) {
            int length = problem->count == 0 || one_in(&random, 2) ? longest : random_between(&random, 1, longest);
            add_random_task(bench->genome, &random, length, random_between(&random, mix.least_slack, mix.most_slack),
                            problem);
        }
        gaps += check_problem(bench, &portable, seed, problem);
    }
    free(problem);
    bench_close(&portable);
    return gaps;
}

static void aligns_tiny_reads(Bench *bench) {
    assert_true(check_mix(bench, (Mix){200, 70, 1, 40, -8, 40}) > 100);
}

static void aligns_usual_reads(Bench *bench) {
    assert_true(check_mix(bench, (Mix){27, 40, 41, 301, -20, 120}) > 200);
}

/* Thirty-two bases apart, so that each length fills a GPU's team of threads to its last row, or nearly. */
static void aligns_the_longest_reads(Bench *bench) {
    assert_true(check_mix(bench, (Mix){23, 3, MAX_READ_LENGTH - 22 * 32, MAX_READ_LENGTH, -20, 120}) > 50);
}

/* Mates that face the same way may lie on either side of each other. */
static void aligns_in_the_widest_windows(Bench *bench) {
    check_mix(bench, (Mix){4, 4, 20, 40, 2 * MAX_INSERT, 2 * (MAX_INSERT + MAX_READ_LENGTH)});
}

ON_EACH_DEVICE(aligns_tiny_reads)
ON_EACH_DEVICE(aligns_usual_reads)
ON_EACH_DEVICE(aligns_the_longest_reads)
ON_EACH_DEVICE(aligns_in_the_widest_windows)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpu_aligns_tiny_reads),
        cmocka_unit_test(gpu_aligns_tiny_reads),
        cmocka_unit_test(cpu_aligns_usual_reads),
        cmocka_unit_test(gpu_aligns_usual_reads),
        cmocka_unit_test(cpu_aligns_the_longest_reads),
        cmocka_unit_test(gpu_aligns_the_longest_reads),
        cmocka_unit_test(cpu_aligns_in_the_widest_windows),
        cmocka_unit_test(gpu_aligns_in_the_widest_windows),
    };
    return cmocka_run_group_tests(tests, make_genome, free_genome);
}
