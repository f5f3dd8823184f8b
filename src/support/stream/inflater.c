#include "support/stream/inflater.h"

#include "code_lanes.h"

_Static_assert((int)MAX_CODES_HEADER_BYTES + 16 <= (int)INFLATER_INPUT_SLACK, "a header is read in one go");
_Static_assert(MAX_LANE_STEPS *MAX_TOKEN_LENGTH <= INFLATER_SIZE_SLACK, "a lane is taken in one go");

enum { TOKEN_SLACK = MAX_LANE_STEPS + LANE_PADDING + REPLAY_SLACK };

bool inflater_output_init(InflaterOutput *output, size_t most_tokens, size_t most_size, Error *error) {
    if (!pages_reserve(&output->memory, sizeof(CodeLanes) + (most_tokens + TOKEN_SLACK) * sizeof(Token), error))
        return false;
    output->lanes = output->memory.data;
    code_lanes_init(output->lanes);
    output->tokens = (Token *)(output->lanes + 1);
    output->most_tokens = most_tokens;
    output->most_size = most_size;
    return true;
}

void inflater_output_free(InflaterOutput *output) {
    buffer_free(&output->member_ends);
    pages_free(&output->memory);
}

static inline bool is_full(const InflaterOutput *output) {
    return output->count >= output->most_tokens || output->size >= output->most_size;
}

static inline __attribute__((always_inline)) Taken take_token(const HuffmanTables *tables, const uint8_t *bytes,
                                                              size_t *bit, InflaterOutput *output) {
    Token token = 0;
    Taken taken = read_token(tables, bytes, bit, &token);
    if (taken == TOOK_TOKEN) {
        output->tokens[output->count++] = token;
        output->size += token_length(token);
    }
    return taken;
}

static Taken take_singly(Inflater *inflater, const uint8_t *bytes, size_t limit, InflaterOutput *output) {
    InflaterOutput own = *output;
    size_t bit = inflater->bit;
    Taken taken = TOOK_TOKEN;
    while (taken == TOOK_TOKEN && bit < limit && !is_full(&own))
        taken = take_token(&inflater->tables, bytes, &bit, &own);
    inflater->bit = bit;
    *output = own;
    return taken;
}

/* Takes single tokens until one ends where a token of the lane starts, and then the rest of the lane. */
static Taken join_lane(Inflater *inflater, const uint8_t *bytes, size_t limit, int lane, InflaterOutput *output) {
    const CodeLanes *lanes = output->lanes;
    uint32_t last = lanes->bits[lanes->steps][lane], end = last < limit ? last : (uint32_t)limit;
    Taken taken = TOOK_TOKEN;
    for (uint32_t step = 0; taken == TOOK_TOKEN && inflater->bit < end && !is_full(output);) {
        while (lanes->bits[step][lane] < inflater->bit)
            step++;
        if (lanes->bits[step][lane] > inflater->bit) {
            taken = take_token(&inflater->tables, bytes, &inflater->bit, output);
            continue;
        }
        uint32_t end_step = lanes->steps;
        while (lanes->bits[end_step - 1][lane] >= end)
            end_step--;
        output->size += code_lane_copy(lanes, lane, step, end_step, output->tokens + output->count);
        output->count += end_step - step;
        inflater->bit = lanes->bits[end_step][lane];
    }
    return taken;
}

/* How many bits to decode next. Lanes past the block's end are wasted, and a block doesn't state its size. But a
 * writer's blocks are alike, so the span ends a little after the next size that a recent one had. */
static size_t choose_span(const Inflater *inflater) {
    if (inflater->last_block && inflater->expected_end > inflater->bit)
        return inflater->expected_end - inflater->bit;
    size_t passed = inflater->block_bits, expected = SIZE_MAX, least = CODE_LANES * MIN_LANE_BITS;
    for (const size_t *size = inflater->recent_block_bits; size < inflater->recent_block_bits + RECENT_BLOCKS; size++)
        expected = *size > passed && *size < expected ? *size : expected;
    size_t span = expected == SIZE_MAX ? passed / 4 + MIN_LANE_BITS : expected + expected / 32 - passed;
    return span < least && passed + span > least / 2 ? least : span;
}

static Taken take_span(Inflater *inflater, const uint8_t *bytes, size_t limit, InflaterOutput *output) {
    size_t span = choose_span(inflater);
    span = span < limit - inflater->bit ? span : limit - inflater->bit;
    size_t rounds = span / (CODE_LANES * MAX_LANE_BITS) + 1, lane_bits = span / rounds / CODE_LANES;
    if (lane_bits < MIN_LANE_BITS || !code_lanes_run(output->lanes, &inflater->tables, bytes, (uint32_t)inflater->bit,
                                                     (uint32_t)lane_bits, (uint32_t)limit))
        return take_singly(inflater, bytes, inflater->bit + span, output);
    Taken taken = TOOK_TOKEN;
    for (int lane = 0; lane < CODE_LANES && taken == TOOK_TOKEN; lane++)
        taken = join_lane(inflater, bytes, limit, lane, output);
    /* The last lane may have stopped at the block's end. */
    return taken == TOOK_TOKEN && inflater->bit < limit ? take_singly(inflater, bytes, inflater->bit + 1, output)
                                                        : taken;
}

static bool read_coded(Inflater *inflater, const uint8_t *bytes, size_t size, InflaterOutput *output) {
    size_t start = inflater->bit;
    Taken taken = take_span(inflater, bytes, 8 * size, output);
    inflater->block_bits += inflater->bit - start;
    if (taken == TOOK_END) {
        inflater->stage = inflater->last_block ? AT_TRAILER : AT_BLOCK;
        inflater->recent_block_bits[inflater->blocks_ended++ % RECENT_BLOCKS] = inflater->block_bits;
    }
    return taken != TOOK_INVALID;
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
    inflater->block_bits = 0;
    if (type == FIXED)
        huffman_fixed_tables(&inflater->tables);
    return type == FIXED || (type == DYNAMIC && huffman_read_tables(&inflater->tables, bytes, &inflater->bit));
}

static void read_stored(Inflater *inflater, const uint8_t *bytes, size_t size, InflaterOutput *output) {
    size_t at = inflater->bit / 8, length = inflater->stored_left < size - at ? inflater->stored_left : size - at;
    length = length < MAX_TOKEN_LENGTH ? length : MAX_TOKEN_LENGTH;
    output->tokens[output->count] = TOKEN_UNUSUAL | TOKEN_STORED | (Token)length << TOKEN_LENGTH_SHIFT;
    memcpy(output->tokens + output->count + 1, bytes + at, length);
    output->count += length ? 1 + stored_tokens(length) : 0;
    output->size += length;
    inflater->stored_left -= (uint32_t)length;
    inflater->bit += 8 * length;
    if (inflater->stored_left == 0)
        inflater->stage = inflater->last_block ? AT_TRAILER : AT_BLOCK;
}

static bool read_trailer(Inflater *inflater, const uint8_t *bytes, InflaterOutput *output, Error *error) {
    align_to_byte(inflater);
    MemberEnd end = {.offset = output->size};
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
        if (is_full(output)) {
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
