#include "mixed_batch.h"

static bool gather(ReadBatch *subset, const ReadBatch *batch, bool paired, Error *error) {
    *subset = (ReadBatch){.text = batch->text, .reads = subset->reads, .paired = paired};
    if (!buffer_reserve(&subset->reads, batch->count * sizeof(Read), error))
        return false;
    for (uint32_t i = 0; i < batch->count; i++)
        if ((mate_offset(batch, i) != 0) == paired)
            ((Read *)subset->reads.data)[subset->count++] = batch_reads(batch)[i];
    return true;
}

bool mixed_batch_select(MixedBatch *mixed, const ReadBatch *batch, Error *error) {
    if (mixed->pairs_are_done)
        return gather(&mixed->subset, batch, false, error);
    return kept_results_start(&mixed->kept, batch->count, error) && gather(&mixed->subset, batch, true, error) &&
           (mixed->subset.count > 0 || gather(&mixed->subset, batch, false, error));
}

bool mixed_batch_keep(MixedBatch *mixed, const ReadBatch *batch, const BatchResults *results, bool *is_last,
                      Error *error) {
    const ReadBatch *subset = &mixed->subset;
    for (uint32_t to = 0, from = 0; from < subset->count; to++)
        if ((mate_offset(batch, to) != 0) == subset->paired && !keep_read(&mixed->kept, to, results, from++, error))
            return false;
    *is_last = !subset->paired || subset->count == batch->count;
    mixed->pairs_are_done = !*is_last;
    return true;
}

void mixed_batch_free(MixedBatch *mixed) {
    buffer_free(&mixed->subset.reads);
    kept_results_free(&mixed->kept);
}
