/* The parallel deflater against zlib's inflate, and the GPU against the same code run as loops. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <libdeflate.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "device/card.h"
#include "output/bgzf.h"
#include "output/deflate/block.h"
#include "output/gpu_deflater.h"

enum { KINDS = 6, CASES = GPU_DEFLATER_BLOCKS };

static uint32_t input[INPUT_WORDS];
static DeflateScratch scratch;

/* Kinds: one byte, noise, four letters, runs, copies of earlier text, and counts so skewed that the plain Huffman tree
 * is too deep. Returns the size. */
static int make_block(uint64_t seed) {
    static const int sizes[] = {BGZF_INPUT_SIZE, 1, 200, 4097, BGZF_INPUT_SIZE - 1, 3, 255, 256, 257, 1023};
    unsigned char *bytes = (unsigned char *)input;
    int size = sizes[seed / KINDS % 10], kind = (int)(seed % KINDS), distance = 1;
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

/* The working memory, and the input's slack, start full of `junk`. */
static int deflate_in_loops(int size, int junk) {
    static DeflateShared shared;
    memset(&shared, junk, sizeof shared);
    memset(&scratch, junk, sizeof scratch);
    memset((char *)input + size, junk, sizeof input - (size_t)size);
    return deflate_in_parallel((DeflateInput){input, size}, &scratch, &shared);
}

/* zlib also checks the CRC and the size. */
static bool inflates_to_input(int block_size, int size) {
    static unsigned char inflated[BGZF_INPUT_SIZE + 1];
    z_stream stream = {.next_in = (Bytef *)scratch.output, .avail_in = (uInt)block_size};
    stream.next_out = inflated;
    stream.avail_out = sizeof inflated;
    assert_int_equal(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
    int status = inflate(&stream, Z_FINISH);
    assert_int_equal(inflateEnd(&stream), Z_OK);
    return status == Z_STREAM_END && stream.avail_in == 0 && stream.total_out == (uLong)size &&
           memcmp(inflated, input, (size_t)size) == 0;
}

static void zlib_inflates_each_block(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < CASES; seed++) {
        int size = make_block(seed), block_size = deflate_in_loops(size, 0xff);
        int stored = BGZF_HEADER_BYTES + STORED_HEADER_BYTES + size + GZIP_TRAILER_BYTES;
        if (seed % KINDS == 1 || size == 1)
            assert_int_equal(block_size, stored);
        else
            assert_in_range(block_size, BGZF_END_BLOCK_BYTES, size > 1000 ? size - 1 : stored);
        assert_memory_equal(scratch.output, BGZF_END, BGZF_HEADER_BYTES - sizeof(uint16_t));
        assert_int_equal(bgzf_stated_size(scratch.output), block_size);
        if (!inflates_to_input(block_size, size))
            fail_msg("seed %d", (int)seed);
    }
}

static void stale_memory_changes_no_byte(void **state) {
    (void)state;
    static uint64_t first[OUTPUT_WORDS];
    for (uint64_t seed = 2 * (uint64_t)KINDS; seed < 4 * (uint64_t)KINDS; seed++) {
        int size = make_block(seed), block_size = deflate_in_loops(size, 0);
        memcpy(first, scratch.output, sizeof first);
        assert_int_equal(deflate_in_loops(size, 'x'), block_size);
        assert_memory_equal(first, scratch.output, (size_t)block_size);
    }
}

/* Like BAM's records: a name that mates share, packed bases, qualities that change at one base in `steadiness`, tags.
 */
static int make_records(uint64_t steadiness) {
    enum { LENGTH = 150, ROOM = 400 };
    char *bytes = (char *)input;
    int size = 0;
    for (uint64_t read = 0; size + ROOM < BGZF_INPUT_SIZE; read++) {
        size += snprintf(bytes + size, ROOM, "A01:7:HXXXX:1:%d:%d", 1101, (int)(mix64(read / 2) % 100000000));
        for (uint64_t i = 0; i < LENGTH / 2; i++)
            bytes[size++] = (char)(16 << mix64(read << 16 | i) % 4 | 1 << mix64(read << 16 | i) / 4 % 4);
        for (uint64_t i = 0; i < LENGTH; i++) {
            uint64_t random = mix64(~read << 16 | i);
            bytes[size++] = (char)(random % steadiness ? 37 : 36 - lowest_bit(random >> 16 | 1 << 12));
        }
        size += snprintf(bytes + size, ROOM, "NMC%cMDZ150 ASC%cRGZsample", (int)(read % 3), (int)(150 - read % 3));
    }
    return size;
}

static void records_are_within_three_percent_of_samtools(void **state) {
    (void)state;
    static char deflated[BGZF_MAX_BYTES];
    struct libdeflate_compressor *peer = libdeflate_alloc_compressor(7); /* what htslib makes of its default level */
    assert_non_null(peer);
    for (uint64_t steadiness = 1; steadiness < 100; steadiness *= 4) {
        int size = make_records(steadiness), block_size = deflate_in_loops(size, 0);
        size_t peers = libdeflate_gzip_compress(peer, input, (size_t)size, deflated, sizeof deflated);
        assert_true(inflates_to_input(block_size, size));
        assert_in_range(block_size, 1, peers * 103 / 100);
    }
    libdeflate_free_compressor(peer);
}

static void codes_stay_within_their_limit(void **state) {
    (void)state;
    static Huffman code = {.counts = {1, 1}};
    for (int i = 2; i < HEADER_SYMBOLS; i++)
        code.counts[i] = code.counts[i - 1] + code.counts[i - 2]; /* Fibonacci counts give the deepest tree */
    for (int limit = MAX_HEADER_CODE_BITS; limit <= MAX_CODE_BITS; limit++) {
        build_code(&code, HEADER_SYMBOLS, limit);
        int share = 0;
        for (int i = 0; i < HEADER_SYMBOLS; i++) {
            assert_in_range(code.bits[i], 1, limit);
            share += 1 << (limit - code.bits[i]);
        }
        assert_int_equal(share, 1 << limit);
    }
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
        int block_size = deflate_in_loops(make_block((uint64_t)seed), 0);
        if (memcmp(block.bgzf, scratch.output, (size_t)block_size) != 0)
            fail_msg("seed %d", seed);
    }
    gpu_deflater_code()->close(deflater);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zlib_inflates_each_block),
        cmocka_unit_test(stale_memory_changes_no_byte),
        cmocka_unit_test(records_are_within_three_percent_of_samtools),
        cmocka_unit_test(codes_stay_within_their_limit),
        cmocka_unit_test(gpu_gives_the_same_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
