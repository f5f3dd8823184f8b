#include "shard_set.h"

#include <stdlib.h>

#include "support/bgzf_format.h"

static bool have_same_lines(const ShardHeader *a, const ShardHeader *b) {
    return a->shared_size == b->shared_size && memcmp(a->text.data, b->text.data, a->shared_size) == 0;
}

/* What tells two shards' runs apart, or NULL. */
static const char *find_difference(const ShardNote *a, const ShardNote *b, bool same_lines) {
    if (a->reference != b->reference)
        return "were aligned to different references";
    if (a->reads != b->reads || a->lanes != b->lanes)
        return "are shards of different reads";
    if (a->shard.count != b->shard.count)
        return "have different N in --shard I/N";
    if (a->options != b->options)
        return "were aligned with different options, or by different versions";
    return same_lines ? NULL : "have different read groups, ALT contigs or other header lines";
}

/* Leaves the set with the lowest shard's header, so that the order of the paths doesn't show in the output. */
static bool open_files(ShardSet *set, const char *const *paths, ShardHeader *header, Error *error) {
    const ShardFile *lowest = set->files;
    if (!shard_file_open(set->files, paths[0], &set->header, error))
        return false;
    for (ShardFile *file = set->files + 1; file < set->files + set->count; file++) {
        if (!shard_file_open(file, paths[file - set->files], header, error))
            return false;
        const char *difference = find_difference(&lowest->note, &file->note, have_same_lines(&set->header, header));
        if (difference)
            return FAIL(error,
                        "%.400s and %.400s %s; merge the shards of one run (`samtools view -H` shows each command)",
                        lowest->path, file->path, difference);
        if (file->note.shard.number < lowest->note.shard.number) {
            ShardHeader spare = set->header;
            set->header = *header;
            *header = spare;
            lowest = file;
        }
    }
    return true;
}

static int compare_numbers(const void *first, const void *second) {
    return ((const ShardFile *)first)->note.shard.number - ((const ShardFile *)second)->note.shard.number;
}

static bool check_numbers(ShardSet *set, Error *error) {
    ShardFile *files = set->files;
    qsort(files, (size_t)set->count, sizeof *files, compare_numbers);
    int expected = files->note.shard.count, present = 0;
    for (int i = 1; i < set->count; i++)
        if (compare_numbers(&files[i - 1], &files[i]) == 0)
            return FAIL(error, "%.400s and %.400s are both shard %d/%d; give each shard once", files[i - 1].path,
                        files[i].path, files[i].note.shard.number + 1, expected);
    while (present < set->count && files[present].note.shard.number == present)
        present++;
    return present == expected ||
           FAIL(error, "shard %d/%d is missing (%d of the %d are given); give every shard of the run", present + 1,
                expected, set->count, expected);
}

bool shard_set_open(ShardSet *set, const char *const *paths, int count, int threads, Error *error) {
    if (!(set->files = allocate_zeroed((size_t)count, sizeof(ShardFile), error)))
        return false;
    set->count = count;
    ShardHeader header = {0};
    bool done = open_files(set, paths, &header, error) && check_numbers(set, error) &&
                ((set->pool = hts_tpool_init(threads)) || FAIL(error, "cannot start the threads; use fewer (-t)"));
    buffer_free(&header.text);
    for (int i = 0; done && i < count; i++)
        done = shard_file_read_ahead(&set->files[i], set->pool, error);
    return done;
}

/* With one lane, the first shard to run out has the input's end. Each further lane may give any shard a stripe more. */
static bool check_share(const ShardSet *set, const ShardFile *file, Error *error) {
    uint64_t lanes = (uint64_t)file->note.lanes;
    uint64_t allowed = lanes == 1 ? 0 : (lanes + 1) * SHARD_STRIPE_READS * (uint64_t)set->count;
    return !set->shortest || set->reads - set->reads_before_end <= allowed ||
           FAIL(error,
                "%.400s ends after %llu reads, too few beside %.400s; it was filtered, or its input was shorter; "
                "align the shards again from the same whole files",
                set->shortest->path, (unsigned long long)set->shortest->reads, file->path);
}

bool shard_set_take(ShardSet *set, Stripe *stripe, Error *error) {
    stripe->records.size = 0;
    stripe->first_read = set->reads;
    for (int tried = 0; tried < set->count && stripe->records.size == 0; tried++) {
        ShardFile *file = &set->files[set->turns++ % (uint64_t)set->count];
        uint32_t wanted = SHARD_STRIPE_READS - set->reads % SHARD_STRIPE_READS;
        uint64_t before = file->reads;
        if (!shard_file_take(file, wanted, &stripe->records, error))
            return false;
        stripe->path = file->path;
        stripe->reads = (uint32_t)(file->reads - before);
        set->reads += stripe->reads;
        if (!check_share(set, file, error))
            return false;
        if (stripe->reads < wanted && !set->shortest) {
            set->shortest = file;
            set->reads_before_end = set->reads;
        }
    }
    return true;
}

double shard_set_progress(const ShardSet *set) {
    return (double)(bgzf_tell(set->files->stream) >> VIRTUAL_OFFSET_SHIFT) / (double)set->files->size;
}

void shard_set_close(ShardSet *set) {
    for (int i = 0; i < set->count; i++)
        shard_file_close(&set->files[i]);
    if (set->pool)
        hts_tpool_destroy(set->pool);
    buffer_free(&set->header.text);
    free(set->files);
    *set = (ShardSet){0};
}
