#include "compression_header.h"

#include "batch/tag_walk.h"
#include "read_features.h"

enum { ENCODING_EXTERNAL = 1, ENCODING_HUFFMAN = 3, ENCODING_BYTE_ARRAY_LEN = 4, ENCODING_BYTE_ARRAY_STOP = 5 };

#define SERIES_ROW(name, key, kind) {key, VALUES_##kind},
static const struct {
    const char *key;
    ValueKind kind;
} SERIES[] = {CRAM_SERIES(SERIES_ROW)};

static bool is_constant(const Columns *columns, int series) {
    const Buffer *bytes = &columns->series[series].bytes;
    if (SERIES[series].kind != VALUES_NUMBERS || bytes->size == 0)
        return false;
    size_t first = (size_t)itf8_size(*bytes->data);
    return memcmp(bytes->data, bytes->data + first, bytes->size - first) == 0;
}

ColumnBlock column_block(const Columns *columns, int number) {
    if (number >= SERIES_COUNT) {
        const TagColumn *tag = tag_column(&columns->tags, number - SERIES_COUNT);
        return (ColumnBlock){&tag->values.bytes, tag->key, CODEC_RANS_OR_GZIP};
    }
    const Buffer *bytes = &columns->series[number].bytes;
    return (ColumnBlock){bytes->size && !is_constant(columns, number) ? bytes : NULL, number + 1,
                         number == SERIES_NAME ? CODEC_NAMES : CODEC_RANS_OR_GZIP};
}

/* Maps and encodings open with their size in bytes. This puts it before those from `start` on. */
static void insert_size(Column *out, size_t start) {
    char number[MAX_ITF8_BYTES];
    insert_bytes(out, start, number, (size_t)(put_itf8(number, (int32_t)(out->bytes.size - start)) - number));
}

/* Returns where its parameters start, for insert_size. */
static size_t start_encoding(Column *out, int encoding) {
    add_number(out, encoding);
    return out->bytes.size;
}

static void add_external(Column *out, int32_t id) {
    size_t start = start_encoding(out, ENCODING_EXTERNAL);
    add_number(out, id);
    insert_size(out, start);
}

static void add_stopped(Column *out, char stop, int32_t id) {
    size_t start = start_encoding(out, ENCODING_BYTE_ARRAY_STOP);
    add_byte(out, stop);
    add_number(out, id);
    insert_size(out, start);
}

/* A Huffman code with one symbol, which takes no bits. `number` is in ITF-8. */
static void add_constant(Column *out, const char *number) {
    size_t start = start_encoding(out, ENCODING_HUFFMAN);
    add_number(out, 1);
    add_bytes(out, number, (size_t)itf8_size(*number));
    add_number(out, 1);
    add_number(out, 0);
    insert_size(out, start);
}

/* Names are kept, positions are differences, and the reference is needed. */
static void add_preservation_map(Column *out, const Columns *columns) {
    static const char OPENING[] = "\5RN\1AP\1RR\1SM";
    size_t start = out->bytes.size;
    uint8_t matrix[SUBSTITUTION_MATRIX_BYTES];
    substitution_matrix(matrix);
    const Buffer *dictionary = &columns->tags.dictionary.bytes;
    add_bytes(out, OPENING, strlen(OPENING));
    add_bytes(out, matrix, sizeof matrix);
    add_bytes(out, "TD", 2);
    add_number(out, (int32_t)dictionary->size);
    add_bytes(out, dictionary->data, dictionary->size);
    insert_size(out, start);
}

/* htsjdk fails without an encoding for qualities. */
static bool is_listed(const Columns *columns, int series) {
    return columns->series[series].bytes.size > 0 || series == SERIES_QUALITY;
}

static void add_series_map(Column *out, const Columns *columns) {
    size_t start = out->bytes.size;
    int count = 0;
    for (int series = 0; series < SERIES_COUNT; series++)
        count += is_listed(columns, series);
    add_number(out, count);
    for (int series = 0; series < SERIES_COUNT; series++) {
        if (!is_listed(columns, series))
            continue;
        add_bytes(out, SERIES[series].key, 2);
        ColumnBlock block = column_block(columns, series);
        if (SERIES[series].kind == VALUES_TEXTS)
            add_stopped(out, '\0', block.id);
        else if (SERIES[series].kind == VALUES_NUMBERS && !block.bytes)
            add_constant(out, columns->series[series].bytes.data);
        else
            add_external(out, block.id);
    }
    insert_size(out, start);
}

static void add_tag_encoding(Column *out, int32_t key) {
    char type = (char)key, size = (char)tag_value_size(type);
    if (type == 'Z' || type == 'H') {
        add_stopped(out, TAG_TEXT_END, key);
        return;
    }
    size_t start = start_encoding(out, ENCODING_BYTE_ARRAY_LEN);
    if (type == 'B')
        add_external(out, key);
    else
        add_constant(out, &size);
    add_external(out, key);
    insert_size(out, start);
}

void add_compression_header(Column *out, const Columns *columns) {
    add_preservation_map(out, columns);
    add_series_map(out, columns);
    size_t start = out->bytes.size;
    add_number(out, columns->tags.count);
    for (int i = 0; i < columns->tags.count; i++) {
        add_number(out, tag_column(&columns->tags, i)->key);
        add_tag_encoding(out, tag_column(&columns->tags, i)->key);
    }
    insert_size(out, start);
}
