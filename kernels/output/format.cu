/* A kernel for each stage of formatting. */
#include "device/launch.cuh"
#include "output/format/format_stages.h"

DEFINE_LAUNCH(measure_records, FormatWork, 1, work, measure_records(work, item))
DEFINE_LAUNCH(write_records, FormatWork, GPU_TEAM_SIZE, work, write_records(work, item))

__global__ void __launch_bounds__(DEFLATE_THREADS, 4) deflate_span_kernel(DeflateWork work) {
    __shared__ DeflateShared shared;
    deflate_span(&work, &shared, blockIdx.x);
}

static void deflate_span_launch(const void *work, uint32_t, uint32_t count, void *stream) {
    deflate_span_kernel<<<count, DEFLATE_THREADS, 0, static_cast<cudaStream_t>(stream)>>>(
        *static_cast<const DeflateWork *>(work));
}

const FormatCode format_code_gpu = {{"measure_records", measure_records_launch},
                                    {"write_records", write_records_launch},
                                    {"deflate_span", deflate_span_launch}};
