/* What the steps use to queue work on the device. */
#include "steps.h"

uint32_t run_fragments(const JobRun *run) {
    return run->work.context.reads.count / reads_a_fragment(&run->work.context);
}

bool run_is_smallest_piece(const JobRun *run) {
    return run->work.context.reads.count <= (run->job->has_mates ? 2U : 1U);
}

void run_stage(JobRun *run, Stage stage, uint32_t count) {
    if (count > 0)
        run->device->run(run->device, &run->code->stages[stage], &run->work, count);
}

bool run_scan(JobRun *run, uint32_t *values, uint32_t count) {
    Device *device = run->device;
    void *scratch = arena_borrow(&run->arena, device->scratch_bytes(count + 1));
    if (!scratch)
        return false;
    device->scan(device, values, count, scratch);
    device->copy(device, &run->work.counts->scanned, values + count, sizeof *values);
    return true;
}

uint64_t *run_sort(JobRun *run, const uint64_t *keys, uint32_t count, int first_bit, int group_bit, int end_bit) {
    uint64_t *sorted;
    TAKE_BRIEF(&run->arena, sorted, count);
    void *scratch = arena_borrow(&run->arena, run->device->scratch_bytes(count));
    if (!scratch)
        return NULL;
    if (count > 0)
        run->device->sort(run->device, keys, sorted, count, first_bit, group_bit, end_bit, scratch);
    return sorted;
}
