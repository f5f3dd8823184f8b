#include "shard_set.h"

#include <stdlib.h>

/* Of the lines that all shards of a run have: all but the last, which is its @PG. */
static size_t shared_size(const Buffer *header) {
    const char *newline = memrchr(header->data, '\n', header->size - 1);
    return newline ? (size_t)(newline - header->data) : 0;
}

static bool have_same_lines(const Buffer *a, const Buffer *b) {
    return shared_size(a) == shared_size(b) && memcmp(a->data, b->data, shared_size(a)) == 0;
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

static bool check_one_run(const MergeInput *first, const MergeInput *other, Error *error) {
    const char *difference =
        find_difference(&first->note, &other->note, have_same_lines(&first->bam.header, &other->bam.header));
    return !difference ||
           FAIL(error, "%.400s and %.400s %s; merge the shards of one run (`samtools view -H` shows each command)",
                first->path, other->path, difference);
}

static int compare_numbers(const void *first, const void *second) {
    return ((const ShardFile *)first)->input->note.shard.number - ((const ShardFile *)second)->input->note.shard.number;
}

static bool check_numbers(ShardSet *set, Error *error) {
    ShardFile *files = set->files;
    qsort(files, (size_t)set->count, sizeof *files, compare_numbers);
    int expected = files->input->note.shard.count, present = 0;
    for (int i = 1; i < set->count; i++)
        if (compare_numbers(&files[i - 1], &files[i]) == 0)
            return FAIL(error, "%.400s and %.400s are both shard %d/%d; give each shard once", files[i - 1].input->path,
                        files[i].input->path, files[i].input->note.shard.number + 1, expected);
    while (present < set->count && files[present].input->note.shard.number == present)
        present++;
    return present == expected ||
           FAIL(error, "shard %d/%d is missing (%d of the %d are given); give every shard of the run", present + 1,
                expected, set->count, expected);
}

bool shard_set_open(ShardSet *set, MergeInput *inputs, int count, Error *error) {
    if (!(set->files = allocate_zeroed((size_t)count, sizeof(ShardFile), error)))
        return false;
    for (MergeInput *input = inputs; input < inputs + count; input++) {
        if (!input->is_shard)
            continue;
        ShardFile *file = &set->files[set->count++];
        file->input = input;
        if (!check_one_run(set->files->input, input, error) || !shard_file_start(file, error))
            return false;
    }
    return set->count == 0 || check_numbers(set, error);
}

/* With one lane, the first shard to run out has the input's end. Each further lane may give any shard a stripe more. */
static bool check_share(const ShardSet *set, const ShardFile *file, Error *error) {
    uint64_t lanes = (uint64_t)file->input->note.lanes;
    uint64_t allowed = lanes == 1 ? 0 : (lanes + 1) * SHARD_STRIPE_READS * (uint64_t)set->count;
    return !set->shortest || set->reads - set->reads_before_end <= allowed ||
           FAIL(error,
                "%.400s ends after %llu reads, too few beside %.400s; it was filtered, or its input was shorter; "
                "align the shards again from the same whole files",
                set->shortest->input->path, (unsigned long long)set->shortest->reads, file->input->path);
}

bool shard_set_take(ShardSet *set, Stripe *stripe, Error *error) {
    stripe->records.size = 0;
    stripe->first_read = set->reads;
    for (int tried = 0; tried < set->count && stripe->records.size == 0; tried++) {
        ShardFile *file = &set->files[set->turns++ % (uint64_t)set->count];
        uint32_t wanted = SHARD_STRIPE_READS - set->reads % SHARD_STRIPE_READS;
        uint64_t before = file->reads;
        stripe->first_record = file->records;
        if (!shard_file_take(file, wanted, &stripe->records, error))
            return false;
        stripe->input = file->input;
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
    return stream_progress(set->files->input->stream);
}

void shard_set_close(ShardSet *set) {
    for (int i = 0; i < set->count; i++)
        shard_file_free(&set->files[i]);
    free(set->files);
    *set = (ShardSet){0};
}
