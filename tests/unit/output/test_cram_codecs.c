/* CRAM's codecs against a decoder that follows the specification's pseudocode, and against zlib. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "output/cram/card_queue.h"
#include "output/cram/name_deflater.h"
#include "output/cram/rans.h"
#include "output/output_options.h"
#include "pretend_card.h"
#include "support/avx2.h"
#include "support/portable.h"

enum { MAX_SIZE = 300000, KINDS = 6 };

static char input[MAX_SIZE + COLUMN_SLACK], output[MAX_SIZE];

static const uint8_t *next;
static uint32_t starts[256][257]; /* by context and symbol */

static uint32_t read_word(void) {
    next += 4;
    return next[-4] | next[-3] << 8 | next[-2] << 16 | (uint32_t)next[-1] << 24;
}

/* The next of a table's symbols, or 0 at its end. */
static int read_symbol(int last, int *run) {
    if (*run > 0)
        return --*run, last + 1;
    int symbol = *next++;
    *run = symbol == last + 1 ? *next++ : 0;
    return symbol;
}

static void read_row(uint32_t *row) {
    int symbol = *next++, run = 0;
    do {
        row[symbol + 1] = *next & 0x80 ? (uint32_t)(*next & 0x3f) << 8 | next[1] : *next;
        next += *next & 0x80 ? 2 : 1;
    } while ((symbol = read_symbol(symbol, &run)));
    for (int i = 0; i < 256; i++)
        row[i + 1] += row[i];
    assert_int_equal(row[256], 4095);
}

static char decode_byte(uint32_t *state, const uint32_t *row) {
    int symbol = 0;
    while (symbol < 255 && (*state & 0xfff) >= row[symbol + 1])
        symbol++;
    *state = (row[symbol + 1] - row[symbol]) * (*state >> 12) + (*state & 0xfff) - row[symbol];
    while (*state < 1 << 23)
        *state = *state << 8 | *next++;
    return (char)symbol;
}

/* Into `output`. Returns the order. */
static int decode_rans(const Buffer *stream, size_t size) {
    next = (const uint8_t *)stream->data;
    int order = *next++, run = 0;
    assert_int_equal(read_word(), stream->size - 9);
    assert_int_equal(read_word(), size);
    memset(starts, 0, sizeof starts);
    int context = order ? *next++ : 0;
    do
        read_row(starts[context]);
    while (order && (context = read_symbol(context, &run)));
    uint32_t states[4];
    for (int i = 0; i < 4; i++)
        states[i] = read_word();
    for (size_t i = 0, quarter = size / 4; i < size; i++) {
        bool is_left_over = order && i >= 4 * quarter;
        size_t at = !order || is_left_over ? i : i % 4 * quarter + i / 4;
        output[at] =
            decode_byte(&states[is_left_over ? 3 : i % 4], starts[order && i >= 4 ? (uint8_t)output[at - 1] : 0]);
    }
    assert_ptr_equal(next, stream->data + stream->size);
    return order;
}

/* Kinds: one byte, noise, a random walk, qualities with rare values, skewed counts of high bytes, and a cycle. */
static void make_bytes(uint64_t seed, size_t size) {
    for (size_t i = 0; i < size; i++) {
        uint64_t random = mix64(seed << 32 | i) | UINT64_C(1) << 63;
        int last = i ? input[i - 1] : 0, quality = random % 40000 == 0 ? 70
                                                   : random % 5        ? last
                                                                       : 2 + (int)(random % 39);
        int choices[KINDS] = {(int)seed / 2 * 85,       (int)(random & 255), last + (int)(random % 3) - 1, quality,
                              255 - lowest_bit(random), (int)(i % 7)};
        input[i] = (char)choices[seed % KINDS];
    }
}

static void rans_is_decoded_and_needs_no_vectors(void **state) {
    (void)state;
    static const size_t sizes[] = {1, 2, 3, 4, 5, 7, 64, 1023, 1028, 1029, 2051, 70002, MAX_SIZE - 1};
    Error error;
    Rans *rans = rans_new(&error);
    Buffer stream = {0}, plain = {0};
    int of_order[2] = {0};
    for (uint64_t seed = 0; seed < KINDS * sizeof sizes / sizeof *sizes; seed++) {
        size_t size = sizes[seed / KINDS];
        make_bytes(seed, size);
        assert_true(rans_encode(rans, input, size, &stream, &error));
        of_order[decode_rans(&stream, size)]++;
        bool had_avx2 = use_avx2;
        use_avx2 = false;
        assert_true(rans_encode(rans, input, size, &plain, &error));
        use_avx2 = had_avx2;
        if (memcmp(input, output, size) != 0 || plain.size != stream.size ||
            memcmp(plain.data, stream.data, plain.size) != 0)
            fail_msg("seed %d", (int)seed);
    }
    assert_true(of_order[0] > 10 && of_order[1] > 10);
    buffer_free(&stream);
    buffer_free(&plain);
    free(rans);
}

static bool inflates_to_input(const char *bytes, size_t size, size_t expected) {
    z_stream stream = {
        .next_in = (Bytef *)bytes, .avail_in = (uInt)size, .next_out = (Bytef *)output, .avail_out = sizeof output};
    assert_int_equal(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
    bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_in == 0;
    inflateEnd(&stream);
    return is_whole && stream.total_out == expected && memcmp(input, output, expected) == 0;
}

/* Kinds: Illumina's, numbered, with a fixed middle and end, tiny, the longest, and empty. Half are earlier ones again.
 */
static size_t make_names(uint64_t seed, int count) {
    size_t size = 0;
    for (int i = 0; i < count; i++) {
        uint64_t number = (uint64_t)i - (mix64(seed + (uint64_t)i) % 2 ? mix64((uint64_t)i) % 60 : 0);
        int a = (int)(mix64(number) % 30000), b = (int)(mix64(~number) % 30000), kind = (int)(seed % KINDS);
        char *out = input + size;
        size += 1 + (size_t)(kind == 0   ? sprintf(out, "A00744:46:HV3C3DSXX:%d:%d:%d:%d", b % 4, 1101 + a % 78, a, b)
                             : kind == 1 ? sprintf(out, "SRR035022.%d", a * b)
                             : kind == 2 ? sprintf(out, "%d_library_%d#ACGTAC", a, b)
                             : kind == 3 ? sprintf(out, "%c", 'a' + a % 3)
                             : kind == 4 ? sprintf(out, "%0254d", a % 5)
                                         : sprintf(out, "%s", ""));
    }
    return size;
}

static void names_inflate_and_are_as_small_as_zlibs(void **state) {
    (void)state;
    static const int counts[] = {1, 2, 3, 40, 1100};
    Error error;
    NameDeflater *deflater = name_deflater_new(&error);
    Buffer stream = {0};
    for (uint64_t seed = 0; seed < KINDS * sizeof counts / sizeof *counts; seed++) {
        size_t size = make_names(seed, counts[seed / KINDS]);
        assert_true(deflate_names(deflater, input, size, &stream, &error));
        uLongf zlibs = sizeof output;
        assert_int_equal(compress((Bytef *)output, &zlibs, (const Bytef *)input, size), Z_OK);
        if (!inflates_to_input(stream.data, stream.size, size) ||
            (seed % KINDS < 3 && stream.size > zlibs * 21 / 20 + 50))
            fail_msg("seed %d: %zu bytes, and zlib's %lu", (int)seed, stream.size, zlibs);
    }
    buffer_free(&stream);
    name_deflater_free(deflater);
}

static void gzip_is_chosen_only_for_long_repeats(void **state) {
    (void)state;
    Error error;
    BlockCodecs *codecs = block_codecs_new(DEFAULT_COMPRESSION, &error);
    Buffer bytes = {input, 100000, sizeof input};
    CompressedBlock block;
    make_bytes(3, bytes.size);
    assert_true(compress_block(codecs, CODEC_RANS_OR_GZIP, &bytes, &block, &error));
    assert_int_equal(block.method, METHOD_RANS);
    for (size_t at = 9000; at < bytes.size; at += 200)
        memcpy(input + at, input + at - 100 - mix64(at) % 8000, 100);
    assert_true(compress_block(codecs, CODEC_RANS_OR_GZIP, &bytes, &block, &error));
    assert_true(block.method == METHOD_GZIP && inflates_to_input(block.bytes, block.size, bytes.size));
    block_codecs_free(codecs);
}

/* Of the block, as a body's only one or as each of several. */
static bool queue_body(CardCodecs *card, const Buffer *bytes, int copies, Buffer *bodies) {
    Draft draft = {0};
    add_bytes(&draft.head, &(ContainerBody){0}, sizeof(ContainerBody));
    for (int i = 0; i < copies; i++)
        add_bytes(&draft.blocks, &(ColumnBlock){bytes, 1, CODEC_RANS_OR_GZIP}, sizeof(ColumnBlock));
    Error error;
    bool fits = false;
    assert_true(card_queue_add(card, &draft, bodies, &fits, &error));
    buffer_free(&draft.head.bytes);
    buffer_free(&draft.blocks.bytes);
    return fits;
}

/* The one block of the body at `*body`, which moves on to the next. */
static CompressedBlock take_block(const char **body) {
    enum { CORE_BLOCK_BYTES = 9 };
    ContainerBody head;
    memcpy(&head, *body, sizeof head);
    const char *block = *body + sizeof head + CORE_BLOCK_BYTES, *bytes = block + 3;
    bytes += itf8_size(*bytes);
    bytes += itf8_size(*bytes);
    *body += sizeof head + head.data_size;
    return (CompressedBlock){(BlockMethod)*block, bytes, (size_t)(*body - sizeof(uint32_t) - bytes)};
}

/* The last sizes have several pieces. In those, the cycle's second piece is noise, and so is stored. */
static size_t make_block(uint64_t seed) {
    static const size_t sizes[] = {1, 3, 21, 200, 2047, 2049, 4099, 8194, PIECE_BYTES + 1, 2 * PIECE_BYTES + 777};
    size_t size = seed / KINDS < sizeof sizes / sizeof *sizes ? sizes[seed / KINDS] : 0;
    make_bytes(seed, size);
    for (size_t at = PIECE_BYTES; seed % KINDS == KINDS - 1 && at < size && at < 2 * (size_t)PIECE_BYTES; at++)
        input[at] = (char)mix64(at);
    for (size_t at = 9000; seed % KINDS == 2 && at + 100 < size; at += 101)
        memcpy(input + at, input + at - 100 - mix64(at) % 8000, 100);
    return size;
}

static void a_card_makes_the_hosts_rans_or_a_smaller_gzip(void **state) {
    (void)state;
    Error error;
    CardCodecs *card = pretend_card();
    Rans *rans = rans_new(&error);
    Buffer bodies = {0}, hosts = {0}, bytes = {input, 0, sizeof input};
    for (uint64_t seed = 0; (bytes.size = make_block(seed)); seed++)
        assert_true(queue_body(card, &bytes, 1, &bodies));
    assert_true(card_queue_finish(card, &error));
    int of_method[METHOD_RANS + 1] = {0};
    const char *body = bodies.data;
    for (uint64_t seed = 0; (bytes.size = make_block(seed)); seed++) {
        CompressedBlock block = take_block(&body);
        of_method[block.method]++;
        assert_true(rans_encode(rans, input, bytes.size, &hosts, &error));
        const Buffer *same = block.method == METHOD_RANS ? &hosts : &bytes;
        if (block.size > hosts.size || block.size > bytes.size ||
            (block.method == METHOD_GZIP
                 ? !inflates_to_input(block.bytes, block.size, bytes.size)
                 : block.size != same->size || memcmp(block.bytes, same->data, same->size) != 0))
            fail_msg("seed %d", (int)seed);
    }
    assert_ptr_equal(body, bodies.data + bodies.size);
    assert_true(of_method[METHOD_RAW] > 5 && of_method[METHOD_GZIP] > 2 && of_method[METHOD_RANS] > 15);
    buffer_free(&bodies);
    buffer_free(&hosts);
    free(rans);
    card_codecs_free(card);
}

static void a_body_beyond_a_load_is_left_to_the_host_in_its_turn(void **state) {
    (void)state;
    Error error;
    CardCodecs *card = pretend_card();
    Buffer bodies = {0}, small = {input, 5, sizeof input}, large = {input, MAX_SIZE, sizeof input};
    for (int round = 0; round < 2; round++) {
        assert_true(queue_body(card, &small, 1, &bodies));
        assert_true(bodies.size == 0 && card_queue_owes(card, &bodies) && !card_queue_owes(card, &small));
        assert_false(round ? queue_body(card, &small, LOAD_PIECES + 1, &bodies)
                           : queue_body(card, &large, LOAD_BYTES / MAX_SIZE + 1, &bodies));
        assert_false(card_queue_owes(card, &bodies));
        const char *body = bodies.data;
        assert_int_equal(take_block(&body).size, small.size);
        assert_ptr_equal(body, bodies.data + bodies.size);
        bodies.size = 0;
    }
    assert_true(queue_body(card, &small, 1, &bodies));
    card_queue_discard(card);
    assert_true(card_queue_finish(card, &error));
    assert_int_equal(bodies.size, 0);
    buffer_free(&bodies);
    card_codecs_free(card);
}

static void numbers_take_the_specifications_forms(void **state) {
    (void)state;
    static const struct {
        int32_t number;
        int size;
        const char *bytes;
    } cases[] = {{127, 1, "\x7f"},
                 {128, 2, "\x80\x80"},
                 {1863, 2, "\x87\x47"},
                 {16384, 3, "\xc0\x40\x00"},
                 {4542278, 4, "\xe0\x45\x4f\x46"},
                 {1 << 28, 5, "\xf1\x00\x00\x00\x00"},
                 {-1, 5, "\xff\xff\xff\xff\x0f"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(put_itf8(output, cases[i].number) - output, cases[i].size);
        assert_int_equal(itf8_size(*output), cases[i].size);
        assert_memory_equal(output, cases[i].bytes, (size_t)cases[i].size);
    }
    assert_int_equal(put_ltf8(output, UINT64_C(0x123456789)) - output, 5);
    assert_memory_equal(output, "\xf1\x23\x45\x67\x89", 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rans_is_decoded_and_needs_no_vectors),
        cmocka_unit_test(names_inflate_and_are_as_small_as_zlibs),
        cmocka_unit_test(gzip_is_chosen_only_for_long_repeats),
        cmocka_unit_test(a_card_makes_the_hosts_rans_or_a_smaller_gzip),
        cmocka_unit_test(a_body_beyond_a_load_is_left_to_the_host_in_its_turn),
        cmocka_unit_test(numbers_take_the_specifications_forms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
