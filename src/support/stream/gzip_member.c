#include "support/stream/gzip_member.h"

#include <string.h>

enum { FLAGS_AT = 3, FIXED_BYTES = 10, EXTRA_AT = 12 };
enum { HAS_CHECKSUM = 2, HAS_EXTRA = 4, HAS_NAME = 8, HAS_COMMENT = 16, RESERVED_FLAGS = 0xe0 };

static const uint8_t MAGIC[] = {0x1f, 0x8b, 8};

bool gzip_fail(GzipFault fault, const char *name, Error *error) {
    static const char *const texts[] = {
        [GZIP_TRUNCATED] = "is truncated: its gzip data ends early; copy it again",
        [GZIP_INVALID] = "is damaged: its gzip data is invalid; copy it again",
        [GZIP_BAD_CHECKSUM] = "is damaged: its gzip data fails the CRC check; copy it again",
        [GZIP_FOREIGN_BYTES] = "is damaged: it holds bytes that are not gzip data; copy it again",
        [GZIP_NO_END_BLOCK] = ("is truncated: it has no BGZF end block; copy it again or, if it is known to be whole, "
                               "pass it through `gzip -dc`"),
    };
    return FAIL(error, "%s %s", name, texts[fault]);
}

size_t bgzf_block_size(const uint8_t *header) {
    static const uint8_t subfield[] = {6, 0, 'B', 'C', 2, 0};
    if (memcmp(header, MAGIC, sizeof MAGIC) != 0 || header[FLAGS_AT] != HAS_EXTRA ||
        memcmp(header + FIXED_BYTES, subfield, sizeof subfield) != 0)
        return 0;
    return bgzf_stated_size(header);
}

/* The optional fields come in this order. */
static unsigned present_field(unsigned fields) {
    static const unsigned order[] = {HAS_EXTRA, HAS_NAME, HAS_COMMENT, HAS_CHECKSUM};
    for (size_t i = 0; i < sizeof order / sizeof *order; i++)
        if (fields & order[i])
            return order[i];
    return 0;
}

static void feed_optional_field(GzipHeader *header, uint8_t byte) {
    unsigned field = present_field(header->fields);
    if (field == HAS_EXTRA && header->length == EXTRA_AT)
        header->field_end = EXTRA_AT + (size_t)(header->start[FIXED_BYTES] | byte << 8);
    if (field == HAS_NAME || field == HAS_COMMENT ? byte == 0 : header->length == header->field_end) {
        header->fields &= ~field;
        header->field_end = header->length + 2;
    }
}

HeaderStatus gzip_header_feed(GzipHeader *header, uint8_t byte) {
    if (header->in_padding || (header->length == 0 && byte == 0)) {
        header->in_padding = true;
        return byte == 0 ? HEADER_UNFINISHED : HEADER_INVALID;
    }
    size_t at = header->length++;
    if (at < sizeof header->start)
        header->start[at] = byte;
    if ((at < sizeof MAGIC && byte != MAGIC[at]) || (at == FLAGS_AT && (byte & RESERVED_FLAGS)))
        return HEADER_INVALID;
    if (at == FLAGS_AT) {
        header->fields = byte;
        header->field_end = FIXED_BYTES + 2;
    }
    if (at >= FIXED_BYTES)
        feed_optional_field(header, byte);
    if (header->length < FIXED_BYTES || present_field(header->fields))
        return HEADER_UNFINISHED;
    *header = (GzipHeader){.needs_end_block = bgzf_block_size(header->start) > BGZF_END_BLOCK_BYTES};
    return HEADER_FINISHED;
}

bool gzip_check_end(const GzipHeader *header, Source *source, Error *error) {
    if (header->length > 0)
        return gzip_fail(GZIP_TRUNCATED, source->name, error);
    source->lacks_end_block = header->needs_end_block;
    /* Zeros in the end block's place are what an interrupted copy leaves. */
    return !(header->needs_end_block && header->in_padding) || gzip_fail(GZIP_NO_END_BLOCK, source->name, error);
}
