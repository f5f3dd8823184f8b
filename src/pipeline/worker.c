/* The CPU threads: they parse, align or seed, and encode. */
#include <unistd.h>

#include "run.h"

/* Beside a GPU, the threads outnumber the cores. The one writer, cutter and delegator must not wait their turn. */
enum { WORKER_NICENESS = 5 };

typedef struct {
    Crew *crew;
    int number;
    CpuWorker *aligner; /* NULL when the cards do everything */
} Worker;

static void parse(Parcel *parcel) {
    const ReadBatch *batch = reader_parse(parcel->input->reader, parcel->chunk, &parcel->error);
    if (batch)
        parcel->batch = *batch;
    parcel->state = batch ? PARCEL_PARSED : PARCEL_FAILED;
}

static bool prepare(const Crew *crew, Parcel *parcel, Error *error) {
    if (!parcel->job)
        parcel->job = job_new(crew->aligners.gpu_count > 0, error);
    Subsets *subsets = &parcel->subsets;
    if (!parcel->job || !subsets_select(subsets, &parcel->batch, parcel->models, error) ||
        !job_prepare(parcel->job, &subsets->reads, subsets->library ? &subsets->library->inference.model : NULL, error))
        return false;
    job_use_junctions(parcel->job, parcel->run->junctions->sets);
    if (parcel->is_trial)
        job_skip_reseeding(parcel->job);
    return true;
}

/* With a card, that leaves the parcel to be aligned there. */
static bool align(const Worker *worker, Parcel *parcel, Times *since, Error *error) {
    bool on_gpu = worker->crew->aligners.gpu_count > 0;
    if (!prepare(worker->crew, parcel, error))
        return false;
    times_add_since(&parcel->spent[ACTIVITY_PARSE], since);
    if (worker->aligner && !(on_gpu ? cpu_seed : cpu_align)(worker->aligner, parcel->job, error))
        return false;
    times_add_since(&parcel->spent[ACTIVITY_CPU], since);
    parcel->state = on_gpu ? PARCEL_PARSED : PARCEL_ALIGNED;
    return true;
}

/* A worker that gets none of a small sample's batches then costs it nothing. */
static bool equip(Run *run, int worker, Error *error) {
    WorkerShare *share = &run->shares[worker];
    if (share->encoder)
        return true;
    if ((!share->tally && !(share->tally = sink_new_tally(&run->sink, error))) ||
        !(share->encoder = encoder_new(&run->options->output, run->crew->aligners.index, error)))
        return false;
    encoder_use_genes(share->encoder, &run->crew->annotations.genes, &run->crew->annotated_junctions.sets->table);
    if (worker < run->crew->formatters.count)
        encoder_use_formatter(share->encoder, run->crew->formatters.list[worker]);
    output_equip_encoder(run->sink.output, share->encoder, worker);
    return true;
}

/* Counts a slice and gives it to the sort, while encoding has left it in the cache or on the card. */
static bool take_slice(int worker, Parcel *parcel, const BatchResults *results, const EncodedSlice *slice,
                       uint64_t *next_read, Error *error) {
    const Sink *sink = &parcel->run->sink;
    const ReadBatch *batch = &parcel->batch;
    Tally *tally = parcel->run->shares[worker].tally;
    if ((sink->qc && !qc_add_slice(sink->qc, worker, batch, slice->reads, error)) ||
        (sink->expression && !expression_add_slice(sink->expression, worker, batch, results, slice->reads, error)))
        return false;
    if (slice->on_card)
        return tally_piece(tally, slice->on_card, results, error) &&
               sort_add_piece(sink->sort, worker, slice->on_card, next_read, error);
    tally_slice(tally, batch, results, slice->reads);
    return !sink->sort || sort_add(sink->sort, worker, slice->records->data, slice->records->size, next_read, error);
}

static bool encode_slices(const Worker *worker, Parcel *parcel, const BatchResults *results, Error *error) {
    WorkerShare *share = &parcel->run->shares[worker->number];
    uint64_t next_read = parcel->first_read;
    if (!equip(parcel->run, worker->number, error) ||
        !encoder_start(share->encoder, &parcel->batch, results, &parcel->encoded, error))
        return false;
    for (EncodedSlice slice = {0}; slice.reads.end < parcel->batch.count;)
        if (!encoder_next(share->encoder, &slice, error) ||
            !take_slice(worker->number, parcel, results, &slice, &next_read, error))
            return false;
    return encoder_finish(share->encoder, error);
}

/* A first pass does this in place of encoding. */
static bool list_batch_crossings(Parcel *parcel, const BatchResults *results, Error *error) {
    const Reference *reference = index_reference(parcel->run->crew->aligners.index);
    parcel->crossings.size = 0;
    for (uint32_t first = 0; first < parcel->batch.count; first++)
        if (mate_offset(&parcel->batch, first) >= 0 &&
            !list_crossings(fragment_from(&parcel->batch, results, first), reference, &parcel->crossings, error))
            return false;
    return true;
}

/* `*is_whole` is false, and nothing is encoded, while a subset of the batch is still to be aligned. */
static bool encode(const Worker *worker, Parcel *parcel, bool *is_whole, Error *error) {
    Subsets *subsets = &parcel->subsets;
    BatchResults results = job_results(parcel->job);
    if (subsets->library)
        library_watch(subsets->library, &results, subsets->reads.count / 2);
    if (!subsets_keep(subsets, &results, is_whole, error))
        return false;
    if (!*is_whole)
        return true;
    results = subsets->is_whole ? results : kept_results(&subsets->kept);
    if (parcel->run->candidates)
        return list_batch_crossings(parcel, &results, error);
    parcel->batch.read_group = parcel->input->read_group;
    return encode_slices(worker, parcel, &results, error);
}

/* Takes a parcel as far as the CPU can, and hands it on. A failure is its run's alone. */
static void advance(const Worker *worker, Parcel *parcel) {
    Times since = times_now();
    if (parcel->state == PARCEL_CUT)
        parse(parcel);
    if (parcel->state == PARCEL_PARSED && !align(worker, parcel, &since, &parcel->error))
        parcel->state = PARCEL_FAILED;
    QueueId next = QUEUE_GPU;
    if (parcel->state == PARCEL_ALIGNED && !parcel->is_trial) {
        if (!insert_check_confirm(parcel))
            return;
        bool is_whole = true;
        if (!encode(worker, parcel, &is_whole, &parcel->error))
            parcel->state = PARCEL_FAILED;
        else if (!is_whole)
            parcel->state = PARCEL_PARSED;
        times_add_since(&parcel->spent[ACTIVITY_ENCODE], &since);
        next = QUEUE_WORK;
    }
    if (parcel->state == PARCEL_PARSED)
        flow_put(&worker->crew->flow, next, parcel);
    else
        flow_finish(&worker->crew->flow, parcel);
}

static bool start_worker(Worker *worker, Error *error) {
    const Aligners *aligners = &worker->crew->aligners;
    /* A worker pins its jobs' memory, which would start CUDA on card 0 unless the thread has chosen another. */
    CardInfo card;
    if (aligners->first_card != 0 && !card_open(aligners->first_card, &card, error))
        return false;
    if (aligners->gpu_count > 0)
        (void)!nice(WORKER_NICENESS); /* on Linux, of this thread alone */
    return !aligners->cpu || (worker->aligner = cpu_worker_new(aligners->cpu, error));
}

void *worker_main(void *argument) {
    const Thread *thread = argument;
    Worker worker = {.crew = thread->crew, .number = thread->number};
    Flow *flow = &worker.crew->flow;
    Error error;
    if (!start_worker(&worker, &error))
        flow_stop(flow, &error);
    for (Parcel *parcel; (parcel = flow_take(flow, QUEUE_WORK));)
        advance(&worker, parcel);
    cpu_worker_free(worker.aligner);
    return NULL;
}
