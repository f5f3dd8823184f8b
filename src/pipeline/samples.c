/* A run for each sample, all on one crew. Large samples go one at a time. Small ones spend most of their time starting
 * and finishing, so several overlap, and their batches share the workers and the cards. */
#include "pipeline/samples.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "sample_files.h"
#include "sample_summary.h"
#include "support/log.h"
#include "support/parallel.h"

enum {
    SORT_BYTES_A_BYTE = 4, /* of gzip input, at most; a small sample fits its share of the sort's memory */
    MAX_SMALL_LANES = 8,   /* bounds the open files, and the memory for reading ahead */
    LEAST_BYTES_A_READ = 40,
    LEAST_THREAD_MEMORY = 8 << 20, /* for a sort, so that its bins need no splitting */
};

typedef struct {
    const SamplesOptions *options;
    Crew crew;
    SampleSummary summary;
    int runs_at_once;
    bool *is_small;   /* of each run */
    bool takes_small; /* in the loop that is under way */
} Samples;

/* 0 when that can't be told, as for a pipe. */
static uint64_t input_bytes(const RunOptions *run) {
    uint64_t bytes = 1;
    struct stat status;
    for (const InputOptions *input = run->inputs; input < run->inputs + run->input_count; input++)
        for (int i = 0; i < 2 && input->reader.paths[i]; i++) {
            if (stat(input->reader.paths[i], &status) != 0 || !S_ISREG(status.st_mode))
                return 0;
            bytes += (uint64_t)status.st_size;
        }
    return bytes;
}

/* Sets which samples are small, and how many of those overlap. Returns the reads to expect, as crew_start takes them.
 */
static uint64_t plan(Samples *samples) {
    const SamplesOptions *options = samples->options;
    int most = min_int(MAX_RUNS_AT_ONCE, options->runs->threads + 1), small = 0;
    size_t share = options->runs->post.sort.memory / (size_t)most;
    uint64_t total = 0;
    bool is_known = true;
    for (int i = 0; i < options->count; i++) {
        uint64_t bytes = input_bytes(&options->runs[i]);
        samples->is_small[i] = bytes > 0 && share >= MIN_SORT_MEMORY && bytes * SORT_BYTES_A_BYTE <= share &&
                               options->runs[i].input_count <= MAX_SMALL_LANES;
        small += samples->is_small[i];
        is_known &= bytes > 0;
        total += bytes;
    }
    samples->runs_at_once = max_int(1, min_int(most, small));
    return is_known ? 1 + total / LEAST_BYTES_A_READ : 0;
}

/* No more than lets each thread hold the whole sample. A sort spreads its blocks over all that it is given, and
 * clearing those pages would take longer than sorting. */
static size_t small_sort_memory(const Samples *samples, const RunOptions *run) {
    int64_t each = max_int64((int64_t)input_bytes(run) * SORT_BYTES_A_BYTE, LEAST_THREAD_MEMORY);
    return (size_t)min_int64(each * run->threads, (int64_t)(run->post.sort.memory / (size_t)samples->runs_at_once));
}

/* Fails only when the samples after it would too. */
static bool run_sample(void *context, size_t number, int seat, Error *error) {
    Samples *samples = context;
    if (samples->is_small[number] != samples->takes_small)
        return true;
    Run run = {.options = &samples->options->runs[number],
               .crew = &samples->crew,
               .seat = seat,
               .neighbours = samples->takes_small ? samples->runs_at_once - 1 : 0,
               .sort_memory = samples->takes_small ? small_sort_memory(samples, &samples->options->runs[number]) : 0,
               .progress.started = clock_seconds()};
    Error problem;
    log_set_label(run.options->sample);
    bool done = run_open(&run, &problem) && run_read_openings(&run, &problem) && run_start(&run, &problem) &&
                run_align(&run, &problem) && run_finish(&run, &problem);
    summary_add(&samples->summary, &run, done ? NULL : &problem);
    run_free(&run);
    log_set_label(NULL);
    return crew_check(&samples->crew, error);
}

static bool run_all(Samples *samples, Error *error) {
    size_t count = (size_t)samples->options->count;
    if (!(samples->is_small = allocate_zeroed(count, sizeof(bool), error)))
        return false;
    uint64_t expected_reads = plan(samples);
    if (!crew_load(&samples->crew, error) || !crew_start(&samples->crew, expected_reads, samples->runs_at_once, error))
        return false;
    samples->takes_small = true;
    if (!parallel_for(samples->runs_at_once, count, run_sample, samples, error))
        return false;
    samples->takes_small = false;
    if (!parallel_for(1, count, run_sample, samples, error))
        return false;
    crew_halt(&samples->crew);
    crew_report(&samples->crew);
    return true;
}

bool samples_run(const SamplesOptions *options, Error *error) {
    double started = clock_seconds();
    Samples samples = {.options = options};
    Buffer folders = {0};
    bool done = crew_init(&samples.crew, options->runs, error) && make_sample_folders(options, &folders, error) &&
                check_sample_files(options, error) &&
                summary_open(&samples.summary, options, samples.crew.index_path, error) && run_all(&samples, error) &&
                summary_finish(&samples.summary, error);
    summary_free(&samples.summary);
    remove_empty_folders(&folders);
    crew_close(&samples.crew);
    free(samples.is_small);
    if (done)
        log_info("time: %.2f s for %d sample%s", clock_seconds() - started, options->count, plural(options->count));
    return done;
}
