/* The stages of inflating on a GPU. */
#include "device/launch.cuh"
#include "input/inflate_stages.h"

#define DEFINE_STAGE(name, threads)                                                                                    \
    DEFINE_LAUNCH(name, InflateWork, threads, work, threadIdx.x % (threads) == 0 ? name(work, item) : (void)0)
INFLATE_STAGES(DEFINE_STAGE)

/* A few threads sweep the text from its start, so that most links lead straight to a byte that is done. With a thread
 * for each byte, chains would be longer, and the card would be full. */
enum { SWEEPING_THREADS = 1 << 15 }; /* a T4 can hold them all at once */

__global__ void __launch_bounds__(BLOCK_THREADS) follow_links_kernel(const InflateWork work, uint32_t count) {
    for (uint32_t first = blockIdx.x * BLOCK_THREADS; first < count; first += SWEEPING_THREADS) {
        if (first + threadIdx.x < count)
            follow_links(&work, first + threadIdx.x);
        __syncwarp();
    }
}

static void follow_links_launch(const void *work, uint32_t, uint32_t count, void *stream) {
    follow_links_kernel<<<SWEEPING_THREADS / BLOCK_THREADS, BLOCK_THREADS, 0, static_cast<cudaStream_t>(stream)>>>(
        *static_cast<const InflateWork *>(work), count);
}

#define LIST_STAGE(name, threads) {#name, name##_launch},
const InflateCode inflate_code_gpu = {INFLATE_STAGES(LIST_STAGE) LIST_STAGE(follow_links, 1)};
