/* Random text, and the gzip and BGZF files that zlib makes of it. */
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <zlib.h>

#include "../input/input_fixture.h"

enum { GZIP_WINDOW = 15 + 16, MEBIBYTE = 1 << 20 };

/* Stretches of noise over alphabets of several sizes, runs, and copies from near and far. */
static inline Buffer random_text(size_t size, uint64_t *state) {
    static const char *const alphabets[] = {"ACGT", "FFFFFFFFFFFF:,#", "!#%')+-/13579;=?ACEGI\n"};
    Buffer text = {0};
    add_text(&text, "text");
    while (text.size < size) {
        size_t length = 1 + draw_below(state, 600), kind = draw_below(state, 7);
        size_t distance = 1 + draw_below(state, kind == 3 ? 20 : 40000) % text.size;
        if (kind < 3) {
            add_random_letters(&text, alphabets[kind], length, state);
            continue;
        }
        char *added = add_run(&text, 0, length);
        for (size_t i = 0; i < length; i++) /* skewed bytes get the longest codes */
            added[i] = kind < 5 ? *(added + i - distance)
                                : (char)draw_below(state, 1 + draw_below(state, 1 + draw_below(state, 256)));
    }
    text.size = size;
    return text;
}

static inline void deflate_into(Buffer *file, z_stream *zlib, const char *text, size_t size, int flush) {
    size_t room = size + size / 2 + MEBIBYTE / 4;
    zlib->next_in = (Bytef *)text;
    zlib->avail_in = (uInt)size;
    zlib->next_out = (Bytef *)add_run(file, 0, room);
    zlib->avail_out = (uInt)room;
    assert_true(deflate(zlib, flush) >= Z_OK);
    file->size -= zlib->avail_out;
}

static inline void add_member(Buffer *file, const char *text, size_t size, int level, gz_header *header) {
    z_stream zlib = {0};
    assert_int_equal(deflateInit2(&zlib, level, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY), Z_OK);
    assert_int_equal(deflateSetHeader(&zlib, header), Z_OK);
    deflate_into(file, &zlib, text, size, Z_FINISH);
    deflateEnd(&zlib);
}

/* Any level, strategy, block size, flush and header field. */
static inline void add_random_member(Buffer *file, const char *text, size_t size, uint64_t *state) {
    static const int strategies[] = {
        Z_DEFAULT_STRATEGY, Z_DEFAULT_STRATEGY, Z_DEFAULT_STRATEGY, Z_HUFFMAN_ONLY, Z_RLE, Z_FIXED};
    static const int flushes[] = {Z_NO_FLUSH, Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH};
    static Bytef extra[UINT16_MAX];
    gz_header header = {.hcrc = (int)draw_below(state, 2)};
    header.name = draw_below(state, 2) ? (Bytef *)"reads.fq" : NULL;
    header.comment = draw_below(state, 2) ? (Bytef *)"" : NULL;
    header.extra = draw_below(state, 2) ? extra : NULL;
    header.extra_len = UINT16_MAX >> draw_below(state, 17);
    int level = (int)draw_below(state, 5), memory = 1 + (int)draw_below(state, 9);
    z_stream zlib = {0};
    assert_int_equal(deflateInit2(&zlib, level, Z_DEFLATED, GZIP_WINDOW, memory, strategies[draw_below(state, 6)]),
                     Z_OK);
    assert_int_equal(deflateSetHeader(&zlib, &header), Z_OK);
    for (size_t part; part = 1 + draw_below(state, 400000), part < size; text += part, size -= part)
        deflate_into(file, &zlib, text, part, flushes[draw_below(state, 4)]);
    deflate_into(file, &zlib, text, size, Z_FINISH);
    deflateEnd(&zlib);
}

static inline void add_bgzf_block(Buffer *file, const char *text, size_t size) {
    size_t start = file->size;
    add_member(file, text, size, 1, &(gz_header){.extra = (Bytef *)"BC\2\0\0", .extra_len = 6});
    uint16_t last = (uint16_t)(file->size - start - 1);
    memcpy(file->data + start + 16, &last, sizeof last);
}

/* Without the end block. */
static inline void add_bgzf(Buffer *file, const Buffer *text) {
    enum { BLOCK = 60000 };
    for (size_t at = 0; at < text->size; at += BLOCK)
        add_bgzf_block(file, text->data + at, text->size - at < BLOCK ? text->size - at : BLOCK);
}
