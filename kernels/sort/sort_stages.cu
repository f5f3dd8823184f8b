/* The stages of sorting on a GPU. */
#include "device/launch.cuh"
#include "sort/sort_stages.h"

#define DEFINE_STAGE(name, Work, threads) DEFINE_LAUNCH(name, Work, threads, work, name(work, item))
SORT_STAGES(DEFINE_STAGE)

#define LIST_STAGE(name, Work, threads) {#name, name##_launch},
const SortCode sort_code_gpu = {SORT_STAGES(LIST_STAGE)};
