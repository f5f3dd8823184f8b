/* The Sorter on a card: its memory, and how many rows fit in that. */
#include <algorithm>
#include <cstdlib>

#include "device/card.h"
#include "device/check.cuh"
#include "sort.cuh"

/* Larger ranges are no faster: at this size, the pass over the text is already a small part of a range's time. */
constexpr uint64_t USUAL_RANGE_ROWS = 1 << 26;

/* Two keys, two suffixes, a tie and the merge sort's copy of it, and a byte for the sorts' counters. */
constexpr size_t ROW_BYTES = 4 * sizeof(uint64_t) + 2 * sizeof(TiedSuffix) + 1;
constexpr size_t FIXED_SCRATCH_BYTES = 1 << 20;

/* Left free for the driver, which loads kernels and rounds allocations up. */
constexpr size_t DRIVER_BYTES = 128 << 20;

struct GpuSorter {
    Sorter base;
    int card;
    size_t budget;
    size_t rank_bytes;
    uint64_t *words;
    Cover *cover;
    uint32_t *ranks;
    char *arrays; /* holds the workspace */
    Workspace work;
};

static bool select_card(const GpuSorter *sorter, Error *error) {
    return cuda_ok(cudaSetDevice(sorter->card), "starting the card", error);
}

template <typename Element> static bool allocate(Element **memory, size_t bytes, Error *error) {
    return cuda_ok(cudaMalloc(memory, bytes), "allocating memory to build the index", error);
}

static bool upload(void *device, const void *host, size_t bytes, Error *error) {
    return cuda_ok(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice), "uploading the genome", error);
}

static bool choose_capacity(const GpuSorter *sorter, const Text *text, const Buckets *buckets, uint64_t *capacity,
                            Error *error) {
    if (buckets->largest > MAX_RANGE_ROWS)
        return FAIL(error,
                    "the genome repeats one string of %d bases more than %zu times, which is too many for the GPU; use "
                    "--device cpu",
                    BUCKET_BASES, (size_t)MAX_RANGE_ROWS);
    size_t fixed = text_bytes(text) + sizeof(Cover) + sorter->rank_bytes + FIXED_SCRATCH_BYTES;
    /* A range costs a pass over the text, so memory for only a few rows at a time would mean hours. */
    uint64_t fewest = std::max({buckets->largest, text->length / 1024, MIN_WORKSPACE_ROWS});
    if (fixed + fewest * ROW_BYTES > sorter->budget)
        return FAIL(
            error,
            "out of GPU memory: building this index needs %zu MB or more, and %zu MB of GPU %d are free for it; "
            "free some, raise --gpu-memory, or use --device cpu",
            (size_t)(fixed + fewest * ROW_BYTES) / 1000000 + 1, sorter->budget / 1000000, sorter->card);
    uint64_t fitting = (sorter->budget - fixed) / ROW_BYTES;
    *capacity = std::max(buckets->largest, std::min({*capacity, fitting, buckets->rows, USUAL_RANGE_ROWS}));
    return true;
}

static bool upload_text(GpuSorter *sorter, const Text *text, Error *error) {
    if (text->ranks) {
        sorter->work.text.ranks = sorter->ranks;
        return upload(sorter->ranks, text->ranks, sorter->rank_bytes, error);
    }
    if (!allocate(&sorter->words, text_bytes(text), error) || !allocate(&sorter->cover, sizeof(Cover), error) ||
        !allocate(&sorter->ranks, sorter->rank_bytes, error))
        return false;
    sorter->work.text = {sorter->words, sorter->cover, nullptr, text->length};
    return upload(sorter->words, text->words, text_bytes(text), error) &&
           upload(sorter->cover, text->cover, sizeof(Cover), error);
}

static bool make_workspace(GpuSorter *sorter, uint64_t capacity, Error *error) {
    /* Rounded so that every array is aligned as cudaMalloc aligns. */
    size_t rows = (capacity + MIN_WORKSPACE_ROWS - 1) / MIN_WORKSPACE_ROWS * MIN_WORKSPACE_ROWS;
    Workspace *work = &sorter->work;
    Scratch for_keys = {}, for_ties = {}, for_sums = {};
    const char *action = "planning the suffix sort";
    if (!cuda_ok(sort_by_keys(&for_keys, &work->keys, &work->suffixes, (uint32_t)rows), action, error) ||
        !cuda_ok(sort_ties(&for_ties, work->text, nullptr, (uint32_t)rows), action, error) ||
        !cuda_ok(running_sums(&for_sums, nullptr, (uint32_t)rows), action, error))
        return false;
    size_t scratch_bytes = std::max({for_keys.bytes, for_ties.bytes, for_sums.bytes});
    size_t totals_offset = rows * (4 * sizeof(uint64_t) + sizeof(TiedSuffix));
    (void)cudaFree(sorter->arrays);
    sorter->arrays = nullptr;
    if (!allocate(&sorter->arrays, totals_offset + sizeof(Totals) + scratch_bytes, error))
        return false;
    uint64_t *words = reinterpret_cast<uint64_t *>(sorter->arrays);
    work->keys = {words, words + rows};
    work->suffixes = {words + 2 * rows, words + 3 * rows};
    work->ties = reinterpret_cast<TiedSuffix *>(words + 4 * rows);
    work->totals = reinterpret_cast<Totals *>(sorter->arrays + totals_offset);
    work->scratch = {work->totals + 1, scratch_bytes}; /* CUB aligns it */
    return true;
}

static bool prepare(Sorter *base, const Text *text, const Buckets *buckets, uint64_t *capacity, Error *error) {
    GpuSorter *sorter = reinterpret_cast<GpuSorter *>(base);
    if (!text->ranks)
        sorter->rank_bytes = buckets->rows * sizeof(uint32_t);
    return select_card(sorter, error) && choose_capacity(sorter, text, buckets, capacity, error) &&
           upload_text(sorter, text, error) && make_workspace(sorter, *capacity, error);
}

static bool sort_cover(Sorter *base, BucketRange range, uint32_t *order, Error *error) {
    GpuSorter *sorter = reinterpret_cast<GpuSorter *>(base);
    return select_card(sorter, error) && sort_cover_on_card(&sorter->work, range, order, error);
}

static bool sort_rows(Sorter *base, BucketRange range, SortedRows *sorted, Error *error) {
    GpuSorter *sorter = reinterpret_cast<GpuSorter *>(base);
    return select_card(sorter, error) && sort_rows_on_card(&sorter->work, range, sorted, error);
}

static void free_sorter(Sorter *base) {
    GpuSorter *sorter = reinterpret_cast<GpuSorter *>(base);
    (void)cudaFree(sorter->words);
    (void)cudaFree(sorter->cover);
    (void)cudaFree(sorter->ranks);
    (void)cudaFree(sorter->arrays);
    free(sorter);
}

Sorter *gpu_sorter_new(int card, size_t memory_cap, Error *error) {
    CardInfo info;
    if (!card_open(card, &info, error))
        return nullptr;
    GpuSorter *sorter = static_cast<GpuSorter *>(calloc(1, sizeof *sorter));
    if (!sorter) {
        error_set(error, "out of host memory; free some");
        return nullptr;
    }
    sorter->base = {prepare, sort_cover, sort_rows, free_sorter};
    sorter->card = card;
    sorter->budget = info.free_bytes - std::min(info.free_bytes, DRIVER_BYTES);
    if (memory_cap > 0)
        sorter->budget = std::min(sorter->budget, memory_cap);
    return &sorter->base;
}
