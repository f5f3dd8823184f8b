#include "input/device_inflater.h"

#include <stdlib.h>

#include "input/inflate_stages.h"
#include "support/log.h"

enum {
    WALK_TEXT = 1 << 15,                             /* the host's inflater stops after about so much */
    MAX_WALK_TEXT = WALK_TEXT + INFLATER_SIZE_SLACK, /* or at most this */
    MAX_WALK_TOKENS = 2 * WALK_TEXT,                 /* with stored bytes as literals */
    MIN_PIECE_BYTES = 1 << 16,
    LEAST_FILE_BYTES = 8 << 20, /* the host inflates this while the inflaters are made */
};

_Static_assert((int)MIN_PIECE_BYTES *TEXT_A_BYTE >= MAX_WALK_TEXT, "every run gets somewhere");
_Static_assert((int)MAX_PIECE_TEXT <= (int)MAX_CARD_TEXT_BYTES && (int)PIECE_SLACK == (int)INFLATER_INPUT_SLACK,
               "as the streams expect");

/* What travels to and from the device, in pinned memory. */
typedef struct {
    uint8_t bytes[MAX_PIECE_BYTES + PIECE_SLACK];
    RegionBlock blocks[MAX_REGIONS];
    uint32_t places[MAX_REGIONS];
    HostToken tokens[MAX_HOST_TOKENS];
    TextLink window[WINDOW_BYTES];
    uint8_t text_end[WINDOW_BYTES];
} HostLists;

typedef struct {
    CardInflater card;
    Device *device;
    const InflateCode *code;
    InflateWork work;
    Pages pages;
    HostLists *host;
    InflaterOutput walked;
    uint32_t token_count;
} DeviceInflater;

static void run_stage(DeviceInflater *own, const Kernel *kernel, size_t count) {
    if (count > 0)
        own->device->run(own->device, kernel, &own->work, (uint32_t)count);
}

static bool survey_piece(CardInflater *card, size_t size, Error *error) {
    DeviceInflater *own = (DeviceInflater *)card;
    Device *device = own->device;
    InflateLists *lists = own->work.lists;
    uint32_t bits = own->work.bits = 8 * (uint32_t)size;
    card->decoded_bits = 0;
    device->copy(device, lists->bytes, card->bytes, size + PIECE_SLACK);
    device->zero(device, &lists->candidate_count, sizeof lists->candidate_count);
    device->zero(device, lists->blocks, sizeof lists->blocks);
    run_stage(own, &own->code->find_candidates, count_parts(bits, SEARCH_STEP_BITS));
    run_stage(own, &own->code->check_candidate, count_parts(bits, BITS_A_CANDIDATE));
    run_stage(own, &own->code->make_tables, MAX_REGIONS);
    run_stage(own, &own->code->guess_lane, count_parts(bits, LANE_BITS));
    run_stage(own, &own->code->join_lanes, MAX_REGIONS);
    device->copy(device, own->host->blocks, lists->blocks, sizeof lists->blocks);
    return device->wait(device, error);
}

static size_t block_start(const RegionBlock *block) {
    return (size_t)(block->header_end - BLOCK_TYPE_BITS);
}

/* The first measured block that starts at this bit or later, or NULL. */
static const RegionBlock *next_block(const DeviceInflater *own, size_t bit) {
    const RegionBlock *blocks = own->host->blocks;
    for (const RegionBlock *block = blocks + bit / REGION_BITS; block < blocks + MAX_REGIONS; block++)
        if (block->end && block_start(block) >= bit)
            return block;
    return NULL;
}

static void step_over(DeviceInflater *own, Inflater *inflater, const RegionBlock *block) {
    CardInflater *card = &own->card;
    own->host->places[block - own->host->blocks] = WINDOW_BYTES + (uint32_t)card->output.size;
    card->output.size += block->size;
    card->decoded_bits += block->end - inflater->bit;
    inflater->stage = peek_bits(card->bytes, inflater->bit) & 1 ? AT_TRAILER : AT_BLOCK;
    inflater->bit = block->end;
}

static void add_token(DeviceInflater *own, Token token) {
    InflaterOutput *output = &own->card.output;
    own->host->tokens[own->token_count++] = (HostToken){token, WINDOW_BYTES + (uint32_t)output->size};
    output->size += token_length(token);
}

/* Decodes a little on the host, up to the block at the most. */
static bool walk_towards(DeviceInflater *own, Inflater *inflater, const RegionBlock *block, InflaterStop *stop,
                         Error *error) {
    InflaterOutput *walked = &own->walked, *output = &own->card.output;
    size_t goal = block ? block_start(block) : SIZE_MAX;
    inflater_output_clear(walked);
    if (!inflater_run(inflater, own->card.bytes, block ? goal / 8 + 1 : own->work.bits / 8, goal, walked, stop, error))
        return false;
    MemberEnd *ends = (MemberEnd *)walked->member_ends.data;
    for (size_t i = 0; i < walked->member_ends.size / sizeof *ends; i++) {
        ends[i].offset += output->size;
        if (!buffer_append(&output->member_ends, &ends[i], sizeof *ends, error))
            return false;
    }
    for (const Token *token = walked->tokens; token < walked->tokens + walked->count; token++) {
        if (!(*token & TOKEN_STORED)) {
            add_token(own, *token);
            continue;
        }
        for (uint32_t i = 0; i < token_length(*token); i++)
            add_token(own, literal_token(((const uint8_t *)(token + 1))[i]));
        token += stored_tokens(token_length(*token));
    }
    return true;
}

/* Gives all the text its place, until the piece ends or a list is full. */
static bool walk(DeviceInflater *own, Inflater *inflater, InflaterStop *stop, Error *error) {
    InflaterOutput *output = &own->card.output;
    inflater_output_clear(output);
    own->token_count = 0;
    memset(own->host->places, UINT8_MAX, sizeof own->host->places);
    for (*stop = STOPPED_AT_INPUT_END; inflater->bit < own->work.bits && !inflater_stop_is_fault(*stop);) {
        const RegionBlock *block = next_block(own, inflater->bit);
        bool is_there = block && inflater->stage == AT_BLOCK && inflater->bit == block_start(block);
        if (output->size + (is_there ? block->size : MAX_WALK_TEXT) > own->work.most_text ||
            own->token_count + MAX_WALK_TOKENS > MAX_HOST_TOKENS)
            break;
        if (is_there)
            step_over(own, inflater, block);
        else if (!walk_towards(own, inflater, block, stop, error))
            return false;
    }
    if (!inflater_stop_is_fault(*stop))
        *stop = inflater->bit < own->work.bits ? STOPPED_AT_OUTPUT_END : STOPPED_AT_INPUT_END;
    return true;
}

static bool make_text(DeviceInflater *own, uint8_t *window, Error *error) {
    Device *device = own->device;
    InflateLists *lists = own->work.lists;
    HostLists *host = own->host;
    size_t size = own->card.output.size, fresh = size < WINDOW_BYTES ? size : WINDOW_BYTES;
    for (int i = 0; i < WINDOW_BYTES; i++)
        host->window[i] = TOKEN_LITERAL | window[i];
    device->copy(device, lists->links, host->window, sizeof host->window);
    device->copy(device, lists->places, host->places, sizeof host->places);
    device->copy(device, lists->host_tokens, host->tokens, own->token_count * sizeof(HostToken));
    run_stage(own, &own->code->link_lane, MAX_REGIONS + count_parts(own->work.bits, LANE_BITS));
    run_stage(own, &own->code->link_host_token, own->token_count);
    run_stage(own, &own->code->follow_links, size);
    device->copy(device, host->text_end, lists->text + size - fresh, fresh);
    if (!device->wait(device, error))
        return false;
    memmove(window, window + fresh, WINDOW_BYTES - fresh);
    memcpy(window + WINDOW_BYTES - fresh, host->text_end, fresh);
    return true;
}

static bool fetch_text(CardInflater *card, Block *const *blocks, size_t count, Error *error) {
    const DeviceInflater *own = (DeviceInflater *)card;
    Device *device = own->device;
    for (size_t i = 0, offset = 0; i < count; offset += blocks[i++]->size) {
        if (device->is_gpu)
            block_pin(blocks[i], pin_memory, unpin_memory);
        device->copy(device, blocks[i]->text, own->work.lists->text + offset, blocks[i]->size);
    }
    return device->wait(device, error);
}

static bool run_piece(CardInflater *card, Inflater *inflater, uint8_t *window, InflaterStop *stop, Error *error) {
    DeviceInflater *own = (DeviceInflater *)card;
    return walk(own, inflater, stop, error) && make_text(own, window, error);
}

static void close_inflater(DeviceInflater *own) {
    if (own->device) {
        own->device->release(own->device, own->work.lists);
        if (own->device->is_gpu)
            unpin_memory(own->host);
    }
    device_free(own->device);
    pages_free(&own->pages);
    inflater_output_free(&own->walked);
    inflater_output_free(&own->card.output);
    free(own);
}

/* CUDA takes memory for a kernel's code and stack only when it first runs. */
static bool try_out(DeviceInflater *own, Error *error) {
    if (!survey_piece(&own->card, 1, error))
        return false;
    add_token(own, literal_token(0));
    return make_text(own, own->card.bytes, error);
}

static bool start_inflater(DeviceInflater *own, const DeviceInflaterOptions *options, Error *error) {
    Device *device = own->device = options->card == NO_CARD
                                       ? cpu_device_new(VECTORS_AUTO, 1, options->is_timed, error)
                                       : gpu_worker_device_new(options->card, options->is_timed, error);
    if (!device || !(own->work.lists = device->allocate(device, sizeof(InflateLists), error)) ||
        !pages_reserve(&own->pages, sizeof(HostLists), error) ||
        !inflater_output_init(&own->walked, WALK_TEXT, WALK_TEXT, error))
        return false;
    own->host = own->pages.data;
    size_t piece_bytes = options->piece_bytes ? options->piece_bytes : MAX_PIECE_BYTES;
    piece_bytes = (size_t)min_int64(max_int64((int64_t)piece_bytes, MIN_PIECE_BYTES), MAX_PIECE_BYTES);
    own->work.most_text = (uint32_t)(piece_bytes * TEXT_A_BYTE);
    if (device->is_gpu)
        pin_memory(own->host, sizeof(HostLists));
    own->code = CODE_FOR(device, inflate_code);
    own->card = (CardInflater){.bytes = own->host->bytes,
                               .piece_bytes = piece_bytes,
                               .survey = survey_piece,
                               .run = run_piece,
                               .fetch = fetch_text};
    return try_out(own, error);
}

static CardInflater *open_inflater(const DeviceInflaterOptions *options) {
    double started = clock_seconds();
    Error error;
    DeviceInflater *own = allocate_zeroed(1, sizeof *own, &error);
    if (own && start_inflater(own, options, &error)) {
        log_profile("an inflater was made in %.3f s", clock_seconds() - started);
        return &own->card;
    }
    log_warning("%s; more of the input is inflated on the CPU", error.message);
    if (own)
        close_inflater(own);
    return NULL;
}

static CardInflater *borrow(CardLender *lender) {
    DeviceInflaters *inflaters = (DeviceInflaters *)lender;
    pthread_mutex_lock(&inflaters->lock);
    bool is_available = lender->available > 0;
    lender->available -= is_available;
    CardInflater *card = inflaters->returned_count > 0 ? inflaters->returned[--inflaters->returned_count] : NULL;
    pthread_mutex_unlock(&inflaters->lock);
    if (card || !is_available || (card = open_inflater(&inflaters->options)))
        return card;
    pthread_mutex_lock(&inflaters->lock);
    lender->available = inflaters->returned_count; /* no more are made */
    pthread_mutex_unlock(&inflaters->lock);
    return NULL;
}

static void give_back(CardLender *lender, CardInflater *card) {
    DeviceInflaters *inflaters = (DeviceInflaters *)lender;
    pthread_mutex_lock(&inflaters->lock);
    inflaters->returned[inflaters->returned_count++] = card;
    lender->available++;
    pthread_mutex_unlock(&inflaters->lock);
}

size_t device_inflater_bytes(void) {
    return sizeof(InflateLists);
}

void device_inflaters_offer(DeviceInflaters *inflaters, int count, DeviceInflaterOptions options) {
    inflaters->options = options;
    inflaters->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    inflaters->lender.least_bytes = options.takes_small_files ? 0 : LEAST_FILE_BYTES;
    inflaters->lender.share = min_int(MAX_STREAM_CARDS, max_int(1, count / max_int(1, options.streams)));
    inflaters->lender.borrow = borrow;
    inflaters->lender.give_back = give_back;
    inflaters->lender.available = count;
}

void device_inflaters_close(DeviceInflaters *inflaters) {
    while (inflaters->returned_count > 0) {
        DeviceInflater *own = (DeviceInflater *)inflaters->returned[--inflaters->returned_count];
        if (own->device->is_timed && inflaters->returned_count == 0)
            device_log_times(own->device);
        close_inflater(own);
    }
}
