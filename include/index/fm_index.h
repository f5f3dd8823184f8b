/* The FM-index of the text: the reference (margins and filler included), then its reverse complement.
 * Row 0 is the empty suffix, so a text of n bases has n + 1 rows. */
#pragma once
#include "index/reference.h"

enum {
    BLOCK_SHIFT = 6,       /* 64 rows a rank block */
    SUPERBLOCK_SHIFT = 21, /* three counts of 21 bits share a word */
    SAMPLE_STEP = 8,       /* text positions that are multiples of this are stored, so a walk takes 7 steps at most */
};

/* One 32-byte sector, the unit in which a GPU reads memory. The block's first row is in bit 0. */
typedef struct {
    alignas(32) uint64_t low; /* the two bits of the base before the row's suffix; A for the start row */
    uint64_t high;
    uint64_t sampled; /* rows whose position is a multiple of SAMPLE_STEP, row 0 among them */
    uint64_t counts;  /* A, C and G from the superblock's start to the block's, A lowest */
} RankBlock;

typedef struct {
    /* For each base: the first row whose suffix starts with it, plus its count in the blocks before this superblock.
     * The start row counts as an A in the second term only. */
    uint64_t rows[4];
} Superblock;

/* Borrows its arrays, which are in host or in device memory. */
typedef struct {
    const RankBlock *blocks;       /* (rows >> BLOCK_SHIFT) + 1 */
    const Superblock *superblocks; /* (rows >> SUPERBLOCK_SHIFT) + 1 */
    const uint32_t *sample_ranks;  /* for each block, the sampled rows before it */
    const uint32_t *samples;       /* position / SAMPLE_STEP of each sampled row, in row order */
    uint64_t rows;
    uint64_t start_row;        /* of the suffix at position 0, which has no base before it */
    int sample_shift;          /* a small card holds only one in 2^this of `samples`; 0 on the host */
    const uint32_t *positions; /* of every row, once the CPU has a SuffixArray; else NULL */
} FmIndex;

/* The rows [begin, end) whose suffixes start with some string. */
typedef struct {
    uint64_t begin, end;
} Interval;

HOST_DEVICE RankBlock load_block(const FmIndex *index, uint64_t row) {
#ifdef __CUDA_ARCH__
    const ulonglong2 *halves = (const ulonglong2 *)&index->blocks[row >> BLOCK_SHIFT];
    ulonglong2 first = __ldg(halves), second = __ldg(halves + 1);
    RankBlock block = {first.x, first.y, second.x, second.y};
    return block;
#else
    return index->blocks[row >> BLOCK_SHIFT];
#endif
}

/* The LF mapping: the number of suffixes smaller than `base` followed by the suffix of `row`, which `block` holds. */
HOST_DEVICE uint64_t prepend_base(const FmIndex *index, const RankBlock *block, uint64_t row, int base) {
    const uint32_t count_mask = (1U << SUPERBLOCK_SHIFT) - 1; /* a GPU takes two steps for any sum of 64 bits */
    uint32_t a = (uint32_t)block->counts & count_mask, c = (uint32_t)(block->counts >> SUPERBLOCK_SHIFT) & count_mask;
    uint32_t t = ((uint32_t)row & count_mask & ~63U) - a - c - (uint32_t)(block->counts >> 2 * SUPERBLOCK_SHIFT);
    uint32_t before =
        ((uint32_t)(block->counts >> base * SUPERBLOCK_SHIFT) & count_mask) + (t & -(uint32_t)(base == BASE_T));
    uint64_t same = (block->low ^ ((uint64_t)(base & 1) - 1)) & (block->high ^ ((uint64_t)(base >> 1) - 1));
    int within = popcount64(same & (((uint64_t)1 << (row & 63)) - 1)) - ((base == BASE_A) & (row > index->start_row));
    return index->superblocks[row >> SUPERBLOCK_SHIFT].rows[base] + (uint64_t)((int)before + within);
}

/* From a string's rows to those of `base` followed by the string. */
HOST_DEVICE Interval extend_left(const FmIndex *index, Interval rows, int base) {
    RankBlock first = load_block(index, rows.begin), last = load_block(index, rows.end);
    Interval longer = {prepend_base(index, &first, rows.begin, base), prepend_base(index, &last, rows.end, base)};
    return longer;
}

HOST_DEVICE bool is_sampled_row(const RankBlock *block, uint64_t row) {
    return block->sampled >> (row & 63) & 1;
}

/* The row of the suffix one base longer. The start row has none. */
HOST_DEVICE uint64_t previous_row(const FmIndex *index, const RankBlock *block, uint64_t row) {
    int bit = (int)(row & 63);
    return prepend_base(index, block, row, (int)((block->low >> bit & 1) | (block->high >> bit & 1) << 1));
}

/* How many sampled rows come before this one. */
HOST_DEVICE uint32_t sample_number(const FmIndex *index, uint64_t row) {
    uint64_t earlier = index->blocks[row >> BLOCK_SHIFT].sampled & (((uint64_t)1 << (row & 63)) - 1);
    return index->sample_ranks[row >> BLOCK_SHIFT] + (uint32_t)popcount64(earlier);
}

/* The text position of a row's suffix. Where its sample was left out, the walk goes on to the next. */
HOST_DEVICE int64_t locate_row(const FmIndex *index, uint64_t row) {
    if (ON_HOST_OR(index->positions != NULL, false))
        return index->positions[row];
    RankBlock block = load_block(index, row);
    for (int64_t steps = 0;;) {
        for (; !is_sampled_row(&block, row); block = load_block(index, row), steps++)
            row = previous_row(index, &block, row);
        uint32_t number = sample_number(index, row), kept = number >> index->sample_shift;
        if (kept << index->sample_shift == number)
            return (int64_t)index->samples[kept] * SAMPLE_STEP + steps;
        if (row == index->start_row)
            return steps;
        block.sampled = 0;
    }
}

/* Keeps the first of every `stride` samples, in place. Returns how many that leaves. */
static inline size_t thin_samples(uint32_t *samples, size_t count, size_t stride) {
    for (size_t i = 0; i * stride < count; i++)
        samples[i] = samples[i * stride];
    return (count + stride - 1) / stride;
}
