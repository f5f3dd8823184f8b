/* The steps that let threads share one gzip stream: finding its blocks, and tracing a piece's window. */
#include "gzip_fixture.h"
#include "support/avx2.h"
#include "support/stream/code_lanes.h"
#include "support/stream/inflater.h"

static void the_search_finds_the_blocks_that_zlib_wrote(void **unused) {
    (void)unused;
    uint64_t state = 0;
    Buffer text = random_text(2 * MEBIBYTE, &state), file = {0};
    add_member(&file, text.data, text.size, 6, NULL);
    size_t size = file.size, blocks = 0;
    add_run(&file, 0, MAX_CODES_HEADER_BYTES + 16);
    const uint8_t *bytes = (const uint8_t *)file.data;
    z_stream zlib = {.next_in = (Bytef *)bytes,
                     .avail_in = (uInt)size,
                     .next_out = (Bytef *)text.data,
                     .avail_out = (uInt)text.size};
    assert_int_equal(inflateInit2(&zlib, GZIP_WINDOW), Z_OK);
    for (size_t from = 0; inflate(&zlib, Z_BLOCK) == Z_OK; blocks++) {
        size_t start = 8 * zlib.total_in - (size_t)(zlib.data_type & 7);
        if ((peek_bits(bytes, start) & 7) != 4)
            break;
        assert_int_equal(8 * from + huffman_find_block(bytes + from, size - from), start);
        from = start / 8 + 1;
    }
    assert_true(blocks > 20);
    inflateEnd(&zlib);
    buffer_free(&text);
    buffer_free(&file);
}

/* Whether a stream traces a piece depends on its threads' timing, so this is checked by itself. */
static void a_trace_gives_the_window_after_its_tokens(void **unused) {
    (void)unused;
    static Inflater inflater;
    static WindowTrace trace;
    for (uint64_t seed = 0; seed < 8; seed++) {
        uint64_t state = seed;
        Buffer text = random_text(MEBIBYTE / 2, &state), file = {0};
        add_random_member(&file, text.data, text.size, &state);
        size_t size = file.size, cut = size - 1 - draw_below(&state, size / 2 >> seed);
        add_run(&file, 0, INFLATER_INPUT_SLACK);
        InflaterOutput output = {0};
        InflaterStop stop;
        Error error;
        inflater = (Inflater){0};
        assert_true(inflater_output_init(&output, MEBIBYTE, MEBIBYTE, &error));
        assert_true(inflater_run(&inflater, (uint8_t *)file.data, cut, SIZE_MAX, &output, &stop, &error));
        const uint8_t *before = (uint8_t *)text.data + output.size - WINDOW_BYTES;
        assert_true(output.size >= WINDOW_BYTES);
        inflater_output_clear(&output);
        output.lanes->is_wide &= seed % 2; /* so that AVX2's are tested on any CPU */
        assert_true(inflater_run(&inflater, (uint8_t *)file.data, size, SIZE_MAX, &output, &stop, &error));
        uint8_t after[WINDOW_BYTES];
        trace_window(output.tokens, output.size, &trace);
        apply_trace(&trace, before, after);
        assert_memory_equal(after, text.data + text.size - WINDOW_BYTES, WINDOW_BYTES);
        inflater_output_free(&output);
        buffer_free(&text);
        buffer_free(&file);
    }
}

static void the_plain_loops_give_the_same_trace(void **state) {
    bool had_avx2 = use_avx2;
    use_avx2 = false;
    a_trace_gives_the_window_after_its_tokens(state);
    use_avx2 = had_avx2;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_search_finds_the_blocks_that_zlib_wrote),
        cmocka_unit_test(a_trace_gives_the_window_after_its_tokens),
        cmocka_unit_test(the_plain_loops_give_the_same_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
