/* The layouts and the integers ITF-8 and LTF-8 are those of the CRAM specification, version 3.0. */
#include "cram_container.h"

#include <libdeflate.h>
#include <string.h>

enum {
    MAX_ITF8_BYTES = 5,
    MAX_LTF8_BYTES = 9,
    CRC_BYTES = sizeof(uint32_t),
    BLOCK_OPENING = 2, /* its method and its type of content */
    PLACE_FIELDS = 3,  /* contig, start and span, with which both headers start */
    MAX_GROWTH = 2 * (MAX_LTF8_BYTES + MAX_ITF8_BYTES),
};

/* The first byte has a leading 1 for each byte that follows it. */
static int leading_ones(uint8_t byte) {
    return __builtin_clz(~((unsigned)byte << 24));
}

static uint32_t take_itf8(const uint8_t **at) {
    const uint8_t *bytes = *at;
    int ones = leading_ones(*bytes), more = ones < MAX_ITF8_BYTES ? ones : MAX_ITF8_BYTES - 1;
    uint32_t value = *bytes & 0xffU >> more;
    for (int i = 1; i <= more; i++)
        value = i == MAX_ITF8_BYTES - 1 ? value << 4 | (bytes[i] & 15U) : value << 8 | bytes[i];
    *at += 1 + more;
    return value;
}

static const uint8_t *skip_itf8(const uint8_t *at, int count) {
    while (count-- > 0)
        (void)take_itf8(&at);
    return at;
}

static const uint8_t *skip_ltf8(const uint8_t *at) {
    return at + 1 + leading_ones(*at);
}

/* For a number below 2^56. Below 2^28, it is ITF-8 too. */
static uint8_t *put_ltf8(uint8_t *at, uint64_t value) {
    int more = 0;
    while (value >> 7 * (more + 1))
        more++;
    *at++ = (uint8_t)(0xff00U >> more | value >> 8 * more);
    while (more-- > 0)
        *at++ = (uint8_t)(value >> 8 * more);
    return at;
}

static uint8_t *put_range(uint8_t *at, const uint8_t *begin, const uint8_t *end) {
    return mempcpy(at, begin, (size_t)(end - begin));
}

static uint8_t *put_crc(uint8_t *at, const uint8_t *begin) {
    uint32_t crc = libdeflate_crc32(0, begin, (size_t)(at - begin));
    return mempcpy(at, &crc, sizeof crc);
}

/* A header's bytes, up to its CRC, around its count of earlier records. */
typedef struct {
    const uint8_t *begin, *counter, *after_counter, *end;
} Header;

static Header find_counter(const uint8_t *begin) {
    const uint8_t *counter = skip_itf8(begin, PLACE_FIELDS + 1);
    return (Header){begin, counter, skip_ltf8(counter), NULL};
}

static uint8_t *put_header(uint8_t *at, Header header, uint64_t earlier_records) {
    at = put_ltf8(put_range(at, header.begin, header.counter), earlier_records);
    return put_range(at, header.after_counter, header.end);
}

/* A slice's header is a block that is never compressed. Returns where the old block ends. */
static const uint8_t *put_slice_header(uint8_t **at, const uint8_t *block, uint64_t earlier_records) {
    const uint8_t *sizes = skip_itf8(block + BLOCK_OPENING, 1), *data = skip_itf8(sizes, 1);
    uint32_t size = take_itf8(&data);
    Header header = find_counter(data);
    header.end = data + size;
    uint8_t counter[MAX_LTF8_BYTES], *begin = *at;
    size += (uint32_t)((put_ltf8(counter, earlier_records) - counter) - (header.after_counter - header.counter));
    uint8_t *end = put_ltf8(put_ltf8(put_range(begin, block, sizes), size), size);
    *at = put_crc(put_header(end, header, earlier_records), begin);
    return header.end + CRC_BYTES;
}

bool renumber_container(const char *container, uint64_t earlier_records, Buffer *out, ContainerFacts *facts,
                        Error *error) {
    uint32_t length; /* of what follows the header */
    memcpy(&length, container, sizeof length);
    Header header = find_counter((const uint8_t *)container + sizeof length);
    const uint8_t *records = skip_itf8(header.begin, PLACE_FIELDS);
    facts->records = take_itf8(&records);
    /* The number of bases, of blocks and of slices, and then where the slice starts. */
    header.end = skip_itf8(skip_ltf8(header.after_counter), 2);
    facts->slice_offset = take_itf8(&header.end);
    const uint8_t *body = header.end + CRC_BYTES, *slice = body + facts->slice_offset, *end = body + length;
    facts->old_size = (size_t)(end - (const uint8_t *)container);
    if (!buffer_reserve(out, facts->old_size + MAX_GROWTH, error))
        return false;

    uint8_t *begin = (uint8_t *)out->data + out->size;
    uint8_t *crc = put_header(begin + sizeof length, header, earlier_records), *new_body = crc + CRC_BYTES;
    uint8_t *at = put_range(new_body, body, slice);
    const uint8_t *blocks = put_slice_header(&at, slice, earlier_records);
    at = put_range(at, blocks, end);
    length = (uint32_t)(at - new_body);
    memcpy(begin, &length, sizeof length);
    (void)put_crc(crc, begin);
    facts->slice_size = length - facts->slice_offset;
    out->size += (size_t)(at - begin);
    return true;
}
