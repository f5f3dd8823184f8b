/* The order of records, and the sorting of one bin in memory.
 *
 * Records go by contig, position and strand, as in samtools, and then by a hash of the name, so the order doesn't
 * depend on where in the input a read stood. An item of a bin is a record's serial number and the record. */
#pragma once
#include "batch/bam_record.h"
#include "packed_list.h"
#include "sort/sort.h"
#include "support/portable.h"

enum { SERIAL_READ_SHIFT = 16 }; /* a serial number is the read's, and below it the record's among the read's */

extern const ItemKind RECORD_ITEMS; /* its context is the Reference */

/* Below 2 * (reference->length + 1). */
static inline uint64_t position_key(const Reference *reference, const char *record) {
    BamCore core = record_core(record);
    if (core.place.contig < 0)
        return 2 * (uint64_t)reference->length;
    return 2 * (uint64_t)(reference->contigs[core.place.contig].start + core.place.position) +
           !!(core.flags & BAM_FREVERSE);
}

uint64_t hash_bytes(const char *bytes, size_t size);

static inline uint64_t name_hash(const char *record) {
    return hash_bytes(record_name(record), record_core(record).name_size);
}

size_t record_item_size(const char *item);

/* For a bin of RECORD_ITEMS. `*sorted` lies in the list. */
MUST_CHECK bool sort_bin(PackedList *list, const Bins *bins, const Bin *bin, const PackedRecord **sorted, Error *error);
