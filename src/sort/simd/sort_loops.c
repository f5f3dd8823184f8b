/* The stages of sorting on the CPU. */
#include "device/simd.h"
#include "sort/sort_stages.h"

#define DEFINE_STAGE(name, Work, threads) __attribute__((flatten)) DEFINE_LOOP(name, Work, work, name(work, item))
SORT_STAGES(DEFINE_STAGE)

#define LIST_STAGE(name, Work, threads) {#name, name##_loop},
const SortCode FOR_THIS_SET(sort_code) = {SORT_STAGES(LIST_STAGE)};
