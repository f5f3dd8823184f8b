/* A record's eleven fixed fields, and how SAM and BAM encode them and the tags that follow. */
#pragma once
#include "batch/bam_record.h"
#include "index/index.h"
#include "put.h"

/* Borrows its arrays. */
typedef struct {
    const char *name;
    int name_length;
    int flags, mapq;
    Place place, mate_place;
    int32_t template_length;
    const uint32_t *cigar;
    int cigar_length;
    bool hard_clips;       /* the CIGAR's clips are written as H */
    int32_t span;          /* on the reference; 0 when unmapped */
    const char *letters;   /* on the record's strand */
    const char *qualities; /* as sequenced, so still to be reversed on the reverse strand; or NULL */
    int length;            /* of both, without what is hard-clipped */
} Fields;

char *put_sam_fields(char *out, const Fields *fields, const Index *index);

/* Leaves the record's size for end_record. */
char *put_bam_fields(char *out, const Fields *fields);

static inline char *put_tag_name(char *out, bool binary, const char name[2], char type) {
    if (binary)
        return put_char(put_bytes(out, name, 2), type);
    const char text[sizeof(uint64_t)] = {'\t', name[0], name[1], ':', type, ':'};
    return put_bytes(out, text, sizeof text) - 2;
}

/* In BAM, takes the narrowest type, as htslib does. */
static inline __attribute__((always_inline)) char *put_number_tag(char *out, bool binary, const char name[2],
                                                                  int32_t number) {
    if (!binary)
        return put_signed(put_tag_name(out, false, name, 'i'), number);
    if (__builtin_expect(number >= 0 && number <= UINT8_MAX, 1))
        return put_char(put_tag_name(out, true, name, 'C'), (char)number);
    int size = number >= INT8_MIN && number < 0 ? 1 : number >= INT16_MIN && number <= UINT16_MAX ? 2 : 4;
    out = put_tag_name(out, true, name, (number < 0 ? "csi" : "CSI")[size / 2]);
    return put_bytes(out, &number, sizeof number) - sizeof number + size;
}

static inline char *begin_text_tag(char *out, bool binary, const char name[2]) {
    return put_tag_name(out, binary, name, 'Z');
}

static inline char *end_text_tag(char *out, bool binary) {
    *out = '\0';
    return out + binary;
}

static inline char *end_record(char *start, char *out, bool binary) {
    if (!binary)
        return put_char(out, '\n');
    uint32_t size = (uint32_t)(out - start) - (uint32_t)sizeof size;
    memcpy(start, &size, sizeof size);
    return out;
}
