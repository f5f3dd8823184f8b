#include "fm_writer.h"

/* Gives a block its counts, and adds its rows to the totals. */
static void count_block(FmWriter *fm, RankBlock *block) {
    block->counts = 0;
    for (int base = BASE_A; base < BASE_T; base++)
        block->counts |= (fm->totals[base] - fm->latest.rows[base]) << base * SUPERBLOCK_SHIFT;
    uint64_t t = (uint64_t)popcount64(block->low & block->high);
    uint64_t c = (uint64_t)popcount64(block->low) - t, g = (uint64_t)popcount64(block->high) - t;
    fm->totals[BASE_A] += 64 - c - g - t;
    fm->totals[BASE_C] += c;
    fm->totals[BASE_G] += g;
    fm->totals[BASE_T] += t;
    fm->samples += (uint64_t)popcount64(block->sampled);
}

static bool write_blocks(FmWriter *fm, RankBlock *blocks, uint64_t first, size_t count, Error *error) {
    if (!buffer_reserve(&fm->sample_ranks, count * sizeof(uint32_t), error))
        return false;
    uint32_t *sample_ranks = (uint32_t *)fm->sample_ranks.data;
    for (size_t i = 0; i < count; i++) {
        if ((first + i) % (1 << (SUPERBLOCK_SHIFT - BLOCK_SHIFT)) == 0) {
            for (int base = BASE_A; base <= BASE_T; base++)
                fm->latest.rows[base] = fm->totals[base];
            if (!buffer_append(&fm->superblocks, &fm->latest, sizeof fm->latest, error))
                return false;
        }
        sample_ranks[i] = (uint32_t)fm->samples;
        count_block(fm, &blocks[i]);
    }
    return index_writer_append(fm->writer, SECTION_BLOCKS, blocks, count * sizeof *blocks, error) &&
           index_writer_append(fm->writer, SECTION_SAMPLE_RANKS, sample_ranks, count * sizeof *sample_ranks, error);
}

static bool write_superblocks(FmWriter *fm, uint64_t rows, Error *error) {
    /* Counted from the end, since the total of A also holds the start row and the last block's padding. */
    uint64_t first_rows[4] = {[BASE_A] = 1, [BASE_T] = rows - fm->totals[BASE_T]};
    first_rows[BASE_G] = first_rows[BASE_T] - fm->totals[BASE_G];
    first_rows[BASE_C] = first_rows[BASE_G] - fm->totals[BASE_C];
    Superblock *superblocks = (Superblock *)fm->superblocks.data;
    for (size_t i = 0; i < fm->superblocks.size / sizeof *superblocks; i++)
        for (int base = BASE_A; base <= BASE_T; base++)
            superblocks[i].rows[base] += first_rows[base];
    return index_writer_append(fm->writer, SECTION_SUPERBLOCKS, superblocks, fm->superblocks.size, error);
}

bool fm_writer_add(FmWriter *fm, BucketRange range, SortedRows *sorted, Error *error) {
    IndexHeader *header = &fm->writer->file.header;
    uint64_t end = range.first_row + range.rows, count = blocks_in_range(range);
    bool is_last = end == header_rows(header);
    if (sorted->start_row != 0)
        header->start_row = sorted->start_row;
    sorted->blocks[0].low |= fm->unfinished.low;
    sorted->blocks[0].high |= fm->unfinished.high;
    sorted->blocks[0].sampled |= fm->unfinished.sampled;
    fm->unfinished = end % 64 != 0 && !is_last ? sorted->blocks[--count] : (RankBlock){0};
    return write_blocks(fm, sorted->blocks, range.first_row >> BLOCK_SHIFT, count, error) &&
           index_writer_append(fm->writer, SECTION_SAMPLES, sorted->samples, sorted->sample_count * sizeof(uint32_t),
                               error) &&
           (!is_last || write_superblocks(fm, end, error));
}

void fm_writer_free(FmWriter *fm) {
    buffer_free(&fm->superblocks);
    buffer_free(&fm->sample_ranks);
}
