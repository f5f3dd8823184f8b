/* The stages that list a part's packed records with their keys, and then unpack them in order, in a device's memory. */
#pragma once
#include "batch/sorted_part.h"
#include "device/team.h"
#include "sort/pack_stages.h"
#include "sort/template_ends.h"

/* Packed items, one after another. One of 64 KiB or more has its block to itself. */
typedef struct {
    const char *bytes;
    uint32_t size;
    uint32_t first, count; /* of its records, among the part's */
} PackedBlock;

typedef struct {
    Reference reference;
    const Baseline *baselines;
    const PackedBlock *blocks;
    RecordOrder order;
    bool leaves_tag_room; /* as PartConsumer.adds_tag asks */
    KeyedItem *records;   /* each has its block for `base`, and its room when unpacked for `size` */
    uint32_t count;
    uint32_t *starts;      /* of the records when unpacked, and one more; their sizes at first */
    const uint64_t *marks; /* bit `read % 64` of word `read / 64` is set for a mapped duplicate; or NULL */

    /* What is unpacked next. */
    uint32_t first;
    SliceRecords slice;
} SortWork;

/* Stage, for each block, with a team. */
HOST_DEVICE void list_block(const SortWork *work, uint32_t number) {
    PackedBlock block = work->blocks[number];
    prefetch_bytes(block.bytes, block.size);
    const char *packed = block.bytes;
    for (uint32_t i = (uint32_t)team_member(), passed = 0; i < block.count; i += TEAM_SIZE) {
        for (; passed < i; passed++)
            packed += opening_of(packed).size;
        char record[NAMED_RECORD_BYTES];
        uint64_t word = unpack_record_part(&work->reference, work->baselines, packed,
                                           work->order == ORDER_ANY ? ITEM_PLACE : ITEM_NAME, record);
        KeyedItem *listed = &work->records[block.first + i];
        listed->key = record_key(&work->reference, work->order, record, word);
        listed->base = block.bytes;
        listed->offset = (uint32_t)(packed - block.bytes);
        listed->size = (uint32_t)(record_size(record) + (work->leaves_tag_room ? tag_room(record) : 0));
    }
}

/* Stage, for each record, once they are in order. */
HOST_DEVICE void note_size(const SortWork *work, uint32_t number) {
    work->starts[number] = work->records[number].size;
}

enum { RECORDS_OF_LEAD = 12 };

/* For a loop over the records that has reached this one. */
HOST_DEVICE void prefetch_later_record(const SortWork *work, uint32_t number) {
    if (number + RECORDS_OF_LEAD >= work->count)
        return;
    const KeyedItem *later = &work->records[number + RECORDS_OF_LEAD];
    prefetch_bytes(later->base + later->offset, 3 * CACHE_LINE);
    if (work->marks)
        prefetch(&work->marks[(later->key.words[KEY_SERIAL] >> SERIAL_READ_SHIFT) / 64]);
}

/* An unmapped read goes with its mapped mate, so that dropping the duplicates leaves no orphan. */
HOST_DEVICE bool is_duplicate(const uint64_t *marks, uint64_t read, int flags) {
    if ((flags & (BAM_FPAIRED | BAM_FUNMAP | BAM_FMUNMAP)) == (BAM_FPAIRED | BAM_FUNMAP))
        read = flags & BAM_FREAD1 ? read + 1 : read - 1;
    return marks[read / 64] >> read % 64 & 1;
}

/* Stage, for each record of the slice. */
HOST_DEVICE void unpack_and_mark(const SortWork *work, uint32_t number) {
    char *record = slice_record(work->slice, number);
    const KeyedItem *listed = &work->records[work->first + number];
    prefetch_later_record(work, work->first + number);
    uint64_t serial =
        unpack_record_part(&work->reference, work->baselines, listed->base + listed->offset, ITEM_WHOLE, record);
    uint16_t flags = record_core(record).flags;
    flags |= work->marks && is_duplicate(work->marks, serial >> SERIAL_READ_SHIFT, flags) ? BAM_FDUP : 0;
    memcpy(record + offsetof(BamCore, flags), &flags, sizeof flags);
}

/* All of the sort's stages: each one's name, its arguments, and how many of a card's threads take an item. */
#define SORT_STAGES(X)                                                                                                 \
    X(find_ends, EndsWork, 1)                                                                                          \
    X(renew_baseline, PackWork, 1)                                                                                     \
    X(pack_records, PackWork, 1)                                                                                       \
    X(list_block, SortWork, GPU_TEAM_SIZE)                                                                             \
    X(note_size, SortWork, 1)                                                                                          \
    X(unpack_and_mark, SortWork, 1)

/* The stages, compiled for one kind of device. */
typedef struct {
    Kernel find_ends, renew_baseline, pack_records, list_block, note_size, unpack_and_mark;
} SortCode;

#ifdef __cplusplus
extern "C" {
#endif
DECLARE_CODE(SortCode, sort_code);
#ifdef __cplusplus
}
#endif
