#include "name_deflater.h"

#include <isa-l/crc.h>
#include <stdlib.h>

#include "output/cram/block_load.h"
#include "output/deflate/code_header.h"
#include "support/sorted_names.h"
#include "text_hash.h"

enum {
    WINDOW_BYTES = 1 << 15,
    TABLE_BITS = 13,
    SAMPLED_NAMES = 256,
    LEAST_GAIN = 2,  /* in bytes, for which a match further back pays for its distance */
    FIELD_BYTES = 6, /* fewer digits, or those from further back, cost less as literals */
    FIELD_WINDOW_BYTES = 1 << 12,
    HEADER_WORDS = 128,
};

/* Names are looked up whole, and by a long and a short opening, and by any few bytes of the rest. */
enum { KEY_WHOLE, KEY_LONG, KEY_SHORT, KEY_FIELD, KEYS };

/* Literals, and then a match. */
typedef struct {
    uint32_t literals;
    uint16_t length, distance;
} Sequence;

struct NameDeflater {
    uint32_t latest[KEYS][1 << TABLE_BITS]; /* where the last name with that hash starts */
    size_t key_lengths[KEYS];
    Buffer sequences;
    Huffman literals, distances;
    DeflateHeader header;
};

NameDeflater *name_deflater_new(Error *error) {
    return allocate_zeroed(1, sizeof(NameDeflater), error);
}

void name_deflater_free(NameDeflater *deflater) {
    if (deflater)
        buffer_free(&deflater->sequences);
    free(deflater);
}

/* Half of the first names share the long opening with another, and nearly all the short one. For Illumina's, those end
 * at the tile and at the lane. */
static void choose_keys(NameDeflater *deflater, const char *names, size_t size) {
    const char *sample[SAMPLED_NAMES];
    size_t count = 0, distinct = 0, sharing[UINT8_MAX + 1] = {0};
    for (const char *name = names; count < SAMPLED_NAMES && name < names + size; name += strlen(name) + 1)
        sample[count++] = name;
    qsort((void *)sample, count, sizeof *sample, compare_strings);
    for (size_t i = 0, with_last = 0; i < count; i++) {
        size_t length = strlen(sample[i]) + 1;
        size_t with_next = i + 1 < count ? common_length(sample[i], sample[i + 1], length) : 0;
        if (with_next == length)
            continue;
        sharing[with_last > with_next ? with_last : with_next]++;
        distinct++;
        with_last = with_next;
    }
    for (size_t length = 0, fewer = 0; length <= UINT8_MAX; fewer += sharing[length++]) {
        if (fewer <= distinct / 2)
            deflater->key_lengths[KEY_LONG] = length;
        if (fewer <= distinct / 32)
            deflater->key_lengths[KEY_SHORT] = length;
    }
}

typedef struct {
    size_t from, length;
} Match;

/* The latest name with the same key, whose place this one takes. */
static inline Match look_up(NameDeflater *deflater, int key, const char *names, size_t at, size_t length) {
    size_t hashed = key != KEY_WHOLE && deflater->key_lengths[key] < length ? deflater->key_lengths[key] : length;
    uint32_t *entry = &deflater->latest[key][text_hash(names + at, hashed, TABLE_BITS)];
    size_t from = *entry;
    *entry = (uint32_t)at;
    return (Match){from, at - from <= WINDOW_BYTES ? common_length(names + from, names + at, length) : 0};
}

static inline Match find_match(NameDeflater *deflater, const char *names, size_t last, size_t at, size_t length) {
    Match whole = look_up(deflater, KEY_WHOLE, names, at, length);
    if (whole.length == length)
        return whole;
    Match best = {last, common_length(names + last, names + at, length)};
    for (int key = KEY_SHORT; key >= KEY_LONG; key--) {
        Match other = look_up(deflater, key, names, at, length);
        best = other.length >= best.length + LEAST_GAIN ? other : best;
    }
    return best;
}

typedef struct {
    NameDeflater *deflater;
    const char *names;
    Sequence *next;
    size_t covered; /* by the sequences so far */
} Parser;

/* Backwards, the match also takes in an ending that the names before have in common. */
static inline void add_match(Parser *parser, size_t at, Match match) {
    const char *names = parser->names;
    uint32_t *counts = parser->deflater->literals.counts;
    while (at > parser->covered && match.from > 0 && match.length < MAX_MATCH && names[match.from - 1] == names[at - 1])
        counts[(uint8_t)names[--at]]--, match.from--, match.length++;
    Sequence sequence = {(uint32_t)(at - parser->covered), (uint16_t)match.length, (uint16_t)(at - match.from)};
    counts[code_length(sequence.length).symbol]++;
    parser->deflater->distances.counts[code_distance(sequence.distance).symbol]++;
    *parser->next++ = sequence;
    parser->covered = at + match.length;
}

/* What follows a name's opening is mostly literals, but it may hold fields that others have too. An ending shorter than
 * `least_ending` is left to the next name's match. */
static inline void parse_rest(Parser *parser, size_t at, size_t end, size_t least_ending) {
    NameDeflater *deflater = parser->deflater;
    const char *names = parser->names;
    for (; at + FIELD_BYTES < end; at++) {
        uint64_t word, other;
        memcpy(&word, names + at, sizeof word);
        uint32_t *entry = &deflater->latest[KEY_FIELD][word_hash(word << 8 * (sizeof word - FIELD_BYTES), TABLE_BITS)];
        size_t from = *entry;
        *entry = (uint32_t)at;
        memcpy(&other, names + from, sizeof other);
        bool is_found = ((word ^ other) << 8 * (sizeof word - FIELD_BYTES) | (at - from - 1) / FIELD_WINDOW_BYTES) == 0;
        size_t length = is_found ? common_length(names + from, names + at, end - at) : 0;
        if (is_found && (at + length < end || length >= least_ending)) {
            add_match(parser, at, (Match){from, length});
            at = parser->covered - 1;
        } else {
            deflater->literals.counts[(uint8_t)word]++;
        }
    }
    for (; at < end; at++)
        deflater->literals.counts[(uint8_t)names[at]]++;
}

/* Lists and counts the sequences. Literals follow the last. */
static void parse_names(NameDeflater *deflater, const char *names, size_t size) {
    Parser parser = {deflater, names, (Sequence *)deflater->sequences.data, 0};
    for (size_t last = 0, at = 0, length; at < size; last = at, at += length) {
        length = strlen(names + at) + 1;
        Match match = at ? find_match(deflater, names, last, at, length) : (Match){0};
        bool opens_alike = match.length > MIN_MATCH;
        if (opens_alike)
            add_match(&parser, at, match);
        parse_rest(&parser, opens_alike ? parser.covered : at, at + length,
                   match.length >= FIELD_BYTES ? 2 * FIELD_BYTES : 0);
    }
    deflater->sequences.size = (size_t)((char *)parser.next - deflater->sequences.data);
}

typedef struct {
    char *next;
    uint64_t bits; /* not yet past `next` */
    int count;
} BitWriter;

/* Up to 56 at a time. */
static inline void put_bits(BitWriter *writer, uint64_t bits, int count) {
    writer->bits |= bits << writer->count;
    writer->count += count;
    memcpy(writer->next, &writer->bits, sizeof writer->bits);
    writer->next += writer->count >> 3;
    writer->bits >>= writer->count & ~7;
    writer->count &= 7;
}

static inline void put_coded(BitWriter *writer, const Huffman *code, Coded coded, int extra_bits) {
    int bits = code->bits[coded.symbol];
    put_bits(writer, code->codes[coded.symbol] | (uint64_t)coded.extra << bits, bits + extra_bits);
}

static inline void put_literals(BitWriter *writer, const Huffman *code, const uint8_t *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        put_bits(writer, code->codes[bytes[i]], code->bits[bytes[i]]);
}

/* Returns the end of the one DEFLATE block. */
static char *put_block(char *out, const NameDeflater *deflater, const uint8_t *names, size_t size) {
    uint64_t words[HEADER_WORDS] = {0};
    ALL_THREADS(write_header(&deflater->header, words, 0, thread));
    int bits = header_bits(&deflater->header);
    BitWriter writer = {mempcpy(out, words, (size_t)bits / 8), ((const uint8_t *)words)[bits / 8], bits % 8};
    const uint8_t *end = names + size;
    const Sequence *sequences = (const Sequence *)deflater->sequences.data;
    for (size_t i = 0, count = deflater->sequences.size / sizeof *sequences; i < count; i++) {
        Sequence sequence = sequences[i];
        Coded length = code_length(sequence.length), distance = code_distance(sequence.distance);
        put_literals(&writer, &deflater->literals, names, sequence.literals);
        put_coded(&writer, &deflater->literals, length, literal_extra_bits(length.symbol));
        put_coded(&writer, &deflater->distances, distance, distance_extra_bits(distance.symbol));
        names += sequence.literals + sequence.length;
    }
    put_literals(&writer, &deflater->literals, names, (size_t)(end - names));
    put_coded(&writer, &deflater->literals, (Coded){END_OF_BLOCK, 0}, 0);
    return writer.next + (writer.count > 0);
}

bool deflate_names(NameDeflater *deflater, const char *names, size_t size, Buffer *out, Error *error) {
    out->size = deflater->sequences.size = 0;
    if (!buffer_reserve(out, 2 * size + (HEADER_WORDS + 4) * sizeof(uint64_t), error) ||
        !buffer_reserve(&deflater->sequences, size / MIN_MATCH * sizeof(Sequence), error))
        return false;
    memset(deflater->latest, 0, sizeof deflater->latest);
    /* A code needs two symbols. */
    deflater->literals = (Huffman){.counts = {[0] = 1, [END_OF_BLOCK] = 1}};
    deflater->distances = (Huffman){.counts = {1, 1}};
    choose_keys(deflater, names, size);
    parse_names(deflater, names, size);
    build_code(&deflater->literals, LITERAL_SYMBOLS, MAX_CODE_BITS);
    build_code(&deflater->distances, DISTANCE_SYMBOLS, MAX_CODE_BITS);
    plan_header(&deflater->header, &deflater->literals, &deflater->distances);
    char *end = put_block(mempcpy(out->data, GZIP_OPENING, GZIP_OPENING_BYTES), deflater, (const uint8_t *)names, size);
    uint32_t closing[] = {crc32_gzip_refl(0, (const unsigned char *)names, size), (uint32_t)size};
    out->size = (size_t)((char *)mempcpy(end, closing, sizeof closing) - out->data);
    return true;
}
