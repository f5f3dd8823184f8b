/* A kernel for each stage, with a thread or a team for each item. */
#include "align/dp/band_fill.h"
#include "align/stage_code.h"
#include "device/launch.cuh"
#include "dp_fill.cuh"

#define GRID_BYTES ((size_t)1 << 30) /* matrices for enough tasks to fill a large card */

#define STAGE_LAUNCH(name, threads, ...)                                                                               \
    DEFINE_LAUNCH(name, Work, threads, work, name(&work->context, __VA_ARGS__, item))
FOR_EACH_STAGE(STAGE_LAUNCH)

enum { WARP_BANDS = 32 * SIMD_LANES }; /* a warp's cells stand together */

DEFINE_LAUNCH(band_fill, Work, 1, work, fill_bands(&work->context, &work->band_grid, item *SIMD_LANES))

static void launch_band_fill(const void *work, uint32_t first, uint32_t count, void *stream) {
    band_fill_launch(work, first, (count + SIMD_LANES - 1) / SIMD_LANES, stream);
}

#define STAGE_KERNEL(name, ...) {#name, name##_launch},

const AlignCode align_code_gpu = {{FOR_EACH_STAGE(STAGE_KERNEL)},
                                  {{"dp_fill, scores", launch_dp_fill}, {"dp_fill, matrices", launch_dp_fill}},
                                  {"band_fill", launch_band_fill},
                                  SIMD_LANES,
                                  WARP_BANDS,
                                  GRID_BYTES,
                                  dp_padded_rows};
