/* The CPU threads: they parse, align or seed, and encode. */
#include "log.h"
#include "run.h"

typedef struct {
    Run *run;
    Thread *thread;
    CpuWorker *aligner; /* NULL when the cards do everything */
    Encoder *encoder;
} Worker;

static void parse(const Worker *worker, Slot *slot) {
    const ReadBatch *batch = reader_parse(worker->run->reader, slot->chunk, &slot->error);
    if (batch)
        slot->batch = *batch;
    slot->state = batch ? SLOT_PARSED : SLOT_FAILED;
}

static bool prepare(const Run *run, Slot *slot, Error *error) {
    if (!slot->job)
        slot->job = job_new(run->engines.gpu_count > 0, error);
    const InsertModel *model = slot->batch.paired && !slot->is_trial ? &run->model : NULL;
    return slot->job && job_prepare(slot->job, &slot->batch, model, error);
}

/* Takes a slot as far as the CPU can, and hands it on. */
static bool advance(const Worker *worker, Slot *slot, Error *error) {
    Run *run = worker->run;
    double since = clock_seconds();
    if (slot->state == SLOT_CUT)
        parse(worker, slot);
    if (slot->state == SLOT_PARSED) {
        bool on_gpu = run->engines.gpu_count > 0;
        if (!prepare(run, slot, error))
            return false;
        slot_charge(slot, STAGE_PARSE, &since);
        if (worker->aligner && !(on_gpu ? cpu_seed : cpu_align)(worker->aligner, slot->job, error))
            return false;
        slot_charge(slot, STAGE_CPU, &since);
        slot->state = on_gpu ? SLOT_PARSED : SLOT_ALIGNED;
    }
    if (slot->state == SLOT_ALIGNED && !slot->is_trial) {
        BatchResults results = job_results(slot->job);
        if (!encoder_run(worker->encoder, &slot->batch, &results, slot->first_read, &slot->encoded, error))
            return false;
        tally_batch(worker->thread->tally, &slot->batch, &results);
        slot_charge(slot, STAGE_ENCODE, &since);
    }
    flow_put(&run->flow, slot->state == SLOT_PARSED ? QUEUE_GPU : QUEUE_DONE, slot);
    return true;
}

static bool work(Worker *worker, Error *error) {
    Run *run = worker->run;
    /* A worker pins its jobs' memory, which would start CUDA on card 0 unless the thread has chosen another. */
    CardInfo card;
    if (run->engines.first_card != 0 && !card_open(run->engines.first_card, &card, error))
        return false;
    const OutputOptions *output = &run->options->output;
    const Index *index = run->engines.index;
    if (!(worker->encoder = encoder_new(output, index, output_sort(run->output), worker->thread->number, error)) ||
        !(worker->thread->tally = tally_new(index, output->statistics_path, output->split_as_secondary, error)))
        return false;
    if (run->engines.first_card_deflates && !encoder_use_card(worker->encoder, run->engines.first_card, error))
        return false;
    if (run->engines.cpu) {
        worker->aligner = cpu_worker_new(run->engines.cpu, error);
        if (!worker->aligner)
            return false;
    }
    for (Slot *slot = flow_take(&run->flow, QUEUE_WORK); slot; slot = flow_take(&run->flow, QUEUE_WORK))
        if (!advance(worker, slot, error))
            return false;
    return true;
}

void *worker_main(void *argument) {
    Worker worker = {.run = ((Thread *)argument)->run, .thread = argument};
    Error error;
    if (!work(&worker, &error))
        flow_stop(&worker.run->flow, &error);
    cpu_worker_free(worker.aligner);
    encoder_free(worker.encoder);
    return NULL;
}
