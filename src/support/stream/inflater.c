#include "inflater.h"

#include "support/avx2.h"

_Static_assert((int)MAX_CODES_HEADER_BYTES + 16 <= (int)INFLATER_INPUT_SLACK, "a header is read in one go");

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum {
    COPY_SYMBOLS = MAX_SHORTCUT_LENGTH,
    /* A shortcut may start at the last free symbol, and the longest match follow. */
    OUTPUT_SLACK = MAX_MATCH_LENGTH + 3 * COPY_SYMBOLS,
};

bool inflater_output_init(InflaterOutput *output, size_t most, Error *error) {
    if (!buffer_reserve(&output->memory, (WINDOW_BYTES + most) * sizeof(uint16_t), error))
        return false;
    uint16_t *window = (uint16_t *)output->memory.data;
    for (int i = 0; i < WINDOW_BYTES; i++)
        window[i] = (uint16_t)(FIRST_MARKER + i);
    output->symbols = window + WINDOW_BYTES;
    output->capacity = most - OUTPUT_SLACK;
    return true;
}

void inflater_output_free(InflaterOutput *output) {
    buffer_free(&output->member_ends);
    buffer_free(&output->memory);
}

typedef struct {
    const uint8_t *next;
    uint64_t bits;
    uint32_t count; /* only its low six bits are meant, which saves masking what is subtracted */
} BitReader;

/* Leaves 56 bits or more: a literal or a whole match takes at most 48. */
ALWAYS_INLINE void refill(BitReader *reader) {
    reader->bits |= peek_bits(reader->next, 0) << (reader->count & 63);
    reader->next += 7 - (reader->count >> 3 & 7);
    reader->count |= 56;
}

ALWAYS_INLINE void drop(BitReader *reader, uint32_t entry) {
    reader->bits >>= entry & 63;
    reader->count -= entry;
}

ALWAYS_INLINE uint32_t take_value(BitReader *reader, uint32_t entry) {
    uint64_t taken = reader->bits & ((UINT64_C(1) << (uint8_t)entry) - 1);
    drop(reader, entry);
    return (entry >> 16) + (uint32_t)(taken >> (entry >> 8 & 63));
}

ALWAYS_INLINE uint32_t look_up(const uint32_t *table, unsigned index_bits, uint64_t bits) {
    return table[bits & ((1U << index_bits) - 1)];
}

ALWAYS_INLINE uint32_t look_up_long(const uint32_t *table, unsigned index_bits, uint32_t entry, uint64_t bits) {
    return entry & ENTRY_LONG_CODE ? look_up(table + (entry >> 16), MAX_CODE_BITS - index_bits, bits >> index_bits)
                                   : entry;
}

typedef uint16_t Symbols __attribute__((vector_size(COPY_SYMBOLS * sizeof(uint16_t)), aligned(2), may_alias));

/* Copies two vectors a step, as a match that has no shortcut is usually longer than one. */
ALWAYS_INLINE void copy_match(uint16_t *to, size_t distance, size_t length) {
    const uint16_t *from = to - distance, *end = to + length;
    if (__builtin_expect(distance >= COPY_SYMBOLS, 1)) {
        for (; to < end; to += 2 * COPY_SYMBOLS, from += 2 * COPY_SYMBOLS) {
            ((Symbols *)to)[0] = ((const Symbols *)from)[0];
            ((Symbols *)to)[1] = ((const Symbols *)from)[1];
        }
    } else if (distance == 1) {
        Symbols run = (Symbols){0} + *from;
        for (; to < end; to += 2 * COPY_SYMBOLS)
            ((Symbols *)to)[0] = ((Symbols *)to)[1] = run;
    } else {
        while (to < end)
            *to++ = *from++;
    }
}

ALWAYS_INLINE bool take_shortcut(const Shortcut *shortcuts, BitReader *reader, uint16_t **to) {
    const Shortcut *shortcut = &shortcuts[reader->bits & ((1U << SHORTCUT_BITS) - 1)];
    uint32_t bits = shortcut->bits;
    if (__builtin_expect(bits == 0, 0))
        return false;
    size_t distance =
        (size_t)shortcut->distance + (((uint32_t)reader->bits & ((1U << bits) - 1)) >> shortcut->code_bits);
    size_t length = shortcut->length, place = shortcut->literal_place;
    uint16_t literal = shortcut->literal;
    drop(reader, bits);
    Symbols copied = *(const Symbols *)(*to - distance);
    *(Symbols *)*to = copied;
    (*to)[place] = literal;
    *to += length;
    return true;
}

typedef enum { TOOK_CODE, TOOK_END, TOOK_INVALID } Taken;

/* Takes a literal, a match or the block's end. The reader must hold a code's first bits, and is left full. A distance
 * that reaches before its member's start isn't refused here: it stays in the window, and fails the CRC. */
ALWAYS_INLINE Taken take_any_code(const HuffmanTables *tables, BitReader *reader, uint16_t **to) {
    uint32_t entry = look_up(tables->literals, LITERAL_INDEX_BITS, reader->bits);
    refill(reader);
    if (__builtin_expect(entry & (ENTRY_LONG_CODE | ENTRY_END | ENTRY_INVALID | ENTRY_LITERAL), 0)) {
        entry = look_up_long(tables->literals, LITERAL_INDEX_BITS, entry, reader->bits);
        if (entry & (ENTRY_END | ENTRY_INVALID | ENTRY_LITERAL)) {
            drop(reader, entry);
            refill(reader);
            if (!(entry & ENTRY_LITERAL))
                return entry & ENTRY_END ? TOOK_END : TOOK_INVALID;
            *(*to)++ = (uint16_t)(entry >> 16);
            return TOOK_CODE;
        }
    }
    uint32_t length = take_value(reader, entry);
    entry = look_up(tables->distances, DISTANCE_INDEX_BITS, reader->bits);
    if (__builtin_expect(entry & (ENTRY_LONG_CODE | ENTRY_INVALID), 0)) {
        entry = look_up_long(tables->distances, DISTANCE_INDEX_BITS, entry, reader->bits);
        if (entry & ENTRY_INVALID)
            return TOOK_INVALID;
    }
    uint32_t distance = take_value(reader, entry);
    refill(reader);
    copy_match(*to, distance, length);
    *to += length;
    return TOOK_CODE;
}

ALWAYS_INLINE bool decode_codes(Inflater *inflater, const uint8_t *bytes, size_t size, InflaterOutput *output) {
    const HuffmanTables *tables = &inflater->tables;
    const uint8_t *input_end = bytes + size + sizeof(uint64_t);
    uint16_t *to = output->symbols + output->count, *output_end = output->symbols + output->capacity;
    BitReader reader = {.next = bytes + inflater->bit / 8};
    refill(&reader);
    drop(&reader, inflater->bit % 8);
    refill(&reader);
    Taken taken = TOOK_CODE;
    while (reader.next < input_end && to < output_end) {
        /* NOLINTNEXTLINE(misc-redundant-expression): one refill serves two */
        if (take_shortcut(tables->shortcuts, &reader, &to) && take_shortcut(tables->shortcuts, &reader, &to))
            refill(&reader);
        else if ((taken = take_any_code(tables, &reader, &to)) != TOOK_CODE)
            break;
    }
    if (taken == TOOK_END)
        inflater->stage = inflater->last_block ? AT_TRAILER : AT_BLOCK;
    inflater->bit = 8 * (size_t)(reader.next - bytes) - (reader.count & 63);
    output->count = (size_t)(to - output->symbols);
    return taken != TOOK_INVALID;
}

#ifdef __x86_64__
AVX2_CODE static bool decode_with_avx2(Inflater *inflater, const uint8_t *bytes, size_t size, InflaterOutput *output) {
    return decode_codes(inflater, bytes, size, output);
}
#endif

static bool read_coded(Inflater *inflater, const uint8_t *bytes, size_t size, InflaterOutput *output) {
    return AVX2_OR(decode_with_avx2(inflater, bytes, size, output), decode_codes(inflater, bytes, size, output));
}

static void align_to_byte(Inflater *inflater) {
    inflater->bit = (inflater->bit + 7) / 8 * 8;
}

static bool read_block_header(Inflater *inflater, const uint8_t *bytes) {
    enum { STORED, FIXED, DYNAMIC };
    inflater->last_block = take_bits(bytes, &inflater->bit, 1);
    uint32_t type = take_bits(bytes, &inflater->bit, 2);
    inflater->stage = type == STORED ? IN_STORED_BLOCK : IN_CODED_BLOCK;
    if (type == STORED) {
        align_to_byte(inflater);
        inflater->stored_left = take_bits(bytes, &inflater->bit, 16);
        return (inflater->stored_left ^ take_bits(bytes, &inflater->bit, 16)) == UINT16_MAX;
    }
    if (type == FIXED)
        huffman_fixed_tables(&inflater->tables);
    return type == FIXED || (type == DYNAMIC && huffman_read_tables(&inflater->tables, bytes, &inflater->bit));
}

static void read_stored(Inflater *inflater, const uint8_t *bytes, size_t size, InflaterOutput *output) {
    size_t at = inflater->bit / 8;
    for (; inflater->stored_left > 0 && at < size && output->count < output->capacity; inflater->stored_left--)
        output->symbols[output->count++] = bytes[at++];
    inflater->bit = 8 * at;
    if (inflater->stored_left == 0)
        inflater->stage = inflater->last_block ? AT_TRAILER : AT_BLOCK;
}

static bool read_trailer(Inflater *inflater, const uint8_t *bytes, InflaterOutput *output, Error *error) {
    align_to_byte(inflater);
    MemberEnd end = {.symbol = output->count};
    end.crc = take_bits(bytes, &inflater->bit, 32);
    end.size = take_bits(bytes, &inflater->bit, 32);
    inflater->stage = AT_MEMBER;
    return buffer_append(&output->member_ends, &end, sizeof end, error);
}

static bool read_member_header(Inflater *inflater, const uint8_t *bytes) {
    HeaderStatus status = gzip_header_feed(&inflater->header, (uint8_t)take_bits(bytes, &inflater->bit, 8));
    if (status == HEADER_FINISHED)
        inflater->stage = AT_BLOCK;
    return status != HEADER_INVALID;
}

bool inflater_run(Inflater *inflater, const uint8_t *bytes, size_t size, size_t goal, InflaterOutput *output,
                  InflaterStop *stop, Error *error) {
    for (*stop = STOPPED_AT_INPUT_END; *stop == STOPPED_AT_INPUT_END && inflater->bit < 8 * size;) {
        if (output->count >= output->capacity) {
            *stop = STOPPED_AT_OUTPUT_END;
        } else if (inflater->stage == AT_MEMBER) {
            *stop = read_member_header(inflater, bytes) ? *stop : STOPPED_AT_FOREIGN_BYTES;
        } else if (inflater->stage == AT_BLOCK && inflater->bit == goal) {
            *stop = STOPPED_AT_GOAL;
        } else if (inflater->stage == AT_BLOCK) {
            *stop = read_block_header(inflater, bytes) ? *stop : STOPPED_AT_INVALID_DATA;
        } else if (inflater->stage == IN_CODED_BLOCK) {
            *stop = read_coded(inflater, bytes, size, output) ? *stop : STOPPED_AT_INVALID_DATA;
        } else if (inflater->stage == IN_STORED_BLOCK) {
            read_stored(inflater, bytes, size, output);
        } else if (!read_trailer(inflater, bytes, output, error)) {
            return false;
        }
    }
    return true;
}
