/* The q-group index of the reference: the FM-index rows of any q-gram, without the q dearest steps of a search. */
#pragma once
#include "index/fm_index.h"

enum { QGROUP_SHIFT = 6, QGROUP_ROW_SHIFT = 8, MAX_Q = 15 };

/* 64 q-grams that differ in their last three bases. */
typedef struct {
    alignas(16) uint64_t occurs; /* a bit for each */
    uint32_t rank;               /* occurring q-grams in earlier groups */
    uint32_t coarse_row;         /* the group's first row >> QGROUP_ROW_SHIFT, which restores the offsets' high bits */
} QGroup;

/* With q = 0 there are no arrays. A q-gram's code has its first base highest, so codes sort as suffixes do. */
typedef struct {
    QGroup *groups;
    uint32_t *offsets; /* the low bits of each occurring q-gram's first row, and last of the row count */
    int q;
} QGroupIndex;

HOST_DEVICE uint32_t spread_bits(uint32_t bits) {
    bits = (bits | bits << 8) & 0x00ff00ff;
    bits = (bits | bits << 4) & 0x0f0f0f0f;
    bits = (bits | bits << 2) & 0x33333333;
    return (bits | bits << 1) & 0x55555555;
}

/* Of the first q of `bases`. */
HOST_DEVICE uint32_t qgram_code(BaseWord bases, int q) {
    uint64_t reversed = reverse_bits(bases.low << 48 | (bases.high & 0xffff) << 32);
    uint32_t code = spread_bits((uint32_t)reversed & 0xffff) | spread_bits((uint32_t)(reversed >> 16) & 0xffff) << 1;
    return (uint32_t)((uint64_t)code >> (32 - 2 * q));
}

HOST_DEVICE uint32_t qgram_rank(QGroup group, uint32_t code) {
    return group.rank + (uint32_t)popcount64(group.occurs & (((uint64_t)1 << (code & 63)) - 1));
}

HOST_DEVICE Interval qgram_rows(const QGroupIndex *index, const FmIndex *fm, uint32_t code) {
    Interval rows = {0, index->q ? 0 : fm->rows};
    if (index->q == 0)
        return rows;
    QGroup group = index->groups[code >> QGROUP_SHIFT];
    if (!(group.occurs >> (code & 63) & 1))
        return rows;
    const uint32_t *offset = &index->offsets[qgram_rank(group, code)];
    uint64_t coarse = (uint64_t)group.coarse_row << QGROUP_ROW_SHIFT;
    rows.begin = coarse + (uint32_t)(offset[0] - (uint32_t)coarse);
    rows.end = rows.begin + (uint32_t)(offset[1] - offset[0]);
    return rows;
}
