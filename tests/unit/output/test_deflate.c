/* The parallel deflater against zlib's inflate, and the GPU against the same code run as loops. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>
#include <zlib.h>

#include "device/card.h"
#include "output/bgzf.h"
#include "output/deflate/block.h"
#include "output/gpu_deflater.h"

enum { KINDS = 6, CASES = GPU_DEFLATER_BLOCKS };

static uint64_t input[DEFLATE_WORDS], output[DEFLATE_WORDS];

/* Kinds: one byte, noise, four letters, runs, copies of earlier text, and counts so skewed that the plain Huffman tree
 * is too deep. Returns the size. */
static int make_block(uint64_t seed) {
    static const int sizes[] = {BGZF_INPUT_SIZE, 1, 200, 4097, BGZF_INPUT_SIZE - 1};
    unsigned char *bytes = (unsigned char *)input;
    int size = sizes[seed / KINDS % 5], kind = (int)(seed % KINDS), distance = 1;
    for (int i = 0; i < size; i++) {
        uint64_t random = mix64(seed << 32 | (uint64_t)i) | (uint64_t)1 << 63;
        distance = random % 97 ? distance : 1 + (int)(random >> 8 & 0xffff) % (i + 1);
        unsigned char choices[KINDS] = {'x',
                                        (unsigned char)random,
                                        (unsigned char)(random % 4),
                                        i > 0 && random % 20 ? bytes[i - 1] : (unsigned char)random,
                                        i >= distance && random % 50 ? bytes[i - distance] : (unsigned char)random,
                                        (unsigned char)(i % 2 ? lowest_bit(random) : (int)(128 + random % 128))};
        bytes[i] = choices[kind];
    }
    return size;
}

static int deflate_in_loops(int size) {
    static uint32_t tokens[DEFLATE_WORDS * 8];
    static DeflateShared shared;
    DeflateBlock block = {input, size, tokens, output};
    return deflate_in_parallel(&block, &shared);
}

static void zlib_inflates_each_block(void **state) {
    (void)state;
    static unsigned char inflated[BGZF_INPUT_SIZE + 1];
    for (uint64_t seed = 0; seed < CASES; seed++) {
        int size = make_block(seed), deflated = deflate_in_loops(size);
        if (seed % KINDS == 1 || size == 1) {
            assert_int_equal(deflated, 0);
            continue;
        }
        if (deflated == 0 && size == 200)
            continue; /* the header alone is nearly as long */
        z_stream stream = {.next_in = (Bytef *)output, .avail_in = (uInt)deflated};
        stream.next_out = inflated;
        stream.avail_out = sizeof inflated;
        assert_int_equal(inflateInit2(&stream, -MAX_WBITS), Z_OK);
        int status = inflate(&stream, Z_FINISH);
        assert_int_equal(inflateEnd(&stream), Z_OK);
        if (status != Z_STREAM_END || stream.avail_in != 0 || stream.total_out != (uLong)size ||
            memcmp(inflated, input, (size_t)size) != 0)
            fail_msg("seed %d", (int)seed);
    }
}

static void codes_stay_within_fifteen_bits(void **state) {
    (void)state;
    static Huffman code = {.counts = {1, 1}};
    enum { SYMBOLS = 23 }; /* Fibonacci counts give the deepest tree */
    for (int i = 2; i < SYMBOLS; i++)
        code.counts[i] = code.counts[i - 1] + code.counts[i - 2];
    for (int i = 0; i < SYMBOLS; i++)
        rank_symbol(&code, SYMBOLS, i);
    build_code(&code, SYMBOLS);
    int share = 0;
    for (int i = 0; i < SYMBOLS; i++) {
        assert_in_range(code.bits[i], 1, MAX_CODE_BITS);
        share += 1 << (MAX_CODE_BITS - code.bits[i]);
    }
    assert_int_equal(share, 1 << MAX_CODE_BITS);
}

static void gpu_gives_the_same_bytes(void **state) {
    (void)state;
    Error error;
    CardInfo card;
    if (!card_open(0, &card, &error)) {
        print_message("skipped: %s\n", error.message);
        skip();
    }
    GpuDeflater *deflater = gpu_deflater_code()->open(0, &error);
    assert_non_null(deflater);
    for (int seed = 0; seed < CASES; seed++) {
        GpuBlock block = gpu_deflater_code()->block(deflater, seed);
        *block.plain_size = make_block((uint64_t)seed);
        memcpy(block.plain, input, (size_t)*block.plain_size);
    }
    for (int half = 0; half < 2; half++)
        assert_true(gpu_deflater_code()->start(deflater, half, GPU_DEFLATER_HALF, &error));
    assert_true(gpu_deflater_code()->wait(deflater, 0, &error) && gpu_deflater_code()->wait(deflater, 1, &error));
    for (int seed = 0; seed < CASES; seed++) {
        GpuBlock block = gpu_deflater_code()->block(deflater, seed);
        int deflated = deflate_in_loops(make_block((uint64_t)seed));
        if (*block.deflated_size != deflated || memcmp(block.deflated, output, (size_t)deflated) != 0)
            fail_msg("seed %d", seed);
    }
    gpu_deflater_code()->close(deflater);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zlib_inflates_each_block),
        cmocka_unit_test(codes_stay_within_fifteen_bits),
        cmocka_unit_test(gpu_gives_the_same_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
