/* The stages that build a q-group index: mark the q-grams that occur, count them by group, scan, fill the offsets. */
#pragma once
#include "align/work.h"

HOST_DEVICE void mark_qgram(const Work *work, uint32_t code) {
    const QGroupIndex *index = &work->qgroup_build.index;
    Interval rows = search_qgram(&work->qgroups, &work->fm, code, index->q);
    if (rows.begin < rows.end)
        set_bits(&index->groups[code >> QGROUP_SHIFT].occurs, (uint64_t)1 << (code & 63));
}

HOST_DEVICE void count_qgroup(const Work *work, uint32_t group) {
    work->qgroup_build.ranks[group] = (uint32_t)popcount64(work->qgroup_build.index.groups[group].occurs);
}

HOST_DEVICE void place_qgram(const Work *work, uint32_t code) {
    const QGroupIndex *index = &work->qgroup_build.index;
    QGroup *stored = &index->groups[code >> QGROUP_SHIFT];
    QGroup group = {stored->occurs, work->qgroup_build.ranks[code >> QGROUP_SHIFT], 0};
    if (!(group.occurs >> (code & 63) & 1))
        return;
    Interval rows = search_qgram(&work->qgroups, &work->fm, code, index->q);
    uint32_t slot = qgram_slot(group, code);
    index->offsets[slot] = (uint32_t)rows.begin;
    if (rows.end == work->fm.rows)
        index->offsets[slot + 1] = (uint32_t)rows.end;
    if (slot == group.rank) {
        stored->rank = group.rank;
        stored->coarse_row = (uint32_t)(rows.begin >> QGROUP_ROW_SHIFT);
    }
}
