#include "sources.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "commands_run.h"
#include "sort/collate.h"

/* Shards are read side by side, so all are open at once. */
static void allow_many_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        (void)setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool check_each_given_once(const MergeSources *sources, Error *error) {
    NameTable seen = {0};
    bool done = true;
    for (int i = 0; done && i < sources->count; i++) {
        const MergeInput *input = &sources->inputs[i];
        const uint64_t identity[] = {input->stamp.opened.st_dev, input->stamp.opened.st_ino};
        const size_t *first = name_table_find(&seen, (const char *)identity, sizeof identity);
        done = first ? FAIL(error, "%.400s and %.400s are the same file; give each once", sources->inputs[*first].path,
                            input->path)
                     : name_table_add(&seen, (const char *)identity, sizeof identity, (size_t)i, error);
    }
    name_table_free(&seen);
    return done;
}

bool merge_sources_open(MergeSources *sources, const char *const *paths, int count, int threads, Error *error) {
    if (count > COLLATION_FILES)
        return FAIL(error, "merge takes at most %d files; merge them in groups, and then the groups", COLLATION_FILES);
    if (!(sources->inputs = allocate_zeroed((size_t)count, sizeof(MergeInput), error)) ||
        !(sources->adoptions = allocate_zeroed((size_t)count, sizeof(Adoption), error)))
        return false;
    sources->count = count;
    allow_many_files();
    for (int i = 0; i < count; i++) {
        if (!merge_input_open(&sources->inputs[i], paths[i], (threads + count - 1) / count, error))
            return false;
        add_assay_of_header(&sources->assay, sources->inputs[i].bam.header.data);
    }
    if (!shard_set_open(&sources->shards, sources->inputs, count, error))
        return false;
    sources->has_finished = sources->shards.count < count;
    if (sources->shards.count)
        sources->note = sources->shards.files->input->note;
    return check_each_given_once(sources, error);
}

bool merge_sources_join(MergeSources *sources, const Index *index, const char *index_path, const Postprocessing *post,
                        Error *error) {
    /* The first shard speaks for all, so that the order of their paths doesn't show in the output. */
    const MergeInput *shard = sources->shards.count ? sources->shards.files->input : NULL;
    if (shard && checksum_reference(index) != shard->note.reference)
        return FAIL(error, "%.400s was aligned to another reference than %.400s; name its own with -x", shard->path,
                    index_path);
    for (int i = 0; i < sources->count; i++) {
        const MergeInput *input = sources->inputs[i].is_shard ? shard : &sources->inputs[i];
        sources->adoptions[i].clears_duplicates = post->sort.mark_duplicates;
        sources->adoptions[i].refuses_bisulfite = post->recalibration.known_sites_count > 0;
        if (input && !joined_header_add(&sources->header, input, index, index_path, &sources->adoptions[i], error))
            return false;
        shard = input == shard ? NULL : shard;
    }
    return (sources->lines = joined_header_text(&sources->header, error)) != NULL;
}

bool merge_sources_check_kinds(const MergeSources *sources, Error *error) {
    const char *paths[2] = {NULL, NULL}; /* a file of ordinary reads, and one of bisulfite's */
    for (int i = sources->count - 1; i >= 0; i--) {
        const MergeInput *input = &sources->inputs[i];
        if (input->is_shard || sources->adoptions[i].has_mapped)
            paths[input->is_shard ? input->note.bisulfite : sources->adoptions[i].has_bisulfite] = input->path;
    }
    return !paths[0] || !paths[1] ||
           FAIL(error, "%.400s has bisulfite reads, and %.400s has others; merge each kind apart", paths[1], paths[0]);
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
