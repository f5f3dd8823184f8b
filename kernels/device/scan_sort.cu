/* The scan and the sorts, from CUB. */
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "scan_sort.cuh"

size_t primitive_scratch_bytes(uint32_t count) {
    size_t scan_bytes = 0, sort_bytes = 0;
    uint32_t *values = nullptr;
    uint64_t *keys = nullptr;
    /* These only measure. If the card has failed, so will the calls that use the scratch. */
    (void)cub::DeviceScan::ExclusiveSum(nullptr, scan_bytes, values, values, count);
    (void)cub::DeviceRadixSort::SortKeys(nullptr, sort_bytes, keys, keys, count);
    return scan_bytes > sort_bytes ? scan_bytes : sort_bytes;
}

cudaError_t launch_scan(uint32_t *values, uint32_t count, void *scratch, cudaStream_t stream) {
    size_t bytes = primitive_scratch_bytes(count + 1);
    cudaError_t status = cudaMemsetAsync(values + count, 0, sizeof *values, stream);
    return status != cudaSuccess ? status
                                 : cub::DeviceScan::ExclusiveSum(scratch, bytes, values, values, count + 1, stream);
}

cudaError_t launch_sort(const uint64_t *keys, uint64_t *sorted, uint32_t count, int first_bit, int end_bit,
                        void *scratch, cudaStream_t stream) {
    size_t bytes = primitive_scratch_bytes(count);
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, sorted, count, first_bit, end_bit, stream);
}

/* Items are sorted by each word of their keys in turn, from the last, and are moved only at the end. CUB's merge sort
 * would take one call, but has a race on Hopper cards in some toolkits, CUDA 13.0 among them (NVIDIA/cccl#5297). */
enum { ITEM_THREADS = 256, SCRATCH_ALIGNMENT = 256 };

/* The arrays lie one after another in the scratch. */
struct ItemScratch {
    cub::DoubleBuffer<uint64_t> words;
    cub::DoubleBuffer<uint32_t> order;
    KeyedItem *moved;
    void *for_cub;
    size_t cub_bytes, bytes;
};

static ItemScratch lay_out(uint32_t count, void *scratch) {
    ItemScratch arrays = {};
    auto take = [&](size_t bytes) -> void * {
        size_t start = arrays.bytes;
        arrays.bytes += (bytes / SCRATCH_ALIGNMENT + 1) * SCRATCH_ALIGNMENT;
        return scratch ? static_cast<char *>(scratch) + start : nullptr;
    };
    for (int i = 0; i < 2; i++) {
        arrays.words.d_buffers[i] = static_cast<uint64_t *>(take(count * sizeof(uint64_t)));
        arrays.order.d_buffers[i] = static_cast<uint32_t *>(take(count * sizeof(uint32_t)));
    }
    arrays.moved = static_cast<KeyedItem *>(take(count * sizeof(KeyedItem)));
    (void)cub::DeviceRadixSort::SortPairs(nullptr, arrays.cub_bytes, arrays.words, arrays.order, count);
    arrays.for_cub = take(arrays.cub_bytes);
    return arrays;
}

__global__ void list_key_word(const KeyedItem *items, uint32_t count, int word, uint32_t *order, uint64_t *words) {
    uint32_t i = blockIdx.x * ITEM_THREADS + threadIdx.x;
    if (i >= count)
        return;
    if (word == KEY_WORDS - 1)
        order[i] = i;
    words[i] = items[order[i]].key.words[word];
}

__global__ void move_items(const KeyedItem *items, uint32_t count, const uint32_t *order, KeyedItem *moved) {
    uint32_t i = blockIdx.x * ITEM_THREADS + threadIdx.x;
    if (i < count)
        moved[i] = items[order[i]];
}

size_t item_sort_scratch_bytes(uint32_t count) {
    return lay_out(count, nullptr).bytes;
}

cudaError_t launch_item_sort(KeyedItem *items, uint32_t count, void *scratch, cudaStream_t stream) {
    const uint32_t blocks = count / ITEM_THREADS + 1;
    ItemScratch arrays = lay_out(count, scratch);
    for (int word = KEY_WORDS - 1; word >= 0; word--) {
        list_key_word<<<blocks, ITEM_THREADS, 0, stream>>>(items, count, word, arrays.order.Current(),
                                                           arrays.words.Current());
        cudaError_t status = cub::DeviceRadixSort::SortPairs(arrays.for_cub, arrays.cub_bytes, arrays.words,
                                                             arrays.order, count, 0, 64, stream);
        if (status != cudaSuccess)
            return status;
    }
    move_items<<<blocks, ITEM_THREADS, 0, stream>>>(items, count, arrays.order.Current(), arrays.moved);
    cudaError_t status = cudaGetLastError();
    return status != cudaSuccess
               ? status
               : cudaMemcpyAsync(items, arrays.moved, count * sizeof *items, cudaMemcpyDefault, stream);
}
