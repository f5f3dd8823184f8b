/* The stages that pack records and choose their bins, in a device's memory. The host then only has to copy them. */
#pragma once
#include "batch/card_piece.h"
#include "batch/tag_walk.h"
#include "sort/packing.h"
#include "sort/record_keys.h"
#include "support/prefetch.h"

/* Stands before a packed item until that is in its bin. The next label follows at a multiple of eight bytes. */
typedef struct {
    uint32_t size, bin;
    uint32_t record_size, read_length;
} ItemLabel;

HOST_DEVICE size_t labelled_size(const ItemLabel *label) {
    return sizeof *label + (label->size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
}

/* What goes to the device before the stages, and comes back after them. */
typedef struct {
    Baseline baseline;
    uint32_t item_bytes; /* above the room, it means that items were left out */
} PackState;

typedef struct {
    Reference reference;
    RecordOrder order; /* by template, each record is listed as a read */
    uint32_t bin_count;
    uint64_t keys_per_bin; /* by place */

    ReadRecords reads;
    uint64_t first_read; /* its number */
    uint16_t baseline_number;
    PackState *state;
    char *scratch;
    bool shares_scratch; /* one read is packed after another */
    char *items;         /* with their labels, in no order */
    size_t item_room;
} PackWork;

/* For the reads before this one, whose records have so many bytes. A record needs room for its item and its guess. */
HOST_DEVICE size_t pack_scratch_bytes(uint32_t reads, size_t record_bytes) {
    return 3 * record_bytes / sizeof(uint64_t) * sizeof(uint64_t) + (size_t)reads * 4 * PACK_SLACK;
}

HOST_DEVICE uint64_t first_serial(const PackWork *work, uint32_t read) {
    return (work->first_read + read) << (work->order == ORDER_BY_PLACE ? SERIAL_READ_SHIFT : 0);
}

/* By place, the last bin is for the records that have none. */
HOST_DEVICE uint32_t bin_of_record(const PackWork *work, const char *record) {
    if (work->order == ORDER_BY_TEMPLATE)
        return (uint32_t)((template_hash(record) >> 32) * work->bin_count >> 32);
    return record_core(record).place.contig < 0
               ? work->bin_count - 1
               : (uint32_t)(position_key(&work->reference, record) / work->keys_per_bin);
}

/* Most records are like one that is placed with confidence and has no mismatch, and so the shortest tags. */
HOST_DEVICE bool is_more_usual(const char *record, const char *other) {
    BamCore own = record_core(record), others = record_core(other);
    if (own.mapq != others.mapq)
        return own.mapq > others.mapq;
    return record + record_size(record) - record_tags(record) < other + record_size(other) - record_tags(other);
}

/* Stage, for the first read alone. It takes the most usual of a few from there on. */
HOST_DEVICE void renew_baseline(const PackWork *work, uint32_t read) {
    enum { TRIED_READS = 16 };
    for (uint32_t next = read + 1, end = read + TRIED_READS; next < end && next < work->reads.count; next++)
        if (is_more_usual(read_records(work->reads, next), read_records(work->reads, read)))
            read = next;
    baseline_init(&work->state->baseline, &work->reference, first_serial(work, read), read_records(work->reads, read));
}

HOST_DEVICE void prefetch_bases(const PackWork *work, uint32_t read) {
    Place place = record_core(read_records(work->reads, read)).place;
    if ((uint32_t)place.contig >= work->reference.contig_count)
        return;
    int64_t position = work->reference.contigs[place.contig].start + place.position;
    prefetch_bytes((const char *)&work->reference.words[position >> 6], 3 * CACHE_LINE);
}

HOST_DEVICE void hand_in(const PackWork *work, const ItemLabel *label) {
    size_t size = labelled_size(label), start = claim(&work->state->item_bytes, (uint32_t)size);
    if (start + size > work->item_room)
        return;
    char *to = work->items + start;
    for (size_t at = 0; at < size; at += sizeof(uint64_t))
        memcpy(__builtin_assume_aligned(to + at, sizeof(uint64_t)),
               __builtin_assume_aligned((const char *)label + at, sizeof(uint64_t)), sizeof(uint64_t));
}

/* Stage, for each read. */
HOST_DEVICE void pack_records(const PackWork *work, uint32_t read) {
    enum { READS_AHEAD = 8 };
    if (read + READS_AHEAD < work->reads.count)
        prefetch_bases(work, read + READS_AHEAD);
    size_t own = work->shares_scratch ? 0 : pack_scratch_bytes(read, work->reads.starts[read]);
    ItemLabel *label = (ItemLabel *)(void *)(work->scratch + own);
    char *packed = (char *)(label + 1);
    const char *record = read_records(work->reads, read), *end = read_records(work->reads, read + 1);
    for (uint64_t serial = first_serial(work, read); record < end; record += label->record_size, serial++) {
        char *guess = packed + packed_bound(record_size(record)) + PACK_SLACK;
        label->size =
            (uint32_t)(pack_record(&work->reference, &work->state->baseline, serial, record, guess, packed) - packed);
        label->bin = bin_of_record(work, record);
        label->record_size = (uint32_t)record_size(record);
        label->read_length = record_core(record).length;
        PackedOpening opening = {(uint16_t)label->size, work->baseline_number};
        memcpy(packed, &opening, sizeof opening);
        hand_in(work, label);
    }
}
