#include "primitives.cuh"

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

/* The merge sort unrolls its comparisons many times over, and few of them come this far. */
static __device__ __noinline__ bool sorts_before(Text text, uint64_t a, uint64_t b) {
    return a != b && compare_suffixes(&text, suffix_position(a), suffix_position(b), 2 * WORD_BASES) < 0;
}

struct TieOrder {
    Text text;

    __device__ bool operator()(const TiedSuffix &a, const TiedSuffix &b) const {
        if ((a.group_and_suffix ^ b.group_and_suffix) >> SUFFIX_BITS)
            return a.group_and_suffix < b.group_and_suffix;
        if (a.next_key != b.next_key)
            return a.next_key < b.next_key;
        return sorts_before(text, a.group_and_suffix, b.group_and_suffix);
    }
};

cudaError_t sort_by_keys(Scratch *scratch, ArrayPair *keys, ArrayPair *values, uint32_t count) {
    cub::DoubleBuffer<uint64_t> key_buffers(keys->current, keys->spare), value_buffers(values->current, values->spare);
    cudaError_t status =
        cub::DeviceRadixSort::SortPairs(scratch->memory, scratch->bytes, key_buffers, value_buffers, (int)count);
    *keys = {key_buffers.Current(), key_buffers.Alternate()};
    *values = {value_buffers.Current(), value_buffers.Alternate()};
    return status;
}

cudaError_t sort_ties(Scratch *scratch, Text text, TiedSuffix *ties, uint32_t count) {
    return cub::DeviceMergeSort::SortKeys(scratch->memory, scratch->bytes, ties, (int)count, TieOrder{text});
}

cudaError_t running_sums(Scratch *scratch, uint64_t *values, uint32_t count) {
    return cub::DeviceScan::InclusiveSum(scratch->memory, scratch->bytes, values, values, (int)count);
}
