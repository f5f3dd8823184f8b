/* The scan and the sorts that gpu.cu queues on a stream. */
#pragma once
#include <cstdint>
#include <cuda_runtime.h>

#include "device/keyed_item.h"

size_t primitive_scratch_bytes(uint32_t count);
cudaError_t launch_scan(uint32_t *values, uint32_t count, void *scratch, cudaStream_t stream);
cudaError_t launch_sort(const uint64_t *keys, uint64_t *sorted, uint32_t count, int first_bit, int end_bit,
                        void *scratch, cudaStream_t stream);

size_t item_sort_scratch_bytes(uint32_t count);
cudaError_t launch_item_sort(KeyedItem *items, uint32_t count, void *scratch, cudaStream_t stream);
