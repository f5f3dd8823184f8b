#include "crew.h"

#include <stdlib.h>

#include "sort/sort.h"
#include "statistics/statistics.h"
#include "support/avx2.h"
#include "support/log.h"
#include "support/parallel.h"

/* For each run: parcels for the cutter and the writer to hold. And for all: one to wait behind each. */
enum { PARCELS_A_RUN = 2, SPARE_PARCELS = 2 };

bool crew_init(Crew *crew, const RunOptions *options, Error *error) {
    *crew = (Crew){.options = options, .halting = PTHREAD_MUTEX_INITIALIZER};
    use_avx2 &= options->engine.vectors != VECTORS_PORTABLE;
    crew->index_path = index_find(options->index_name, options->settings.bisulfite != BISULFITE_NONE, error);
    return crew->index_path != NULL;
}

bool crew_load(Crew *crew, Error *error) {
    log_info("index: %s", crew->index_path);
    return aligners_open(&crew->aligners, crew->options, crew->index_path, error);
}

/* A parcel for every worker and GPU stream. On the CPU, where batches are small and their times vary much, there are
 * twice as many, so that one slow batch doesn't hold up the other workers. When a card formats, encoding takes longer
 * and less evenly, so more batches wait for their turn to be written. */
static int count_parcels(const Crew *crew, int runs_at_once) {
    const Aligners *aligners = &crew->aligners;
    int count = SPARE_PARCELS + PARCELS_A_RUN * runs_at_once + crew->options->threads * (aligners->gpu_count ? 1 : 2);
    if (crew->formatters.count > 0)
        count += crew->options->threads / 2;
    for (int i = 0; i < aligners->gpu_count; i++)
        count += gpu_streams(aligners->gpus[i]);
    return count;
}

static bool add_thread(Crew *crew, void *(*body)(void *), Gpu *gpu, Error *error) {
    Thread *thread = &crew->threads[crew->thread_count];
    *thread = (Thread){.crew = crew, .number = crew->thread_count, .gpu = gpu};
    if (!start_thread(&thread->handle, body, thread, error))
        return false;
    crew->thread_count++;
    return true;
}

static bool start_threads(Crew *crew, Error *error) {
    crew->threads = allocate_zeroed((size_t)crew->options->threads + MAX_CARDS, sizeof(Thread), error);
    bool ok = crew->threads != NULL;
    for (int i = 0; ok && i < crew->options->threads; i++)
        ok = add_thread(crew, worker_main, NULL, error);
    for (int i = 0; ok && i < crew->aligners.gpu_count; i++)
        ok = add_thread(crew, delegator_main, crew->aligners.gpus[i], error);
    return ok;
}

enum { START_ALIGNERS, START_ANNOTATIONS, STARTING_TASKS };

typedef struct {
    Crew *crew;
    uint64_t expected_reads;
    int runs_at_once;
} Starting;

static bool start_task(void *context, size_t task, int thread, Error *error) {
    (void)thread;
    const Starting *starting = context;
    Crew *crew = starting->crew;
    const RunOptions *options = crew->options;
    if (task == START_ALIGNERS)
        return aligners_start(&crew->aligners, options, starting->expected_reads, starting->runs_at_once, error);
    return annotations_open(&crew->annotations, &options->post, options->output.sorted, crew->aligners.index,
                            options->threads, error);
}

/* If the card can't run what follows formatting for a sort, the host formats. */
static void load_sorting_stages(CardFormatters *formatters) {
    Error problem;
    sort_load_stages(formatters->device);
    tally_load_stage(formatters->device);
    if (formatters->device->wait(formatters->device, &problem))
        return;
    log_warning("%s; the records are formatted on the CPU", problem.message);
    card_formatters_close(formatters);
}

static bool open_card_output(Crew *crew, int runs_at_once, Error *error) {
    const RunOptions *options = crew->options;
    const Aligners *aligners = &crew->aligners;
    if (aligners->gpu_count == 0)
        return true;
    for (int i = 0; aligners->first_card_deflates && i < runs_at_once; i++)
        if (!card_deflaters_open(&crew->deflaters[i], aligners->first_card, &options->output, error))
            return false;
    crew->sort_card = sort_card_open(&aligners->sorting, aligners->sorting_bytes);
    FormattingCard card = {.card = aligners->first_card,
                           .bytes = aligners->formatting_bytes,
                           .reference = gpu_reference(aligners->gpus[0]),
                           .annotated = crew->annotated_junctions.sets[1].table,
                           .is_timed = options->engine.profile};
    if (!card_formatters_open(&crew->formatters, &options->output, aligners->index, &card, error))
        return false;
    if (options->output.sorted && crew->formatters.count > 0)
        load_sorting_stages(&crew->formatters);
    return true;
}

bool crew_start(Crew *crew, uint64_t expected_reads, int runs_at_once, Error *error) {
    const RunOptions *options = crew->options;
    Aligners *aligners = &crew->aligners;
    bool ok = parallel_for(STARTING_TASKS, STARTING_TASKS, start_task, &(Starting){crew, expected_reads, runs_at_once},
                           error);
    return ok &&
           share_annotated_junctions(&crew->annotated_junctions, &crew->annotations.genes.junctions.table,
                                     options->settings.max_intron, aligners, error) &&
           open_card_output(crew, runs_at_once, error) &&
           flow_init(&crew->flow, count_parcels(crew, runs_at_once), error) && start_threads(crew, error);
}

bool crew_check(Crew *crew, Error *error) {
    return flow_check(&crew->flow, error) &&
           (!crew->annotations.sites || known_sites_check(crew->annotations.sites, error));
}

void crew_halt(Crew *crew) {
    pthread_mutex_lock(&crew->halting);
    if (crew->thread_count > 0)
        flow_stop(&crew->flow, NULL);
    for (; crew->thread_count > 0; crew->thread_count--) {
        Thread *thread = &crew->threads[crew->thread_count - 1];
        pthread_join(thread->handle, NULL);
        crew->cards_busy.wall += thread->busy.wall;
        crew->cards_busy.cpu += thread->busy.cpu;
    }
    pthread_mutex_unlock(&crew->halting);
}

void crew_report(const Crew *crew) {
    for (int i = 0; i < crew->aligners.gpu_count; i++)
        gpu_report(crew->aligners.gpus[i]);
}

void crew_close(Crew *crew) {
    crew_halt(crew);
    free(crew->threads);
    for (int i = 0; i < MAX_RUNS_AT_ONCE; i++)
        card_deflaters_close(&crew->deflaters[i]);
    card_formatters_close(&crew->formatters);
    sort_card_close(crew->sort_card);
    annotations_free(&crew->annotations);
    shared_junctions_free(&crew->annotated_junctions);
    aligners_close(&crew->aligners);
    flow_free(&crew->flow);
    free(crew->index_path);
}
