/* The stages of inflating on a GPU. */
#include "device/launch.cuh"
#include "input/inflate_stages.h"

#define DEFINE_STAGE(name, threads)                                                                                    \
    DEFINE_LAUNCH(name, InflateWork, threads, work, threadIdx.x % (threads) == 0 ? name(work, item) : (void)0)
INFLATE_STAGES(DEFINE_STAGE)

#define LIST_STAGE(name, threads) {#name, name##_launch},
const InflateCode inflate_code_gpu = {INFLATE_STAGES(LIST_STAGE)};
