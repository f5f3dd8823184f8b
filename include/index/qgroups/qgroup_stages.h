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

/* The rows of the q - 1 bases that four q-grams end in. */
HOST_DEVICE Interval search_suffix(const QGroupBuild *build, uint32_t suffix) {
    Interval rows = qgram_rows(&build->shorter, &build->fm, suffix & (uint32_t)low_bits(2 * build->shorter.q));
    for (int known = build->shorter.q; known < build->index.q - 1 && rows.begin < rows.end; known++)
        rows = extend_left(&build->fm, rows, (int)(suffix >> (2 * known & 31) & 3));
    return rows;
}

HOST_DEVICE uint32_t code_with_first_base(const QGroupBuild *build, int base, uint32_t suffix) {
    return (uint32_t)base << 2 * (build->index.q - 1) | suffix;
}

HOST_DEVICE void mark_qgrams(QGroupBuild *build, uint32_t suffix) {
    Interval shorter = search_suffix(build, suffix);
    UNROLLED
    for (int base = 0; base < 4; base++) {
        Interval rows = extend_left(&build->fm, shorter, base);
        uint32_t code = code_with_first_base(build, base, suffix);
        if (rows.begin < rows.end)
            set_bits(&build->index.groups[code >> QGROUP_SHIFT].occurs, (uint64_t)1 << (code & 63));
    }
}

HOST_DEVICE void count_qgroup(QGroupBuild *build, uint32_t group) {
    build->ranks[group] = (uint32_t)popcount64(build->index.groups[group].occurs);
}

HOST_DEVICE void place_qgrams(QGroupBuild *build, uint32_t suffix) {
    const QGroupIndex *index = &build->index;
    Interval shorter = search_suffix(build, suffix);
    UNROLLED
    for (int base = 0; base < 4; base++) {
        Interval rows = extend_left(&build->fm, shorter, base);
        if (rows.begin == rows.end)
            continue;
        uint32_t code = code_with_first_base(build, base, suffix);
        QGroup *stored = &index->groups[code >> QGROUP_SHIFT];
        QGroup group = {stored->occurs, build->ranks[code >> QGROUP_SHIFT], 0};
        uint32_t rank = qgram_rank(group, code);
        index->offsets[rank] = (uint32_t)rows.begin;
        if (rows.end == build->fm.rows)
            index->offsets[rank + 1] = (uint32_t)rows.end;
        if (rank == group.rank) {
            stored->rank = group.rank;
            stored->coarse_row = (uint32_t)(rows.begin >> QGROUP_ROW_SHIFT);
        }
    }
}
