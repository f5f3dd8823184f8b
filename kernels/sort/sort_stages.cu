/* The stages of sorting on a GPU. */
#include "device/launch.cuh"
#include "sort/sort_stages.h"

#define DEFINE_STAGE(name) DEFINE_LAUNCH(name, SortWork, 1, work, name(work, item))
SORT_STAGES(DEFINE_STAGE)

#define LIST_STAGE(name) {#name, name##_launch},
const SortCode sort_code_gpu = {SORT_STAGES(LIST_STAGE)};
