/* A kernel for each stage, with a thread or a team for each item. */
#include "align/stage_code.h"
#include "device/launch.cuh"
#include "dp_fill.cuh"

#define GRID_BYTES ((size_t)1 << 30) /* matrices for enough tasks to fill a large card */

#define STAGE_LAUNCH(name, threads, ...)                                                                               \
    DEFINE_LAUNCH(name, Work, threads, work, name(&work->context, __VA_ARGS__, item))
FOR_EACH_STAGE(STAGE_LAUNCH)

enum { WARP_BANDS = 32 * SIMD_LANES }; /* a warp's cells stand together */

#define STAGE_KERNEL(name, ...) {#name, name##_launch},

const AlignCode align_code_gpu = {{FOR_EACH_STAGE(STAGE_KERNEL)},
                                  {{"dp_fill, scores", launch_dp_fill}, {"dp_fill, matrices", launch_dp_fill}},
                                  {{"band_fill, scores", launch_band_fill}, {"band_fill, matrices", launch_band_fill}},
                                  SIMD_LANES,
                                  WARP_BANDS,
                                  GRID_BYTES,
                                  dp_padded_rows};
