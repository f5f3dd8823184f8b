/* The scan and the sort, from CUB. */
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
