/* The q-group index's kernels on a GPU. */
#include "device/launch.cuh"
#include "index/qgroups/qgroup_stages.h"

DEFINE_LAUNCH(mark_qgrams, QGroupBuild, 1, build, mark_qgrams(build, item))
DEFINE_LAUNCH(count_qgroup, QGroupBuild, 1, build, count_qgroup(build, item))
DEFINE_LAUNCH(place_qgrams, QGroupBuild, 1, build, place_qgrams(build, item))

const QGroupCode qgroup_code_gpu = {
    {"mark_qgrams", mark_qgrams_launch}, {"count_qgroup", count_qgroup_launch}, {"place_qgrams", place_qgrams_launch}};
