/* The thread that cuts the inputs into batches. */
#include "run.h"
#include "support/log.h"

/* Several inputs take turns of this many reads. A turn is about what a file reads ahead, so all of them inflate at
 * once. It is fixed, so that the output's order doesn't follow the batch size. */
enum { TURN_READS = 1 << 17 };

typedef struct {
    Run *run;
    Input *input;
    uint32_t turn_reads; /* of this turn, so far */
    uint64_t reads;      /* of the run, so far */
} Cutter;

/* Gives the parcel the shard's next reads of the input's window, if any are left. Mates stay together. */
static uint32_t cut_window(Input *input, Shard shard, uint32_t wanted, Parcel *parcel) {
    Window *window = input->window;
    while (window && input->window_sent < window->reads.count) {
        uint32_t first = input->window_sent;
        uint64_t position = window->first_read + first;
        int64_t room = shard.count > 1 ? SHARD_STRIPE_READS - (int64_t)(position % SHARD_STRIPE_READS) : wanted;
        uint32_t end = (uint32_t)min_int64(first + min_int64(wanted, room), window->reads.count);
        input->window_sent = end += mate_offset(&window->reads, end - 1) > 0;
        input->progress =
            window->progress * (double)(window->first_read + end) / (double)(window->first_read + window->reads.count);
        if (shard_holds(shard, position)) {
            parcel_take_reads(parcel, window, &window->reads, first, end);
            return parcel->batch.count;
        }
    }
    window_release(window);
    input->window = NULL;
    input->window_sent = 0;
    return 0;
}

/* `*count` may be 0 though the input goes on. */
static bool cut_input(const Cutter *cutter, Parcel *parcel, uint32_t *count) {
    const Run *run = cutter->run;
    Input *input = cutter->input;
    uint32_t wanted = run->batch_reads;
    if (run->input_count > 1)
        wanted = (uint32_t)min_int64(wanted, TURN_READS - cutter->turn_reads);
    parcel->input = input;
    *count = cut_window(input, run->shard, wanted, parcel);
    if (*count > 0)
        return true;
    if (reader_has_stopped(input->reader))
        return (input->window = window_read(input->reader, &parcel->error)) &&
               insert_check_start(input, &parcel->error);
    if (!parcel->chunk)
        parcel->chunk = read_chunk_new(&parcel->error);
    if (!parcel->chunk || !reader_cut(input->reader, parcel->chunk, run->shard, wanted, count, &parcel->error))
        return false;
    parcel->state = PARCEL_CUT;
    input->progress = reader_progress(input->reader);
    input->ended = *count == 0 && !reader_has_stopped(input->reader);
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

static void cut(Cutter *cutter, Parcel *parcel) {
    uint32_t count = 0;
    while (count == 0) {
        if (cutter->run->is_cancelled ||
            ((cutter->input->ended || cutter->turn_reads >= TURN_READS) && !start_next_turn(cutter))) {
            parcel->state = PARCEL_END;
            return;
        }
        if (!cut_input(cutter, parcel, &count)) {
            parcel->state = PARCEL_FAILED;
            return;
        }
    }
    parcel->progress = mean_progress(cutter->run);
    parcel->first_read = cutter->reads;
    cutter->reads += count;
    cutter->turn_reads += count;
}

void *cutter_main(void *argument) {
    Run *run = argument;
    log_set_label(run->options->sample);
    Cutter cutter = {.run = run, .input = run->inputs};
    for (bool more = true; more;) {
        Parcel *parcel = flow_begin(&run->crew->flow, &run->channel, true);
        if (!parcel)
            break;
        Times since = times_now();
        cut(&cutter, parcel);
        times_add_since(&parcel->spent[ACTIVITY_READ], &since);
        more = parcel->state != PARCEL_END && parcel->state != PARCEL_FAILED;
        parcel->is_last = !more;
        if (more)
            insert_check_pass(cutter.input, parcel);
        else
            flow_finish(&run->crew->flow, parcel);
    }
    return NULL;
}
