/* The orders of records.
 *
 * A sorted file goes by contig, position and strand, as in samtools, and then by a hash of the name, so its order
 * doesn't depend on where in the input a read stood. Last comes the record's serial number. */
#pragma once
#include "batch/bam_record.h"
#include "device/keyed_item.h"
#include "index/reference.h"

enum {
    SERIAL_READ_SHIFT = 16, /* a serial number is the read's, and below it the record's among the read's */
    MATE_SUFFIX_LENGTH = 2,
};

/* Below 2 * (reference->length + 1). */
HOST_DEVICE uint64_t position_key(const Reference *reference, const char *record) {
    BamCore core = record_core(record);
    if (core.place.contig < 0)
        return 2 * (uint64_t)reference->length;
    return 2 * (uint64_t)(reference->contigs[core.place.contig].start + core.place.position) +
           !!(core.flags & BAM_FREVERSE);
}

HOST_DEVICE uint64_t name_hash(const char *record) {
    return hash_bytes(record_name(record), record_core(record).name_size);
}

/* The digit of a name that ends in .1, .2, _1, _2, or a slash and any digit; else 0. */
HOST_DEVICE char mate_suffix(const char *record) {
    int size = record_core(record).name_size;
    if (size <= MATE_SUFFIX_LENGTH + 1)
        return 0;
    const char *suffix = record_name(record) + size - 1 - MATE_SUFFIX_LENGTH;
    bool is_numbered = suffix[0] == '/'
                           ? suffix[1] >= '0' && suffix[1] <= '9'
                           : (suffix[0] == '.' || suffix[0] == '_') && (suffix[1] == '1' || suffix[1] == '2');
    return (char)(is_numbered && record_core(record).flags & BAM_FPAIRED ? suffix[1] : 0);
}

/* Of the name, without an ending that may be a mate's number. */
HOST_DEVICE uint64_t template_hash(const char *record) {
    return mate_suffix(record)
               ? hash_bytes(record_name(record), record_core(record).name_size - 1U - MATE_SUFFIX_LENGTH)
               : name_hash(record);
}

typedef enum { ORDER_ANY, ORDER_BY_PLACE, ORDER_BY_TEMPLATE } RecordOrder;

enum { KEY_SERIAL = KEY_WORDS - 1 };

/* ORDER_ANY needs only the record's core, and the others its name too. */
HOST_DEVICE Key record_key(const Reference *reference, RecordOrder order, const char *record, uint64_t serial) {
    Key key = {{0, 0, serial}};
    if (order == ORDER_BY_TEMPLATE)
        key.words[0] = template_hash(record);
    if (order == ORDER_BY_PLACE) {
        key.words[0] = position_key(reference, record);
        key.words[1] = name_hash(record);
    }
    return key;
}
