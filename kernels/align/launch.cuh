/* What device.cu queues on a stream. A launch's failure shows in cudaGetLastError. */
#pragma once
#include <cuda_runtime.h>

#include "align/stage_list.h"
#include "align/work.h"

/* stages.cu */
void launch_stage(Stage stage, const Work *work, uint32_t count, cudaStream_t stream);

/* dp_fill.cu */
enum { DP_LANES = 2 };
int dp_padded_rows(int max_length);
void launch_dp_fill(const Work *work, cudaStream_t stream);

/* primitives.cu */
size_t primitive_scratch_bytes(uint32_t count);
cudaError_t launch_scan(uint32_t *values, uint32_t count, void *scratch, cudaStream_t stream);
cudaError_t launch_sort(const uint64_t *keys, uint64_t *sorted, uint32_t count, int first_bit, int end_bit,
                        void *scratch, cudaStream_t stream);
