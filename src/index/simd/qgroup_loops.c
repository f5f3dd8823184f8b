/* The q-group index's kernels on the CPU. */
#include "device/simd.h"
#include "index/qgroups/qgroup_stages.h"

_Static_assert(CPU_ITEMS_A_TURN % (1 << QGROUP_SHIFT) == 0, "no two threads share a q-group");

DEFINE_LOOP(mark, QGroupBuild, build, mark_qgrams(build, item))
DEFINE_LOOP(count, QGroupBuild, build, count_qgroup(build, item))
DEFINE_LOOP(place, QGroupBuild, build, place_qgrams(build, item))

const QGroupCode FOR_THIS_SET(qgroup_code) = {
    {"mark_qgrams", mark_loop}, {"count_qgroup", count_loop}, {"place_qgrams", place_loop}};
