/* The stages of inflating on the CPU, where they serve only for tests: the host has its own inflater. */
#include "device/simd.h"
#include "input/inflate_stages.h"

#define DEFINE_STAGE(name, threads) DEFINE_LOOP(name, InflateWork, work, name(work, item))
INFLATE_STAGES(DEFINE_STAGE)
DEFINE_STAGE(follow_links, 1)

#define LIST_STAGE(name, threads) {#name, name##_loop},
const InflateCode FOR_THIS_SET(inflate_code) = {INFLATE_STAGES(LIST_STAGE) LIST_STAGE(follow_links, 1)};
