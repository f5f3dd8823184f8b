/* The kernels that build a q-group index: mark the q-grams that occur, count them by group, scan, fill the offsets. */
#pragma once
#include "device/device.h"
#include "index/qgroups/qgroups.h"

/* An index is built from one of shorter q-grams. Neighbouring codes read neighbouring rows, so this streams. */
typedef struct {
    FmIndex fm;
    QGroupIndex shorter, index;
    uint32_t *ranks; /* each group's count of occurring q-grams, then its scan */
} QGroupBuild;

typedef struct {
    Kernel mark, count, place;
} QGroupCode;

#ifdef __cplusplus
extern "C" {
#endif
DECLARE_CODE(QGroupCode, qgroup_code);
#ifdef __cplusplus
}
#endif

HOST_DEVICE Interval search_qgram(const QGroupIndex *shorter, const FmIndex *fm, uint32_t code, int q) {
    Interval rows = qgram_rows(shorter, fm, code & (uint32_t)low_bits(2 * shorter->q));
    for (int known = shorter->q; known < q && rows.begin < rows.end; known++)
        rows = extend_left(fm, rows, (int)(code >> (2 * known & 31) & 3));
    return rows;
}

HOST_DEVICE void mark_qgram(QGroupBuild *build, uint32_t code) {
    Interval rows = search_qgram(&build->shorter, &build->fm, code, build->index.q);
    if (rows.begin < rows.end)
        set_bits(&build->index.groups[code >> QGROUP_SHIFT].occurs, (uint64_t)1 << (code & 63));
}

HOST_DEVICE void count_qgroup(QGroupBuild *build, uint32_t group) {
    build->ranks[group] = (uint32_t)popcount64(build->index.groups[group].occurs);
}

HOST_DEVICE void place_qgram(QGroupBuild *build, uint32_t code) {
    const QGroupIndex *index = &build->index;
    QGroup *stored = &index->groups[code >> QGROUP_SHIFT];
    QGroup group = {stored->occurs, build->ranks[code >> QGROUP_SHIFT], 0};
    if (!(group.occurs >> (code & 63) & 1))
        return;
    Interval rows = search_qgram(&build->shorter, &build->fm, code, index->q);
    uint32_t rank = qgram_rank(group, code);
    index->offsets[rank] = (uint32_t)rows.begin;
    if (rows.end == build->fm.rows)
        index->offsets[rank + 1] = (uint32_t)rows.end;
    if (rank == group.rank) {
        stored->rank = group.rank;
        stored->coarse_row = (uint32_t)(rows.begin >> QGROUP_ROW_SHIFT);
    }
}
