/* The thread that cuts the input into batches. */
#include "log.h"
#include "run.h"

void send_head_batch(Run *run, bool is_trial, uint32_t *sent) {
    const Head *head = &run->head;
    uint32_t first = *sent, reads = reads_per_fragment(run->options);
    *sent = (uint32_t)min_int64(first + run->batch_size, head->fragments);
    Slot *slot = flow_begin(&run->flow);
    if (!slot)
        return;
    slot->state = SLOT_PARSED;
    slot->is_trial = is_trial;
    slot->first_read = (uint64_t)first * reads;
    slot->progress = head->progress * *sent / head->fragments;
    slot->batch = *head->batch;
    slot->batch.count = (*sent - first) * reads;
    slot->batch.reads.data += sizeof(Read) * first * reads;
    slot->batch.reads.size = slot->batch.reads.capacity = sizeof(Read) * slot->batch.count;
    flow_put(&run->flow, QUEUE_WORK, slot);
}

static SlotState cut(const Run *run, Slot *slot, uint64_t *reads) {
    if (!slot->chunk)
        slot->chunk = read_chunk_new(&slot->error);
    uint32_t count = 0;
    if (!slot->chunk || !reader_cut(run->reader, slot->chunk, run->batch_size, &count, &slot->error))
        return SLOT_FAILED;
    slot->progress = reader_progress(run->reader);
    slot->first_read = *reads;
    *reads += count * reads_per_fragment(run->options);
    return count ? SLOT_CUT : SLOT_END;
}

void *cutter_main(void *argument) {
    Run *run = ((Thread *)argument)->run;
    for (uint32_t sent = 0; sent < run->head.fragments;)
        send_head_batch(run, false, &sent);
    uint64_t reads = run->head.fragments * reads_per_fragment(run->options);
    for (bool more = true; more;) {
        Slot *slot = flow_begin(&run->flow);
        if (!slot)
            break;
        double since = clock_seconds();
        slot->is_trial = false;
        slot->state = cut(run, slot, &reads);
        slot_charge(slot, STAGE_READ, &since);
        more = slot->state == SLOT_CUT;
        flow_put(&run->flow, more ? QUEUE_WORK : QUEUE_DONE, slot);
    }
    return NULL;
}
