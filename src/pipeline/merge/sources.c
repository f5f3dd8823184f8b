#include "sources.h"

#include <stdlib.h>

static bool is_bisulfite(const MergeInput *input) {
    return input->is_shard ? input->note.bisulfite : header_is_bisulfite(input->bam.header.data);
}

static bool check_finished(const MergeSources *sources, const MergeInput *input, Error *error) {
    for (const MergeInput *other = sources->inputs; other < sources->inputs + sources->count; other++) {
        if (other > input && other->stamp.opened.st_dev == input->stamp.opened.st_dev &&
            other->stamp.opened.st_ino == input->stamp.opened.st_ino)
            return FAIL(error, "%.400s and %.400s are the same file; give each once", input->path, other->path);
    }
    return is_bisulfite(input) == sources->note.bisulfite ||
           FAIL(error, "only some of the files were aligned with --bisulfite, and %.600s was%s; merge each kind apart",
                input->path, is_bisulfite(input) ? "" : " not");
}

bool merge_sources_open(MergeSources *sources, const char *const *paths, int count, int threads, Error *error) {
    if (!(sources->inputs = allocate_zeroed((size_t)count, sizeof(MergeInput), error)) ||
        !(sources->adoptions = allocate_zeroed((size_t)count, sizeof(Adoption), error)))
        return false;
    sources->count = count;
    for (int i = 0; i < count; i++)
        if (!merge_input_open(&sources->inputs[i], paths[i], (threads + count - 1) / count, error))
            return false;
    if (!shard_set_open(&sources->shards, sources->inputs, count, error))
        return false;
    sources->has_finished = sources->shards.count < count;
    sources->note = sources->shards.count ? sources->shards.files->input->note
                                          : (ShardNote){.bisulfite = is_bisulfite(sources->inputs)};
    for (int i = 0; i < count; i++)
        if (!sources->inputs[i].is_shard && !check_finished(sources, &sources->inputs[i], error))
            return false;
    return true;
}

bool merge_sources_join(MergeSources *sources, const Index *index, const char *index_path, bool marks_duplicates,
                        Error *error) {
    /* The first shard speaks for all, so that the order of their paths doesn't show in the output. */
    const MergeInput *shard = sources->shards.count ? sources->shards.files->input : NULL;
    if (shard && checksum_reference(index) != shard->note.reference)
        return FAIL(error, "%.400s was aligned to another reference than %.400s; name its own with -x", shard->path,
                    index_path);
    for (int i = 0; i < sources->count; i++) {
        const MergeInput *input = sources->inputs[i].is_shard ? shard : &sources->inputs[i];
        sources->adoptions[i].clears_duplicates = marks_duplicates;
        if (input && !joined_header_add(&sources->header, input, index, index_path, &sources->adoptions[i], error))
            return false;
        shard = input == shard ? NULL : shard;
    }
    return (sources->lines = joined_header_text(&sources->header, error)) != NULL;
}

void merge_sources_close(MergeSources *sources) {
    shard_set_close(&sources->shards);
    for (int i = 0; i < sources->count; i++) {
        merge_input_close(&sources->inputs[i]);
        adoption_free(&sources->adoptions[i]);
    }
    free(sources->inputs);
    free(sources->adoptions);
    joined_header_free(&sources->header);
}
