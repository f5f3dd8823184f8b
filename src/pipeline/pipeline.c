/* One run, with a crew of its own. */
#include "pipeline/pipeline.h"

#include "run.h"
#include "support/log.h"
#include "support/parallel.h"

enum { LOAD_CREW, LOAD_OPENINGS, LOADING_TASKS };
enum { LARGE_BAM_BYTES = 256 << 20 }; /* of BAM or CRAM, which then holds millions of reads */

typedef struct {
    Run *run;
    bool starts_early; /* the crew does, beside the openings */
    bool has_openings;
    Error opening_error; /* kept apart, as a failure of the crew causes one too */
} Loading;

static bool load_task(void *context, size_t task, int thread, Error *error) {
    (void)thread;
    Loading *loading = context;
    if (task == LOAD_OPENINGS) {
        loading->has_openings = run_read_openings(loading->run, &loading->opening_error);
        return true;
    }
    Crew *crew = loading->run->crew;
    if (crew_load(crew, error) && (!loading->starts_early || crew_start(crew, 0, 1, error)))
        return true;
    run_cancel_reading(loading->run);
    return false;
}

/* Its opening may take reading it whole. So the crew doesn't wait to learn that there are many reads, and its card
 * inflates the file. */
static bool has_large_bam(const Run *run) {
    for (const Input *input = run->inputs; input < run->inputs + run->input_count; input++)
        if (input->options->is_named_as_bam && reader_stamp(input->reader, 0)->opened.st_size >= LARGE_BAM_BYTES)
            return true;
    return false;
}

static bool load(Run *run, Error *error) {
    Loading loading = {.run = run, .starts_early = has_large_bam(run)};
    if (!parallel_for(LOADING_TASKS, LOADING_TASKS, load_task, &loading, error))
        return false;
    if (!loading.has_openings)
        *error = loading.opening_error;
    return loading.has_openings && (loading.starts_early || crew_start(run->crew, run_expected_reads(run), 1, error));
}

/* The crew halts before the sort's last passes, which then have the cores and the workers' memory. */
static bool align(Run *run, Error *error) {
    Progress *progress = &run->progress;
    double cpu_before = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    bool done = run_start(run, error) && run_align(run, error);
    crew_halt(run->crew);
    progress->aligning_cpu_seconds = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_before;
    progress->seconds[ACTIVITY_GPU] = run->crew->cards_busy.wall;
    progress->cpu_seconds[ACTIVITY_GPU] = run->crew->cards_busy.cpu;
    return done;
}

bool pipeline_run(const RunOptions *options, Error *error) {
    Crew crew;
    Run run = {.options = options, .crew = &crew, .progress.started = clock_seconds()};
    /* What a mistake on the command line can break is opened before anything large is loaded. */
    bool done = crew_init(&crew, options, error) && run_open(&run, error) && load(&run, error) && align(&run, error) &&
                run_finish(&run, error);
    if (done)
        crew_report(&crew);
    run_free(&run);
    crew_close(&crew);
    if (done)
        progress_log_end(&run.progress);
    return done;
}
