/*
 * Any bytes as deflate data after a window. Whatever zlib inflates, the parallel path's inflater must inflate to the
 * same text, however its input and output are cut. The first byte chooses the cuts.
 */
#include <assert.h>
#include <zlib.h>

#include "../unit/input_fixture.h"
#include "input/stream/inflater.h"

enum { MAX_TEXT_BYTES = 1 << 17 };

static uint8_t meanings[FIRST_MARKER + WINDOW_BYTES + 1], expected[MAX_TEXT_BYTES], found[MAX_TEXT_BYTES];
static uint16_t symbols[WINDOW_BYTES + MAX_TEXT_BYTES + INFLATER_OUTPUT_SLACK];

static void make_window(void) {
    uint64_t state = 0;
    for (int i = 0; i < FIRST_MARKER + WINDOW_BYTES; i++)
        meanings[i] = (uint8_t)(i < FIRST_MARKER ? (uint32_t)i : draw_below(&state, 256));
    for (int i = 0; i < WINDOW_BYTES; i++)
        symbols[i] = (uint16_t)(FIRST_MARKER + i);
}

/* Returns how much text came before the end or a fault. */
static size_t run_zlib(const uint8_t *bytes, size_t size, bool *ended) {
    z_stream zlib = {
        .next_in = (Bytef *)bytes, .avail_in = (uInt)size, .next_out = expected, .avail_out = MAX_TEXT_BYTES - 1};
    if (inflateInit2(&zlib, -15) != Z_OK || inflateSetDictionary(&zlib, meanings + FIRST_MARKER, WINDOW_BYTES) != Z_OK)
        abort();
    *ended = inflate(&zlib, Z_FINISH) == Z_STREAM_END;
    inflateEnd(&zlib);
    return zlib.total_out;
}

static void run_in_steps(Inflater *inflater, const uint8_t *bytes, size_t size, size_t step, InflaterOutput *output) {
    InflaterStop stop = STOPPED_AT_INPUT_END;
    Error error;
    while ((stop == STOPPED_AT_INPUT_END || stop == STOPPED_AT_OUTPUT_END) && inflater->bit < 8 * size &&
           output->count < MAX_TEXT_BYTES) {
        size_t end = inflater->bit / 8 + step;
        output->capacity = output->count + 4 * step < MAX_TEXT_BYTES ? output->count + 4 * step : MAX_TEXT_BYTES;
        if (!inflater_run(inflater, bytes, end < size ? end : size, SIZE_MAX, output, &stop, &error))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Inflater inflater;
    if (size-- < 2)
        return 0;
    if (symbols[0] == 0)
        make_window();
    uint8_t *bytes = calloc(size + INFLATER_INPUT_SLACK, 1);
    assert(bytes);
    memcpy(bytes, data + 1, size);
    size_t start = huffman_find_block(bytes, size, &inflater.tables);
    assert(start == SIZE_MAX || start < 8 * size);

    bool ended;
    size_t count = run_zlib(bytes, size, &ended);
    InflaterOutput output = {.symbols = symbols + WINDOW_BYTES};
    inflater = (Inflater){.stage = AT_BLOCK};
    run_in_steps(&inflater, bytes, size, 1 + data[0], &output);
    assert(output.count >= count || inflater.bit >= 8 * size);
    if (ended) {
        const MemberEnd *end = (const MemberEnd *)(void *)output.member_ends.data;
        assert(end ? end->symbol == count : inflater.stage == AT_TRAILER && output.count == count);
    }
    count = count < output.count ? count : output.count;
    resolve_symbols(output.symbols, count, meanings, found);
    assert(memcmp(found, expected, count) == 0);
    buffer_free(&output.member_ends);
    free(bytes);
    return 0;
}
