/* Reading BAM records where they lie, not compressed, at any alignment. */
#pragma once
#include <assert.h>
#include <htslib/sam.h>

#include "support/portable.h"

enum {
    MISSING_QUALITY = 0xff, /* fills QUAL when a read has none */
    WINDOW_SHIFT = 14,      /* the smallest bins span 16 Ki bases */
    RECORD_SLACK = 32,      /* bytes that may be read past a run of records, where a header promises that */
    BAI_DEPTH = 5,          /* the levels of bins below the root, in BAI and for a record's own bin */
};

typedef struct {
    int32_t contig, position; /* from 0; both -1 for nowhere */
} Place;

/* How a BAM record opens. */
typedef struct {
    uint32_t size; /* of the rest */
    Place place;
    uint8_t name_size, mapq;
    uint16_t bin, cigar_length, flags;
    uint32_t length;
    Place mate_place;
    int32_t template_length;
} BamCore;
static_assert(sizeof(BamCore) == 36, "BAM's layout has no padding");

/* Through this type, unlike through memcpy, the compiler loads only the fields that are used. */
typedef struct __attribute__((packed, may_alias)) {
    BamCore core;
} LooseCore;

HOST_DEVICE BamCore record_core(const char *record) {
#ifdef __CUDA_ARCH__
    BamCore core;
    memcpy(&core, record, sizeof core);
    return core;
#else
    return ((const LooseCore *)record)->core;
#endif
}

/* With its own size field. */
HOST_DEVICE size_t record_size(const char *record) {
    uint32_t size;
    memcpy(&size, record, sizeof size);
    return sizeof size + size;
}

HOST_DEVICE bool record_is_primary(const char *record) {
    return !(record_core(record).flags & (BAM_FSECONDARY | BAM_FSUPPLEMENTARY));
}

/* Ends in a NUL. */
HOST_DEVICE const char *record_name(const char *record) {
    return record + sizeof(BamCore);
}

HOST_DEVICE uint32_t record_operation(const char *record, int number) {
    uint32_t operation;
    memcpy(&operation, record_name(record) + record_core(record).name_size + number * sizeof operation,
           sizeof operation);
    return operation;
}

/* On the reference; 0 when unmapped. */
HOST_DEVICE int32_t record_span(const char *record) {
    int32_t span = 0;
    for (int i = 0; i < record_core(record).cigar_length; i++) {
        uint32_t operation = record_operation(record, i);
        span += bam_cigar_type(bam_cigar_op(operation)) & 2 ? (int32_t)bam_cigar_oplen(operation) : 0;
    }
    return span;
}

/* SEQ, at four bits a base. */
HOST_DEVICE const uint8_t *record_codes(const char *record) {
    BamCore core = record_core(record);
    return (const uint8_t *)record_name(record) + core.name_size + core.cigar_length * sizeof(uint32_t);
}

HOST_DEVICE const uint8_t *record_qualities(const char *record) {
    return record_codes(record) + (record_core(record).length + 1) / 2;
}

/* A guess at the commonest of these qualities, which is usually the highest too. */
HOST_DEVICE int usual_quality(const uint8_t *qualities, int count) {
    return count ? max_int(max_int(qualities[count / 4], qualities[count / 2]), qualities[count - count / 4 - 1]) : 0;
}

/* Decodes SEQ's four-bit codes in the order of sequencing. */
void decode_bases(const uint8_t *codes, size_t length, bool reverse, char *letters);
