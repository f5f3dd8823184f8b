/*
 * Inflating a piece of a gzip file, as stages of independent items.
 *
 * The survey needs nothing of the pieces before. It finds the headers of dynamic blocks, and measures each block in
 * lanes. A lane starts decoding some way before its own bits, since a Huffman decoder soon falls into step by itself.
 * The host's inflater then walks the piece. It steps over each block that the survey has measured, and decodes whatever
 * lies between: stored and fixed blocks, members' ends, the blocks at the piece's ends, and any fault.
 *
 * Every byte of text then gets a link: its value, or the place of an earlier byte that it copies. Following the links
 * gives the text.
 */
#pragma once
#include "device/device.h"
#include "support/stream/block_header.h"

enum {
    MAX_PIECE_BYTES = 2 << 20, /* twice this was no faster, and half was slower */
    TEXT_A_BYTE = 7,           /* FASTQ has 3 to 6; a piece with more text takes several runs */
    MAX_PIECE_TEXT = TEXT_A_BYTE * MAX_PIECE_BYTES,
    PIECE_SLACK = 1024,

    /* A region has room for one block, its last. Writers' blocks are 10 to 100 kB, but for a few short remainders. */
    REGION_BITS = 8 * 4096,
    MAX_REGIONS = 8 * MAX_PIECE_BYTES / REGION_BITS,
    BITS_A_CANDIDATE = 256, /* the list's room; chance gives about one in a thousand */

    LANE_BITS = 1024,
    RUN_UP_BITS = 1024,
    MAX_LANES = 8 * MAX_PIECE_BYTES / LANE_BITS,
    MAX_REPAIRS = 64, /* lanes that one thread redoes for a block, before the host would be faster */

    MAX_HOST_TOKENS = 1 << 18,
    LINKS_A_STORE = 4,
};

#define NOT_PLACED UINT32_MAX

typedef struct {
    int header_end; /* the bit after the block's type, or 0 if the region has no block */
    uint32_t first_token;
    uint32_t end;  /* the bit after the block, or 0 if it wasn't measured to its end */
    uint32_t size; /* of its text */
} RegionBlock;

/* The tokens that start in LANE_BITS of the piece. */
typedef struct {
    uint32_t start, end; /* in bits */
    uint32_t size;
    uint32_t offset; /* in its block's text, or NOT_PLACED */
    int region;      /* of its block, or -1 */
    Taken stop;
} HuffmanLane;

typedef struct {
    Token token; /* not a stored one */
    uint32_t place;
} HostToken;

/* A byte's value with TOKEN_LITERAL, or the place of an earlier byte. Places count from the window's start. */
typedef uint32_t TextLink;

typedef struct {
    alignas(16) uint8_t bytes[MAX_PIECE_BYTES + PIECE_SLACK];
    uint32_t candidate_count, candidates[8 * MAX_PIECE_BYTES / BITS_A_CANDIDATE];
    RegionBlock blocks[MAX_REGIONS];
    HuffmanTables tables[MAX_REGIONS];
    HuffmanLane lanes[MAX_REGIONS + MAX_LANES]; /* first each block's head, which ends where its first lane starts */

    uint32_t places[MAX_REGIONS]; /* of each block's text, or NOT_PLACED */
    HostToken host_tokens[MAX_HOST_TOKENS];
    alignas(128) TextLink links[WINDOW_BYTES + MAX_PIECE_TEXT];
    uint8_t text[MAX_PIECE_TEXT];
} InflateLists;

typedef struct {
    InflateLists *lists;
    uint32_t bits; /* of the piece */
    uint32_t most_text;
} InflateWork;

HOST_DEVICE uint32_t count_parts(uint32_t whole, uint32_t part) {
    return (whole + part - 1) / part;
}

HOST_DEVICE void find_candidates(const InflateWork *work, uint32_t step) {
    InflateLists *lists = work->lists;
    uint32_t base = step * SEARCH_STEP_BITS;
    for (uint32_t starts = plausible_starts(peek_bits(lists->bytes, base)); starts; starts &= starts - 1) {
        uint32_t start = base + (uint32_t)lowest_bit(starts);
        if (start >= work->bits || !small_code_is_complete(lists->bytes, start + BLOCK_TYPE_BITS))
            continue;
        uint32_t number = claim(&lists->candidate_count, 1);
        if (number < count_parts(work->bits, BITS_A_CANDIDATE))
            lists->candidates[number] = start;
    }
}

HOST_DEVICE void check_candidate(const InflateWork *work, uint32_t number) {
    InflateLists *lists = work->lists;
    if (number >= lists->candidate_count)
        return;
    uint32_t start = lists->candidates[number];
    size_t bit = start + BLOCK_TYPE_BITS;
    CodeWidths codes = ZEROED;
    if (read_code_widths(lists->bytes, &bit, &codes))
        raise_to(&lists->blocks[start / REGION_BITS].header_end, (int)start + BLOCK_TYPE_BITS);
}

HOST_DEVICE void make_tables(const InflateWork *work, uint32_t region) {
    InflateLists *lists = work->lists;
    size_t bit = (size_t)lists->blocks[region].header_end;
    CodeWidths codes = ZEROED;
    if (bit == 0 || !read_code_widths(lists->bytes, &bit, &codes))
        return;
    build_tables(&lists->tables[region], &codes);
    lists->blocks[region].first_token = (uint32_t)bit;
}

/* Decodes from `start` to the first token at or past `limit`, or to the block's end. */
HOST_DEVICE HuffmanLane measure_lane(const InflateWork *work, int region, uint32_t start, uint32_t limit) {
    HuffmanLane lane = {start, start, 0, NOT_PLACED, region, TOOK_TOKEN};
    size_t bit = start;
    Token token = 0;
    limit = limit < work->bits ? limit : work->bits;
    while (bit < limit &&
           (lane.stop = read_token(&work->lists->tables[region], work->lists->bytes, &bit, &token)) == TOOK_TOKEN)
        lane.size += token_length(token);
    lane.end = (uint32_t)bit;
    return lane;
}

/* A lane belongs to the last block whose tokens start no later than it does. */
HOST_DEVICE void guess_lane(const InflateWork *work, uint32_t number) {
    InflateLists *lists = work->lists;
    HuffmanLane *lane = &lists->lanes[MAX_REGIONS + number];
    uint32_t first = number * LANE_BITS;
    int region = (int)(first / REGION_BITS);
    while (region >= 0 && (!lists->blocks[region].header_end || lists->blocks[region].first_token > first))
        region--;
    if (region < 0) {
        lane->region = region;
        lane->offset = NOT_PLACED;
        return;
    }
    size_t bit = (size_t)max_int((int)lists->blocks[region].first_token, (int)first - RUN_UP_BITS);
    for (Token token; bit < first;)
        if (read_token(&lists->tables[region], lists->bytes, &bit, &token) == TOOK_INVALID)
            bit++;
    *lane = measure_lane(work, region, (uint32_t)bit, first + LANE_BITS);
}

/* A lane that doesn't start where the one before it ends had not fallen into step, and is redone. */
HOST_DEVICE void join_lanes(const InflateWork *work, uint32_t region) {
    InflateLists *lists = work->lists;
    RegionBlock *block = &lists->blocks[region];
    HuffmanLane *head = &lists->lanes[region];
    head->offset = NOT_PLACED;
    if (!block->header_end)
        return;
    uint32_t number = count_parts(block->first_token, LANE_BITS);
    HuffmanLane last = *head = measure_lane(work, (int)region, block->first_token, number * LANE_BITS);
    head->offset = 0;
    uint32_t size = last.size;
    for (int repairs = 0; last.stop == TOOK_TOKEN; number++) {
        HuffmanLane *lane = &lists->lanes[MAX_REGIONS + number];
        if (number * LANE_BITS >= work->bits || size > work->most_text || repairs > MAX_REPAIRS)
            return;
        uint32_t start = last.end;
        last = *lane;
        if (last.region != (int)region)
            return;
        if (last.start != start) {
            last = *lane = measure_lane(work, (int)region, start, (number + 1) * LANE_BITS);
            repairs++;
        }
        lane->offset = size;
        size += last.size;
    }
    block->size = size;
    block->end = last.stop == TOOK_END && last.end <= work->bits && size <= work->most_text ? last.end : 0;
}

HOST_DEVICE TextLink first_link(Token token, uint32_t place) {
    return token & TOKEN_LITERAL ? TOKEN_LITERAL | (uint8_t)token : place - (uint16_t)token;
}

/* A match that overlaps itself links to its first repeat throughout, which keeps the chains short. */
HOST_DEVICE TextLink next_link(TextLink link, Token token, uint32_t place) {
    return link + 1 == place ? first_link(token, place) : link + 1;
}

/* Lanes write far apart, and so it is the count of stores that costs time. */
typedef struct {
    alignas(16) TextLink links[LINKS_A_STORE];
} LinkGroup;

HOST_DEVICE void link_lane(const InflateWork *work, uint32_t number) {
    InflateLists *lists = work->lists;
    const HuffmanLane lane = lists->lanes[number];
    if (lane.offset == NOT_PLACED || lists->places[lane.region] == NOT_PLACED)
        return;
    const uint32_t start = lists->places[lane.region] + lane.offset, end = start + lane.size;
    const uint32_t first_whole = count_parts(start, LINKS_A_STORE) * LINKS_A_STORE,
                   last_part = end - end % LINKS_A_STORE;
    size_t bit = lane.start;
    Token token = 0;
    LinkGroup latest = ZEROED;
    for (uint32_t place = start; place < end; place += token_length(token)) {
        read_token(&lists->tables[lane.region], lists->bytes, &bit, &token);
        TextLink link = first_link(token, place);
        for (uint32_t at = place; at < place + token_length(token); at++, link = next_link(link, token, place)) {
            UNROLLED
            for (int i = 1; i < LINKS_A_STORE; i++)
                latest.links[i - 1] = latest.links[i];
            latest.links[LINKS_A_STORE - 1] = link;
            if (at < first_whole || at >= last_part)
                lists->links[at] = link;
            else if ((at + 1) % LINKS_A_STORE == 0)
                *(LinkGroup *)&lists->links[at + 1 - LINKS_A_STORE] = latest;
        }
    }
}

HOST_DEVICE void link_host_token(const InflateWork *work, uint32_t number) {
    HostToken host = work->lists->host_tokens[number];
    TextLink link = first_link(host.token, host.place);
    for (uint32_t i = 0; i < token_length(host.token); i++, link = next_link(link, host.token, host.place))
        work->lists->links[host.place + i] = link;
}

/* Each step is stored for the threads that pass this byte, so that a chain of n links takes about log n steps. They may
 * read a link before or after it changes: both lead to the same value. */
HOST_DEVICE void follow_links(const InflateWork *work, uint32_t byte) {
    volatile TextLink *links = work->lists->links;
    TextLink link = links[WINDOW_BYTES + byte];
    while (!(link & TOKEN_LITERAL)) {
        link = links[link];
        links[WINDOW_BYTES + byte] = link;
    }
    work->lists->text[byte] = (uint8_t)link;
}

/* The stages, with the threads that a GPU gives to an item. Long items that differ get a warp each, and use one thread
 * of it. */
#define INFLATE_STAGES(STAGE)                                                                                          \
    STAGE(find_candidates, 1)                                                                                          \
    STAGE(check_candidate, 1)                                                                                          \
    STAGE(make_tables, 32)                                                                                             \
    STAGE(guess_lane, 1)                                                                                               \
    STAGE(join_lanes, 32)                                                                                              \
    STAGE(link_lane, 1)                                                                                                \
    STAGE(link_host_token, 1)

typedef struct {
#define DECLARE_STAGE(name, threads) Kernel name;
    INFLATE_STAGES(DECLARE_STAGE)
#undef DECLARE_STAGE
    Kernel follow_links; /* launched in its own way */
} InflateCode;

#ifdef __cplusplus
extern "C" {
#endif
DECLARE_CODE(InflateCode, inflate_code);
#ifdef __cplusplus
}
#endif
