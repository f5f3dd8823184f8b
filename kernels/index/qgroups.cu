/* The q-group index's kernels on a GPU. */
#include "device/launch.cuh"
#include "index/qgroups/qgroup_stages.h"

DEFINE_LAUNCH(mark_qgram, QGroupBuild, 1, build, mark_qgram(build, item))
DEFINE_LAUNCH(count_qgroup, QGroupBuild, 1, build, count_qgroup(build, item))
DEFINE_LAUNCH(place_qgram, QGroupBuild, 1, build, place_qgram(build, item))

const QGroupCode qgroup_code_gpu = {
    {"mark_qgram", mark_qgram_launch}, {"count_qgroup", count_qgroup_launch}, {"place_qgram", place_qgram_launch}};
