/* Everything that comes before the first batch. */
#include <stdlib.h>
#include <string.h>

#include "log.h"
#include "parallel.h"
#include "run.h"

enum {
    /* Long enough to fill the CPU's vectors and hide the queues' cost, and short enough to stay in the cache. */
    CPU_BATCH_READS = 4000,
    /* Batches are sized as if reads were at least this long, since longer ones may follow the head. */
    SHORTEST_ASSUMED_READ = 75,
    /* Slots for the cutter and the writer to hold, and for one to wait behind each. */
    SPARE_SLOTS = 4,
};

/* Opens what a mistake on the command line can break, before anything large is loaded. */
static bool open_files(Run *run, const char *index_path, Error *error) {
    const RunOptions *options = run->options;
    char *fasta_path = allocate_zeroed(strlen(index_path) + 1, 1, error);
    if (!fasta_path)
        return false;
    memcpy(fasta_path, index_path, stem_length(index_path));
    const char *inputs[] = {index_path, fasta_path, options->input.paths[0], options->input.paths[1], NULL};
    run->output = output_open(&options->output, inputs, error);
    free(fasta_path);
    if (run->output)
        run->reader = reader_open(&options->input, error);
    return run->reader != NULL;
}

static bool cut_head(Run *run, Error *error) {
    const RunOptions *options = run->options;
    Head *head = &run->head;
    if (options->batch_size && (options->has_insert || !options->output.paired))
        return true;
    head->chunk = read_chunk_new(error);
    if (!head->chunk || !reader_cut(run->reader, head->chunk, INSERT_SAMPLE_PAIRS, &head->fragments, error))
        return false;
    head->progress = reader_progress(run->reader);
    return true;
}

enum { LOAD_ENGINES, LOAD_HEAD, LOADING_PARTS };

typedef struct {
    Run *run;
    const char *index_path;
    bool has_head;
    Error head_error; /* kept apart, as a failure of the engines causes one too */
} Loading;

static bool load_part(void *context, size_t part, int thread, Error *error) {
    (void)thread;
    Loading *loading = context;
    Run *run = loading->run;
    if (part == LOAD_HEAD) {
        loading->has_head = cut_head(run, &loading->head_error);
        return true;
    }
    if (engines_open(&run->engines, run->options, loading->index_path, error))
        return true;
    reader_cancel(run->reader);
    return false;
}

static bool load(Run *run, const char *index_path, Error *error) {
    Loading loading = {.run = run, .index_path = index_path};
    if (!parallel_for(LOADING_PARTS, LOADING_PARTS, load_part, &loading, error))
        return false;
    if (!loading.has_head) {
        *error = loading.head_error;
        return false;
    }
    if (run->head.fragments == 0)
        return true;
    run->head.batch = reader_parse(run->reader, run->head.chunk, error);
    return run->head.batch != NULL;
}

static int64_t assumed_read_length(const ReadBatch *head) {
    int64_t bases = 0;
    for (uint32_t i = 0; head && i < head->count; i++)
        bases += batch_reads(head)[i].length;
    return max_int64(bases ? bases / head->count : 0, SHORTEST_ASSUMED_READ);
}

static uint32_t choose_batch_size(const Run *run) {
    if (run->options->batch_size)
        return (uint32_t)run->options->batch_size;
    int64_t reads = run->engines.gpu_count ? MAX_BATCH_READS : CPU_BATCH_READS;
    for (int i = 0; i < run->engines.gpu_count; i++)
        reads = min_int64(reads, (int64_t)gpu_batch_bases(run->engines.gpus[i]) / assumed_read_length(run->head.batch));
    return (uint32_t)max_int64(1, reads / reads_per_fragment(run->options));
}

/* A slot for every worker and lane. On the CPU, where batches are small and their times vary much, there are twice as
 * many, so that one slow batch doesn't hold up the other workers. */
static int count_slots(const Run *run) {
    int count = SPARE_SLOTS + run->options->threads * (run->engines.gpu_count ? 1 : 2);
    for (int i = 0; i < run->engines.gpu_count; i++)
        count += gpu_lanes(run->engines.gpus[i]);
    return count;
}

bool run_start(Run *run, Error *error) {
    bool bisulfite = run->options->settings.bisulfite != BISULFITE_NONE;
    const char *index_path = run->index_path =
        (bisulfite ? index_find_bisulfite : index_find)(run->options->index_name, error);
    if (!index_path)
        return false;
    bool loaded = open_files(run, index_path, error);
    if (loaded) {
        log_info("index: %s", index_path);
        loaded = load(run, index_path, error);
    }
    if (!loaded)
        return false;
    run->batch_size = choose_batch_size(run);
    return flow_init(&run->flow, count_slots(run), error) && output_start(run->output, run->engines.index, error);
}

void run_free(Run *run) {
    output_close(run->output);
    engines_close(&run->engines);
    flow_free(&run->flow);
    read_chunk_free(run->head.chunk);
    reader_close(run->reader);
    free(run->index_path);
}
