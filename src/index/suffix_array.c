#include "index/suffix_array.h"

#include "support/prefetch.h"
#include "support/resources.h"

enum {
    CHUNK_ROWS = 1 << 16,
    WALKS_AHEAD = 16,
    LEAST_JUDGED_READS = 1 << 13, /* before their hits are taken for typical */
    MEMORY_SHARE = 8,             /* it takes at most this part of the machine's */
};

void suffix_array_init(SuffixArray *array, const FmIndex *fm, uint64_t expected_reads) {
    uint64_t bytes = fm->rows * sizeof(uint32_t);
    *array = (SuffixArray){.fm = fm,
                           .expected_reads = expected_reads,
                           .chunks = (fm->rows + CHUNK_ROWS - 1) / CHUNK_ROWS,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .is_ruled_out = bytes > MAX_SUFFIX_ARRAY_BYTES || bytes > usable_memory() / MEMORY_SHARE};
}

void suffix_array_free(SuffixArray *array) {
    pages_free(&array->positions);
}

/* A row, and its suffix's position. */
typedef struct {
    uint32_t row, position;
} Walk;

/* Returns how many. That of position 0 is written at once, as it has nowhere to go. */
static int start_walks(const FmIndex *fm, uint64_t first_row, uint32_t *positions, Walk *walks) {
    uint32_t sample = sample_number(fm, first_row);
    int count = 0;
    for (uint64_t start = first_row; start < first_row + CHUNK_ROWS && start < fm->rows; start += 1 << BLOCK_SHIFT)
        for (uint64_t left = fm->blocks[start >> BLOCK_SHIFT].sampled; left; left &= left - 1) {
            Walk walk = {(uint32_t)start + (uint32_t)lowest_bit(left), fm->samples[sample++] * SAMPLE_STEP};
            positions[walk.row] = walk.position;
            walks[count] = walk;
            count += walk.position > 0;
        }
    return count;
}

/* From each of the chunk's sampled rows, a walk passes the rows of the positions before it, up to the next sample. */
static void fill_chunk(const FmIndex *fm, size_t chunk, uint32_t *positions, Walk *walks) {
    int count = start_walks(fm, chunk * CHUNK_ROWS, positions, walks);
    for (int step = 1; step < SAMPLE_STEP; step++) {
        for (int i = 0; i < count; i++) {
            prefetch(&fm->blocks[walks[min_int(i + WALKS_AHEAD, count - 1)].row >> BLOCK_SHIFT]);
            RankBlock block = load_block(fm, walks[i].row);
            walks[i] = (Walk){(uint32_t)previous_row(fm, &block, walks[i].row), walks[i].position - 1};
        }
        for (int i = 0; i < count; i++) {
            prefetch(&positions[walks[min_int(i + WALKS_AHEAD, count - 1)].row]);
            positions[walks[i].row] = walks[i].position;
        }
    }
}

/* The array saves each hit about twice what it costs for each row. A run of unknown length is taken to be half done. */
static bool is_worthwhile(const SuffixArray *array) {
    uint64_t left = array->expected_reads > array->reads ? array->expected_reads - array->reads : array->reads;
    return array->reads >= LEAST_JUDGED_READS &&
           (double)array->hits / (double)array->reads * (double)left > (double)array->fm->rows;
}

/* Returns the array's memory once it is being built. Without enough, the run goes on as it was. */
static uint32_t *count_hits(SuffixArray *array, uint64_t reads, uint64_t hits) {
    Error ignored;
    pthread_mutex_lock(&array->lock);
    array->reads += reads;
    array->hits += hits;
    if (!array->is_ruled_out && is_worthwhile(array))
        array->is_ruled_out = !pages_reserve(&array->positions, array->fm->rows * sizeof(uint32_t), &ignored);
    uint32_t *positions = array->positions.data;
    pthread_mutex_unlock(&array->lock);
    return positions;
}

const uint32_t *suffix_array_after(SuffixArray *array, uint64_t reads, uint64_t hits) {
    uint32_t *positions = count_hits(array, reads, hits);
    Pages walks = {0};
    Error ignored; /* other threads, or later calls, do the work then */
    if (positions && array->chunks_taken < array->chunks && pages_reserve(&walks, CHUNK_ROWS * sizeof(Walk), &ignored))
        for (size_t chunk; (chunk = array->chunks_taken++) < array->chunks; array->chunks_done++)
            fill_chunk(array->fm, chunk, positions, walks.data);
    pages_free(&walks);
    return array->chunks_done == array->chunks ? positions : NULL;
}
