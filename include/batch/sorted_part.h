/* The one way to the sorted records. The sort cuts them into parts, which one after another are the sorted file, and a
 * pass hands every part to each of a list of consumers. Whatever must see all records before the first is written is a
 * consumer in an earlier pass.
 *
 * A part is sorted and unpacked on a device: a card if there is one with room for it, and else the thread's own core.
 * Consumers may run stages on the records there, before any sees them on the host. */
#pragma once
#include "batch/record_tags.h"
#include "device/shelf.h"
#include "index/reference.h"

/* A thread works on one part while another of its parts waits, so a slow part or write doesn't stop the others. */
enum { PART_SLOTS_A_THREAD = 2 };

/* A slice of a part: some of its records. They last only while it is being processed. Where parts and slices end
 * depends on the device, the memory and the threads, and may be between two records of one position. */
typedef struct {
    size_t number;                     /* in the file's order, from 0 */
    uint64_t first_record, end_record; /* of the whole part, numbered in the file's order from 0 */
    int thread;                        /* for working memory: no two parts are processed on the same one at once */
    int slot; /* for results: the part's alone until it is committed; below PART_SLOTS_A_THREAD times the threads */
    char **records; /* BAM, with their duplicate flags set */
    size_t count;
    bool is_first, is_last; /* of the part's slices */
} SortedPart;

/* A slice's records in one memory. At least 32 bytes may be read past the last. */
typedef struct {
    char *bytes;
    const uint32_t *starts; /* counted from anywhere, and so they may wrap around */
} SliceRecords;

HOST_DEVICE char *slice_record(SliceRecords records, uint32_t number) {
    return records.bytes + (records.starts[number] - records.starts[0]);
}

/* For a text with a letter for each base. */
HOST_DEVICE size_t tag_room(const char *record) {
    return TAG_OPENING + record_core(record).length + 1;
}

/* A slice while it is on its device. */
typedef struct {
    Device *device;
    bool is_on_card;
    int thread;
    Reference reference; /* that device's copy */
    SliceRecords records;
    uint32_t count;
} DeviceSlice;

/* Any step may be NULL. Each is called for a pass's consumers in their order, and the first failure ends the pass. */
typedef struct {
    void *context; /* borrowed */

    /* Before the pass: puts what its stages need on a card, where it lasts through `finish`. If the shelf has no room
     * for all, no slice of this pass will be on the card. */
    void (*stock_card)(void *context, Shelf *shelf);

    /* On many threads at once. The stages may change a record's bytes in place, but for its position. Every `process`
     * of this pass sees that; a later pass gets the records unchanged. */
    void (*queue_stages)(void *context, const DeviceSlice *slice);
    bool adds_tag; /* so each record is followed by tag_room bytes */

    /* On many threads at once, for parts in no order, but for a part's slices in theirs. */
    bool (*process)(void *context, const SortedPart *part, Error *error);

    /* For one processed part at a time, in the file's order, on any thread. */
    bool (*commit)(void *context, int slot, Error *error);

    /* On the caller's thread, once every part is committed. */
    bool (*finish)(void *context, Error *error);
} PartConsumer;
