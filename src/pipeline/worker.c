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

static void parse(Slot *slot) {
    const ReadBatch *batch = reader_parse(slot->input->reader, slot->chunk, &slot->error);
    if (batch)
        slot->batch = *batch;
    slot->state = batch ? SLOT_PARSED : SLOT_FAILED;
}

static bool prepare(const Crew *crew, Slot *slot, Error *error) {
    if (!slot->job)
        slot->job = job_new(crew->aligners.gpu_count > 0, error);
    Subsets *subsets = &slot->subsets;
    if (!slot->job || !subsets_select(subsets, &slot->batch, slot->models, error) ||
        !job_prepare(slot->job, &subsets->reads, subsets->library ? &subsets->library->inference.model : NULL, error))
        return false;
    job_use_junctions(slot->job, slot->run->junctions->sets);
    if (slot->is_trial)
        job_skip_reseeding(slot->job);
    return true;
}

/* With a card, that leaves the slot to be aligned there. */
static bool align(const Worker *worker, Slot *slot, Times *since, Error *error) {
    bool on_gpu = worker->crew->aligners.gpu_count > 0;
    if (!prepare(worker->crew, slot, error))
        return false;
    times_add_since(&slot->spent[ACTIVITY_PARSE], since);
    if (worker->aligner && !(on_gpu ? cpu_seed : cpu_align)(worker->aligner, slot->job, error))
        return false;
    times_add_since(&slot->spent[ACTIVITY_CPU], since);
    slot->state = on_gpu ? SLOT_PARSED : SLOT_ALIGNED;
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

/* Each slice is counted, and given to the sort, while encoding has left it in the cache. */
static bool encode_slices(const Worker *worker, Slot *slot, const BatchResults *results, Error *error) {
    RecordSort *sort = slot->run->sink.sort;
    Expression *expression = slot->run->sink.expression;
    Qc *qc = slot->run->sink.qc;
    WorkerShare *share = &slot->run->shares[worker->number];
    uint64_t next_read = slot->first_read;
    if (!equip(slot->run, worker->number, error) ||
        !encoder_start(share->encoder, &slot->batch, results, &slot->encoded, error))
        return false;
    for (EncodedSlice slice = {0}; slice.reads.end < slot->batch.count;) {
        if (!encoder_next(share->encoder, &slice, error))
            return false;
        tally_slice(share->tally, &slot->batch, results, slice.reads);
        if (expression && !expression_add_slice(expression, worker->number, &slot->batch, results, slice.reads, error))
            return false;
        if (sort && !sort_add(sort, worker->number, slice.records->data, slice.records->size, &next_read, error))
            return false;
        if (!sort && qc && !qc_add_slice(qc, worker->number, &slot->batch, slice.reads, error))
            return false;
    }
    return encoder_finish(share->encoder, error);
}

/* `*is_whole` is false, and nothing is encoded, while a subset of the batch is still to be aligned. */
static bool encode(const Worker *worker, Slot *slot, bool *is_whole, Error *error) {
    Subsets *subsets = &slot->subsets;
    BatchResults results = job_results(slot->job);
    if (subsets->library)
        library_watch(subsets->library, &results, subsets->reads.count / 2);
    if (!subsets_keep(subsets, &results, is_whole, error))
        return false;
    if (!*is_whole)
        return true;
    results = subsets->is_whole ? results : kept_results(&subsets->kept);
    if (slot->run->candidates)
        return first_pass_list(slot, &results, error);
    slot->batch.read_group = slot->input->read_group;
    return encode_slices(worker, slot, &results, error);
}

/* Takes a slot as far as the CPU can, and hands it on. A failure is its run's alone. */
static void advance(const Worker *worker, Slot *slot) {
    Times since = times_now();
    if (slot->state == SLOT_CUT)
        parse(slot);
    if (slot->state == SLOT_PARSED && !align(worker, slot, &since, &slot->error))
        slot->state = SLOT_FAILED;
    QueueId next = QUEUE_GPU;
    if (slot->state == SLOT_ALIGNED && !slot->is_trial) {
        bool is_whole = true;
        if (!encode(worker, slot, &is_whole, &slot->error))
            slot->state = SLOT_FAILED;
        else if (!is_whole)
            slot->state = SLOT_PARSED;
        times_add_since(&slot->spent[ACTIVITY_ENCODE], &since);
        next = QUEUE_WORK;
    }
    if (slot->state == SLOT_PARSED)
        flow_put(&worker->crew->flow, next, slot);
    else
        flow_finish(&worker->crew->flow, slot);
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
    for (Slot *slot; (slot = flow_take(flow, QUEUE_WORK));)
        advance(&worker, slot);
    cpu_worker_free(worker.aligner);
    return NULL;
}
