/* The Sorter on CPU threads: scatter a range's suffixes into their buckets, then sort the buckets in parallel. */
#include <stdlib.h>

#include "bucket_sort.h"
#include "buckets.h"
#include "support/avx2.h"
#include "support/buffer.h"
#include "support/pages.h"
#include "support/parallel.h"

enum {
    /* Each range costs a pass over the text, and 8 bytes a row: an eighth of the rows takes a byte a suffix. */
    RANGES = 8,
    PIECE_BLOCKS = 1 << 10, /* a thread's share at a time */
};

typedef struct {
    Sorter base;
    int threads;
    const Text *text;
    const Buckets *buckets;
    Pages items;
    Pages cursors;       /* for each slice and bucket, the next free item */
    Pages piece_samples; /* for each piece, its count of samples, and then its first sample */
    Buffer *scratch;     /* for each thread */
    BucketRange range;
    uint32_t *order;
    SortedRows *sorted;
} CpuSorter;

static bool prepare(Sorter *base, const Text *text, const Buckets *buckets, uint64_t *capacity, Error *error) {
    CpuSorter *sorter = (CpuSorter *)base;
    sorter->text = text;
    sorter->buckets = buckets;
    uint64_t share = text->length / RANGES + buckets->largest;
    *capacity = *capacity < share ? *capacity : share;
    *capacity = *capacity > buckets->largest ? *capacity : buckets->largest;
    return pages_reserve(&sorter->items, *capacity * sizeof(uint64_t), error) &&
           pages_reserve(&sorter->cursors, buckets->slices * BUCKET_COUNT * sizeof(uint64_t), error) &&
           pages_reserve(&sorter->piece_samples, (*capacity / 64 / PIECE_BLOCKS + 2) * sizeof(uint64_t), error);
}

#ifdef __x86_64__
_Static_assert(BUCKET_BASES == 8, "a bucket's number fills 16 bits");

/* Shifted by each of four numbers of bits, a word holds the buckets of four suffixes. Marks those in the range. */
AVX2_CODE static inline __m256i in_range(const uint64_t *words, __m256i shifts, BucketRange range) {
    __m256i buckets = _mm256_sllv_epi64(_mm256_set1_epi64x((int64_t)words[0]), shifts) |
                      _mm256_srlv_epi64(_mm256_set1_epi64x((int64_t)words[1]), _mm256_set1_epi64x(64) - shifts);
    buckets = _mm256_sub_epi16(buckets, _mm256_set1_epi16((int16_t)range.first_bucket));
    __m256i last = _mm256_set1_epi16((int16_t)(range.end_bucket - 1 - range.first_bucket));
    return _mm256_cmpeq_epi16(_mm256_min_epu16(buckets, last), buckets);
}

AVX2_CODE static uint32_t suffixes_in_buckets_avx2(const Text *text, uint64_t word, BucketRange range) {
    static const char TEXT_ORDER[16] = {3, 7, 11, 15, 2, 6, 10, 14, 1, 5, 9, 13, 0, 4, 8, 12};
    __m256i marks = _mm256_packs_epi16(in_range(&text->words[word], _mm256_setr_epi64x(0, 2, 8, 10), range),
                                       in_range(&text->words[word], _mm256_setr_epi64x(4, 6, 12, 14), range));
    marks = _mm256_shuffle_epi8(marks, _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)TEXT_ORDER)));
    marks = _mm256_permutevar8x32_epi32(marks, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    return top_bits(marks) & suffixes_in_word(text, word);
}
#endif

static bool scatter_slice(void *context, size_t slice, int thread, Error *error) {
    (void)thread, (void)error;
    const CpuSorter *sorter = context;
    const Text text = *sorter->text;
    const BucketRange range = sorter->range;
    uint64_t *items = sorter->items.data, *cursors = (uint64_t *)sorter->cursors.data + slice * BUCKET_COUNT;
    for (uint32_t bucket = range.first_bucket; bucket < range.end_bucket; bucket++)
        cursors[bucket] = sorter->buckets->slice_rows[slice * BUCKET_COUNT + bucket] - range.first_row;
    uint64_t end = slice_end(sorter->buckets, &text, slice);
    for (uint64_t word = slice * sorter->buckets->slice_words; word < end; word++) {
        uint32_t wanted = AVX2_OR(suffixes_in_buckets_avx2(&text, word, range),
                                  suffixes_in_buckets(&text, word, range.first_bucket, range.end_bucket));
        for (; wanted; wanted &= wanted - 1) {
            uint64_t position = word * WORD_BASES + (uint64_t)lowest_bit(wanted);
            items[cursors[key_bucket(text_key(&text, position))]++] =
                keyed_item(&text, pack_suffix(&text, position), BUCKET_BASES);
        }
    }
    return true;
}

static bool sort_one_bucket(void *context, size_t item, int thread, Error *error) {
    const CpuSorter *sorter = context;
    uint32_t bucket = sorter->range.first_bucket + (uint32_t)item;
    uint64_t row = bucket_row(sorter->buckets, bucket), count = bucket_row(sorter->buckets, bucket + 1) - row;
    uint64_t first = row - sorter->range.first_row, *items = sorter->items.data;
    Buffer *scratch = &sorter->scratch[thread];
    if (!buffer_reserve(scratch, count * sizeof *items, error))
        return false;
    sort_bucket(sorter->text, items + first, (uint64_t *)scratch->data, count);
    for (uint64_t i = first; sorter->order && i < first + count; i++)
        sorter->order[i] =
            cover_index(sorter->text, suffix_position(items[i])) | (items[i] & ITEM_TIED ? TIED_WITH_PREVIOUS : 0);
    return true;
}

/* Sorts the range into `items`, and into `order` too unless that is NULL. */
static bool sort_range(Sorter *base, BucketRange range, uint32_t *order, Error *error) {
    CpuSorter *sorter = (CpuSorter *)base;
    sorter->range = range;
    sorter->order = order;
    return parallel_for(sorter->threads, sorter->buckets->slices, scatter_slice, sorter, error) &&
           parallel_for(sorter->threads, range.end_bucket - range.first_bucket, sort_one_bucket, sorter, error);
}

static uint64_t piece_end(const CpuSorter *sorter, size_t piece) {
    return (uint64_t)min_int64((int64_t)(piece + 1) * PIECE_BLOCKS, (int64_t)blocks_in_range(sorter->range));
}

static bool pack_blocks(void *context, size_t piece, int thread, Error *error) {
    (void)thread, (void)error;
    const CpuSorter *sorter = context;
    const uint64_t *items = sorter->items.data;
    uint64_t samples = 0;
    for (uint64_t i = piece * PIECE_BLOCKS; i < piece_end(sorter, piece); i++) {
        int64_t first = (int64_t)i * 64 - (int64_t)(sorter->range.first_row % 64);
        int end = (int)min_int64(64, (int64_t)sorter->range.rows - first);
        RankBlock block = {0};
        for (int bit = (int)max_int64(0, -first); bit < end; bit++) {
            uint64_t suffix = items[first + bit];
            block.low |= (uint64_t)(base_before(suffix) & 1) << bit;
            block.high |= (uint64_t)(base_before(suffix) >> 1) << bit;
            block.sampled |= (uint64_t)is_sampled(suffix) << bit;
        }
        sorter->sorted->blocks[i] = block;
        samples += (uint64_t)popcount64(block.sampled);
    }
    ((uint64_t *)sorter->piece_samples.data)[piece] = samples;
    return true;
}

static bool pack_samples(void *context, size_t piece, int thread, Error *error) {
    (void)thread, (void)error;
    const CpuSorter *sorter = context;
    const uint64_t *items = sorter->items.data;
    uint32_t *sample = sorter->sorted->samples + ((uint64_t *)sorter->piece_samples.data)[piece];
    for (uint64_t i = piece * PIECE_BLOCKS; i < piece_end(sorter, piece); i++)
        for (uint64_t sampled = sorter->sorted->blocks[i].sampled; sampled; sampled &= sampled - 1) {
            uint64_t item = i * 64 + (uint64_t)lowest_bit(sampled) - sorter->range.first_row % 64;
            *sample++ = (uint32_t)(suffix_position(items[item]) / SAMPLE_STEP);
            if (suffix_position(items[item]) == 0)
                sorter->sorted->start_row = sorter->range.first_row + item;
        }
    return true;
}

static bool sort_rows(Sorter *base, BucketRange range, SortedRows *sorted, Error *error) {
    CpuSorter *sorter = (CpuSorter *)base;
    size_t pieces = (blocks_in_range(range) + PIECE_BLOCKS - 1) / PIECE_BLOCKS;
    sorter->sorted = sorted;
    if (!sort_range(base, range, NULL, error) || !parallel_for(sorter->threads, pieces, pack_blocks, sorter, error))
        return false;
    uint64_t *piece_samples = sorter->piece_samples.data;
    sorted->sample_count = sorted->start_row = 0;
    for (size_t piece = 0; piece < pieces; piece++) {
        uint64_t count = piece_samples[piece];
        piece_samples[piece] = sorted->sample_count;
        sorted->sample_count += count;
    }
    return parallel_for(sorter->threads, pieces, pack_samples, sorter, error);
}

static void free_sorter(Sorter *base) {
    CpuSorter *sorter = (CpuSorter *)base;
    for (int thread = 0; sorter->scratch && thread < sorter->threads; thread++)
        buffer_free(&sorter->scratch[thread]);
    free(sorter->scratch);
    pages_free(&sorter->items);
    pages_free(&sorter->cursors);
    pages_free(&sorter->piece_samples);
    free(sorter);
}

Sorter *cpu_sorter_new(int threads, Error *error) {
    CpuSorter *sorter = allocate_zeroed(1, sizeof *sorter, error);
    if (!sorter)
        return NULL;
    *sorter = (CpuSorter){.base = {prepare, sort_range, sort_rows, free_sorter},
                          .threads = threads,
                          .scratch = allocate_zeroed((size_t)threads, sizeof(Buffer), error)};
    if (sorter->scratch)
        return &sorter->base;
    free_sorter(&sorter->base);
    return NULL;
}
