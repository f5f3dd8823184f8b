/* The thread that cuts the inputs into batches. */
#include "run.h"

/* Several inputs take turns of this many reads. A turn is about what a file reads ahead, so all of them inflate at
 * once. It is fixed, so that the output's order doesn't follow the batch size. */
enum { TURN_READS = 1 << 17 };
_Static_assert((int)LEADING_READS < (int)TURN_READS, "the leading reads lie within their input's first turn");

typedef struct {
    Run *run;
    Input *input;
    uint32_t turn_reads; /* of this turn, so far */
    uint64_t reads;      /* of the run, so far */
} Cutter;

/* Where a batch that starts at read `first` of the leading reads ends: by `limit`, unless that would separate two
 * mates. */
static uint32_t leading_batch_end(const Run *run, const Input *input, uint32_t first, uint32_t limit) {
    uint32_t end = (uint32_t)min_int64(min_int64((int64_t)first + run->batch_reads, limit), input->leading.count);
    return end + (mate_offset(&input->leading, end - 1) > 0);
}

void slot_take_reads(Slot *slot, const Input *input, const ReadBatch *reads, uint32_t first, uint32_t end) {
    slot->state = SLOT_PARSED;
    slot->input = input;
    slot->batch = *reads;
    slot->batch.count = end - first;
    slot->batch.reads.data += sizeof(Read) * first;
    slot->batch.originals = reads->originals ? reads->originals + first : NULL;
    slot->batch.reads.size = slot->batch.reads.capacity = sizeof(Read) * slot->batch.count;
}

/* Gives the slot the shard's next leading reads, if any are left. */
static uint32_t cut_leading(const Run *run, Input *input, Slot *slot) {
    Shard shard = run->options->shard;
    while (input->leading_sent < input->leading.count) {
        uint32_t first = input->leading_sent, stripe_end = (first / SHARD_STRIPE_READS + 1) * SHARD_STRIPE_READS;
        input->leading_sent = leading_batch_end(run, input, first, shard.count > 1 ? stripe_end : UINT32_MAX);
        input->progress = input->leading_progress * input->leading_sent / input->leading.count;
        if (shard_holds(shard, first)) {
            slot_take_reads(slot, input, &input->leading, first, input->leading_sent);
            return slot->batch.count;
        }
    }
    return 0;
}

static bool cut_input(const Cutter *cutter, Slot *slot, uint32_t *count) {
    const Run *run = cutter->run;
    Input *input = cutter->input;
    *count = cut_leading(run, input, slot);
    if (*count > 0)
        return true;
    if (!slot->chunk)
        slot->chunk = read_chunk_new(&slot->error);
    uint32_t wanted = run->batch_reads;
    if (run->input_count > 1)
        wanted = (uint32_t)min_int64(wanted, TURN_READS - cutter->turn_reads);
    if (!slot->chunk || !reader_cut(input->reader, slot->chunk, run->options->shard, wanted, count, &slot->error))
        return false;
    slot->state = SLOT_CUT;
    slot->input = input;
    input->progress = reader_progress(input->reader);
    return true;
}

/* False when every input has ended. */
static bool start_next_turn(Cutter *cutter) {
    Run *run = cutter->run;
    cutter->turn_reads = 0;
    for (int tried = 0; tried < run->input_count; tried++) {
        cutter->input = &run->inputs[(cutter->input - run->inputs + 1) % run->input_count];
        if (!cutter->input->ended)
            return true;
    }
    return false;
}

static double mean_progress(const Run *run) {
    double sum = 0;
    for (const Input *input = run->inputs; input < run->inputs + run->input_count; input++) {
        if (input->progress < 0)
            return -1;
        sum += input->progress;
    }
    return sum / run->input_count;
}

static void cut(Cutter *cutter, Slot *slot) {
    uint32_t count = 0;
    while (count == 0) {
        if ((cutter->input->ended || cutter->turn_reads >= TURN_READS) && !start_next_turn(cutter)) {
            slot->state = SLOT_END;
            return;
        }
        if (!cut_input(cutter, slot, &count)) {
            slot->state = SLOT_FAILED;
            return;
        }
        cutter->input->ended = count == 0;
    }
    slot->progress = mean_progress(cutter->run);
    slot->first_read = cutter->reads;
    cutter->reads += count;
    cutter->turn_reads += count;
}

void *cutter_main(void *argument) {
    Run *run = ((Thread *)argument)->run;
    Cutter cutter = {.run = run, .input = run->inputs};
    for (bool more = true; more;) {
        Slot *slot = flow_begin(&run->flow);
        if (!slot)
            break;
        Times since = times_now();
        slot->is_trial = false;
        cut(&cutter, slot);
        times_add_since(&slot->spent[ACTIVITY_READ], &since);
        more = slot->state != SLOT_END && slot->state != SLOT_FAILED;
        flow_put(&run->flow, more ? QUEUE_WORK : QUEUE_DONE, slot);
    }
    return NULL;
}
