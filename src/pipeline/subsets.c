#include "subsets.h"

/* A single read or a pair. */
typedef struct {
    uint32_t first, reads;
    Library *library;
} Fragment;

static bool is_selected(const Subsets *subsets, const Fragment *fragment) {
    return (fragment->reads == 2) == subsets->reads.paired && fragment->library == subsets->library;
}

static Fragment fragment_at(const ReadBatch *batch, const ModelSet *models, uint32_t first) {
    bool is_pair = mate_offset(batch, first) > 0;
    return (Fragment){first, is_pair ? 2 : 1,
                      is_pair && models ? library_of_read(models, batch, &batch_reads(batch)[first]) : NULL};
}

/* Selects the kind of the first fragment, and leaves none waiting when all are of that kind. */
static bool start_batch(Subsets *subsets, const ReadBatch *batch, const ModelSet *models, Error *error) {
    subsets->reads = *batch;
    subsets->library = fragment_at(batch, models, 0).library;
    subsets->is_whole = true;
    if (!batch->mixed && (!models || models->models->groups.count == 0))
        return true;
    if (!buffer_reserve(&subsets->waiting, batch->count * sizeof(Fragment), error))
        return false;
    Fragment *end = (Fragment *)subsets->waiting.data;
    for (uint32_t first = 0; first < batch->count; first += end++->reads) {
        *end = fragment_at(batch, models, first);
        subsets->is_whole &= is_selected(subsets, end);
    }
    subsets->waiting.size = subsets->is_whole ? 0 : (size_t)((char *)end - subsets->waiting.data);
    return subsets->is_whole || (kept_results_start(&subsets->kept, batch->count, error) &&
                                 buffer_reserve(&subsets->gathered, batch->count * sizeof(Read), error));
}

bool subsets_select(Subsets *subsets, const ReadBatch *batch, const ModelSet *models, Error *error) {
    if (subsets->waiting.size == 0 && !start_batch(subsets, batch, models, error))
        return false;
    if (subsets->is_whole)
        return true;
    const Fragment *fragments = (const Fragment *)subsets->waiting.data;
    ReadBatch *subset = &subsets->reads;
    *subset = (ReadBatch){.text = batch->text, .reads = subsets->gathered, .paired = fragments->reads == 2};
    subsets->library = fragments->library;
    for (size_t i = 0; i < subsets->waiting.size / sizeof *fragments; i++)
        for (uint32_t mate = 0; mate < fragments[i].reads && is_selected(subsets, &fragments[i]); mate++)
            ((Read *)subset->reads.data)[subset->count++] = batch_reads(batch)[fragments[i].first + mate];
    return true;
}

bool subsets_keep(Subsets *subsets, const BatchResults *results, bool *is_last, Error *error) {
    Fragment *fragments = (Fragment *)subsets->waiting.data;
    size_t count = subsets->waiting.size / sizeof *fragments, left = 0;
    for (uint32_t i = 0, from = 0; i < count; i++) {
        if (!is_selected(subsets, &fragments[i])) {
            fragments[left++] = fragments[i];
            continue;
        }
        for (uint32_t mate = 0; mate < fragments[i].reads; mate++)
            if (!keep_read(&subsets->kept, fragments[i].first + mate, results, from++, error))
                return false;
    }
    subsets->waiting.size = left * sizeof *fragments;
    *is_last = left == 0;
    return true;
}

void subsets_forget(Subsets *subsets) {
    subsets->waiting.size = 0;
}

void subsets_free(Subsets *subsets) {
    buffer_free(&subsets->waiting);
    buffer_free(&subsets->gathered);
    kept_results_free(&subsets->kept);
}
