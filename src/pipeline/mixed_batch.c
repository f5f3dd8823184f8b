#include "mixed_batch.h"

static bool gather(ReadBatch *part, const ReadBatch *batch, bool paired, Error *error) {
    *part = (ReadBatch){.text = batch->text, .reads = part->reads, .paired = paired};
    if (!buffer_reserve(&part->reads, batch->count * sizeof(Read), error))
        return false;
    for (uint32_t i = 0; i < batch->count; i++)
        if ((mate_offset(batch, i) != 0) == paired)
            ((Read *)part->reads.data)[part->count++] = batch_reads(batch)[i];
    return true;
}

bool parts_select(Parts *parts, const ReadBatch *batch, Error *error) {
    if (parts->pairs_are_done)
        return gather(&parts->part, batch, false, error);
    return kept_results_start(&parts->kept, batch->count, error) && gather(&parts->part, batch, true, error) &&
           (parts->part.count > 0 || gather(&parts->part, batch, false, error));
}

bool parts_keep(Parts *parts, const ReadBatch *batch, const BatchResults *results, bool *is_last, Error *error) {
    const ReadBatch *part = &parts->part;
    for (uint32_t to = 0, from = 0; from < part->count; to++)
        if ((mate_offset(batch, to) != 0) == part->paired && !keep_read(&parts->kept, to, results, from++, error))
            return false;
    *is_last = !part->paired || part->count == batch->count;
    parts->pairs_are_done = !*is_last;
    return true;
}

void parts_free(Parts *parts) {
    buffer_free(&parts->part.reads);
    kept_results_free(&parts->kept);
}
