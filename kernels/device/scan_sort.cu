/* The scan and the sorts, from CUB. */
#include <cub/device/device_merge_sort.cuh>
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

struct ByKey {
    __device__ bool operator()(const KeyedItem &first, const KeyedItem &second) const {
        return key_is_less(&first.key, &second.key);
    }
};

size_t item_sort_scratch_bytes(uint32_t count) {
    size_t bytes = 0;
    KeyedItem *items = nullptr;
    (void)cub::DeviceMergeSort::SortKeys(nullptr, bytes, items, count, ByKey());
    return bytes;
}

cudaError_t launch_item_sort(KeyedItem *items, uint32_t count, void *scratch, cudaStream_t stream) {
    size_t bytes = item_sort_scratch_bytes(count);
    return cub::DeviceMergeSort::SortKeys(scratch, bytes, items, count, ByKey(), stream);
}
