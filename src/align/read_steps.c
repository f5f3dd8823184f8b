/* The step that brings a job's reads to the device, and packs and trims them. */
#include "steps.h"

static bool trim_reads(JobRun *run) {
    const Context *context = &run->work.context;
    const Trimming *trimming = &context->settings.trimming;
    TrimList *list = &run->work.trimming;
    uint32_t fragments = context->reads.count / (run->job->has_mates ? 2 : 1);
    if (!trims(&context->settings) && !has_fixed_clips(trimming))
        return true;
    TAKE_BRIEF(&run->arena, list->doubtful, fragments);
    TAKE_BRIEF(&run->arena, list->adapter_table, ADAPTER_TABLE_WORDS);
    if (run->arena.exhausted)
        return false;
    list->count = &run->work.counts->doubtful;
    if (trimming->has_common_adapters) {
        run->device->zero(run->device, list->adapter_table, ADAPTER_TABLE_WORDS * sizeof *list->adapter_table);
        run_stage(run, STAGE_list_adapter_word, (uint32_t)trimming->adapters.count * MAX_ADAPTER_LENGTH);
    }
    run_stage(run, STAGE_trim_plain_pair, fragments);
    run_stage(run, STAGE_trim_fragment, fragments);
    if (trims_poly_a(&context->settings))
        run_stage(run, STAGE_trim_poly_a, context->reads.count);
    return true;
}

bool load_reads(JobRun *run) {
    Work *work = &run->work;
    ReadList *reads = &work->context.reads;
    Device *device = run->device;
    const ReadEntry *given = (const ReadEntry *)run->job->reads.data + run->first_read;
    size_t count = reads->count, bytes = given[count].offset - given[0].offset;
    reads->strand_words = (run->job->max_length + 63) / 64;
    size_t words = count * 2 * (size_t)reads->strand_words;
    ReadArrays *arrays = &work->reads;
    uint8_t *bases;
    reads->entries = TAKE_LASTING(&run->arena, arrays->entries, count);
    reads->bases = TAKE_LASTING(&run->arena, bases, bytes);
    reads->first_base = given[0].offset;
    reads->packed = TAKE_LASTING(&run->arena, arrays->packed, words + 1);
    reads->lengths = TAKE_LASTING(&run->arena, arrays->lengths, count);
    reads->tails = TAKE_LASTING(&run->arena, arrays->tails, count);
    reads->poly_a = TAKE_LASTING(&run->arena, arrays->poly_a, count);
    reads->conversions = TAKE_LASTING(&run->arena, arrays->conversions, count);
    TAKE_LASTING(&run->arena, work->scores, count);
    TAKE_LASTING(&run->arena, work->trial_scores, count);
    TAKE_LASTING(&run->arena, work->candidates.reads, count);
    TAKE_LASTING(&run->arena, work->reseeded.items, count);
    TAKE_LASTING(&run->arena, work->counts, 1);
    if (run->arena.exhausted)
        return false;
    work->reseeded.count = &work->counts->reseeded;
    device->copy(device, arrays->entries, given, count * sizeof *given);
    device->copy(device, bases, (const uint8_t *)run->job->bases.data + reads->first_base, bytes);
    device->zero(device, arrays->packed + words, sizeof *reads->packed);
    device->zero(device, work->counts, sizeof *work->counts);
    run_stage(run, STAGE_pack_read, reads->count);
    return run->job->seeded || trim_reads(run); /* the device that seeded it has */
}
