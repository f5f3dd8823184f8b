/*
 * Any bytes as deflate data after a window. Whatever zlib inflates, ours must inflate to the same text, however its
 * input and output are cut, and whatever size it expects of a block. The first byte chooses those.
 */
#include <assert.h>
#include <zlib.h>

#include "../unit/input/input_fixture.h"
#include "support/stream/code_lanes.h"
#include "support/stream/inflater.h"

enum { MAX_TEXT_BYTES = 1 << 17 };

static uint8_t expected[MAX_TEXT_BYTES];
static uint8_t found[WINDOW_BYTES + MAX_TEXT_BYTES + INFLATER_SIZE_SLACK + REPLAY_SLACK]; /* after its window */
static InflaterOutput output;

static void start_up(void) {
    uint64_t state = 0;
    for (int i = 0; i < WINDOW_BYTES; i++)
        found[i] = (uint8_t)draw_below(&state, 256);
    Error error;
    if (!inflater_output_init(&output, 2 * MAX_TEXT_BYTES, MAX_TEXT_BYTES, &error))
        abort();
}

/* Returns how much text came before the end or a fault. */
static size_t run_zlib(const uint8_t *bytes, size_t size, bool *ended) {
    z_stream zlib = {
        .next_in = (Bytef *)bytes, .avail_in = (uInt)size, .next_out = expected, .avail_out = MAX_TEXT_BYTES - 1};
    if (inflateInit2(&zlib, -15) != Z_OK || inflateSetDictionary(&zlib, found, WINDOW_BYTES) != Z_OK)
        abort();
    *ended = inflate(&zlib, Z_FINISH) == Z_STREAM_END;
    inflateEnd(&zlib);
    return zlib.total_out;
}

static void run_in_steps(Inflater *inflater, const uint8_t *bytes, size_t size, size_t step) {
    InflaterStop stop = STOPPED_AT_INPUT_END;
    Error error;
    while ((stop == STOPPED_AT_INPUT_END || stop == STOPPED_AT_OUTPUT_END) && inflater->bit < 8 * size &&
           output.size < MAX_TEXT_BYTES) {
        size_t end = inflater->bit / 8 + step;
        output.most_size = output.size + 4 * step < MAX_TEXT_BYTES ? output.size + 4 * step : MAX_TEXT_BYTES;
        if (!inflater_run(inflater, bytes, end < size ? end : size, SIZE_MAX, &output, &stop, &error))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Inflater inflater;
    if (size-- < 2)
        return 0;
    if (!output.tokens)
        start_up();
    uint8_t *bytes = calloc(size + 1 + INFLATER_INPUT_SLACK, 1);
    assert(bytes);
    memcpy(bytes, data + 1, size);
    size_t start = huffman_find_block(bytes, size);
    assert(start == SIZE_MAX || start < 8 * size);

    bool ended;
    size_t count = run_zlib(bytes, size, &ended);
    inflater_output_clear(&output);
    code_lanes_init(output.lanes);
    output.lanes->is_wide &= data[0] / 4 % 2;
    inflater = (Inflater){.stage = AT_BLOCK, .recent_block_bits = {(size_t)data[0] % 4 * 10000}};
    run_in_steps(&inflater, bytes, size + 1, (size_t)1 << data[0] / 16); /* a trailer must begin */
    assert(output.size >= count);
    if (ended) {
        const MemberEnd *end = (const MemberEnd *)output.member_ends.data;
        assert(output.member_ends.size > 0 && end->offset == count);
    }
    const Token *tokens = output.tokens;
    size_t replayed = replay_tokens(&tokens, found + WINDOW_BYTES, output.size);
    assert(replayed == output.size && tokens == output.tokens + output.count);
    assert(memcmp(found + WINDOW_BYTES, expected, count) == 0);
    free(bytes);
    return 0;
}
