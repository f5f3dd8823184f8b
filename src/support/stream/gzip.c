/*
 * One gzip stream, on one thread or several. The file is cut into pieces, which pass the true inflater in turn.
 *
 * A thread whose turn hasn't come finds what looks like a deflate block near its piece's start, and decodes from there
 * into tokens. In its turn, it carries the true inflater on from the piece before: if that arrives at the same block,
 * the guess was right, and its tokens are replayed. If not, the true inflater does the whole piece. So a guess affects
 * only the time taken, and a right one adds no work but the search.
 *
 * When replaying in turn is what holds the run back, a waiting thread also traces the window through its tokens. That
 * costs a second replay, and its turn then takes almost no time.
 *
 * While the stream can borrow a card's inflaters, they take much larger pieces through the same turns. The true
 * inflater then steps over the blocks that the card has found.
 */
#include <isa-l/crc.h>
#include <pthread.h>
#include <zlib.h>

#include "decoder.h"
#include "support/stream/inflater.h"

enum {
    PIECE_BYTES = 1 << 19,  /* half a deflate block a piece, about 25 kB, is searched and then inflated in turn */
    SEARCH_BYTES = 1 << 18, /* more than any usual writer's blocks; bounds the waste on a file of one block */

    /* A piece of FASTQ has 0.6 to 1 token a byte, and fills 2 to 6 blocks. The rest of a denser one is done in turn.
     */
    MAX_GUESSED_TOKENS = 2 * PIECE_BYTES,
    MAX_GUESSED_BLOCKS = 16,
    FILLED_BYTES = BLOCK_BYTES - MAX_TOKEN_LENGTH,   /* a block ends with the token that reaches this */
    IN_TURN_BYTES = FILLED_BYTES - BLOCK_BYTES / 16, /* leaves room for a usual lane */
    MAX_PLACED_BLOCKS = MAX_CARD_TEXT_BYTES / FILLED_BYTES + 1,
};

/* Lets pieces through in order, and wakes only the next one's thread. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t reached[MAX_DECODER_THREADS];
    uint64_t piece;
} Turn;

typedef struct {
    uint64_t claimed_pieces;

    Turn inflating; /* guards the next two */
    Inflater inflater;
    uint8_t window[WINDOW_BYTES];

    Turn checking; /* guards the sums of the member so far */
    uint32_t crc, size;
} State;

/* Text within one block and one member. */
typedef struct {
    uint32_t crc, size;
    bool ends_member;
    MemberEnd expected;
} Stretch;

typedef struct {
    uint64_t piece;
    int64_t file_position;
    bool is_last;
    CardInflater *card; /* or NULL for the host */
    size_t size;
    uint8_t bytes[PIECE_BYTES + INFLATER_INPUT_SLACK]; /* unless the card has them */

    size_t guessed_start; /* in bits, or SIZE_MAX */
    Inflater guesser;
    InflaterOutput guessed, in_turn;
    bool is_traced;
    WindowTrace trace; /* of `guessed` */

    /* An output that has its places in the queue, and is yet to be published. */
    const InflaterOutput *placed;
    Block *blocks[MAX_PLACED_BLOCKS];
    bool is_replayed;
    uint8_t window[WINDOW_BYTES]; /* before it, if it isn't replayed yet */
    Buffer stretches;
} PieceJob;

static void wait_for_turn(Turn *turn, uint64_t piece) {
    pthread_mutex_lock(&turn->lock);
    while (turn->piece != piece)
        pthread_cond_wait(&turn->reached[piece % MAX_DECODER_THREADS], &turn->lock);
    pthread_mutex_unlock(&turn->lock);
}

static uint64_t pieces_before(Turn *turn, uint64_t piece) {
    pthread_mutex_lock(&turn->lock);
    uint64_t count = piece - turn->piece;
    pthread_mutex_unlock(&turn->lock);
    return count;
}

static void pass_turn(Turn *turn) {
    pthread_mutex_lock(&turn->lock);
    turn->piece++;
    pthread_cond_broadcast(&turn->reached[turn->piece % MAX_DECODER_THREADS]);
    pthread_mutex_unlock(&turn->lock);
}

static void start_turn(Turn *turn) {
    turn->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    for (int i = 0; i < MAX_DECODER_THREADS; i++)
        turn->reached[i] = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

static bool claim_piece(Decoding *decoding, void *argument, Error *error) {
    PieceJob *job = argument;
    State *state = decoding->state;
    Source *source = decoding->source;
    job->card = stream_cards_take(decoding->cards, source);
    uint8_t *bytes = job->card ? job->card->bytes : job->bytes;
    if (!source_read(source, bytes, job->card ? job->card->piece_bytes : PIECE_BYTES, &job->size, error) ||
        !source_peek(source, INFLATER_INPUT_SLACK, error)) {
        stream_cards_release(decoding->cards, job->card);
        return false;
    }
    size_t ahead = source->available < INFLATER_INPUT_SLACK ? source->available : INFLATER_INPUT_SLACK;
    memset(bytes + job->size, 0, INFLATER_INPUT_SLACK);
    memcpy(bytes + job->size, source->next, ahead);
    job->is_last = decoding->ended = ahead == 0;
    job->file_position = source_position(source);
    if (state->claimed_pieces == 0) {
        start_turn(&state->inflating);
        start_turn(&state->checking);
    }
    job->piece = state->claimed_pieces++;
    return true;
}

static bool run(Inflater *inflater, const PieceJob *job, size_t goal, InflaterOutput *output, InflaterStop *stop,
                Error *error) {
    inflater_output_clear(output);
    return inflater_run(inflater, job->bytes, job->size, goal, output, stop, error);
}

static bool guess(PieceJob *job, Error *error) {
    const size_t most_size = MAX_GUESSED_BLOCKS * FILLED_BYTES - INFLATER_SIZE_SLACK;
    if (!job->guessed.tokens && !inflater_output_init(&job->guessed, MAX_GUESSED_TOKENS, most_size, error))
        return false;
    size_t start = huffman_find_block(job->bytes, job->size < SEARCH_BYTES ? job->size : SEARCH_BYTES);
    if (start == SIZE_MAX)
        return true;
    job->guesser.stage = AT_BLOCK;
    job->guesser.bit = start;
    job->guesser.header = (GzipHeader){0};
    InflaterStop stop;
    if (!run(&job->guesser, job, SIZE_MAX, &job->guessed, &stop, error))
        return false;
    if (!inflater_stop_is_fault(stop))
        job->guessed_start = start;
    return true;
}

/* Does what is worth doing before the piece's turn. */
static bool work_ahead(const Decoding *decoding, PieceJob *job, Error *error) {
    Turn *turn = &((State *)decoding->state)->inflating;
    if (job->card)
        return job->card->survey(job->card, job->size, error);
    job->guessed_start = SIZE_MAX;
    if ((!job->in_turn.tokens && !inflater_output_init(&job->in_turn, IN_TURN_BYTES / 2, IN_TURN_BYTES, error)) ||
        (pieces_before(turn, job->piece) > 0 && !guess(job, error)))
        return false;
    job->is_traced = job->guessed_start != SIZE_MAX && pieces_before(turn, job->piece) > 1 && *decoding->hurries;
    if (job->is_traced)
        trace_window(job->guessed.tokens, job->guessed.size, &job->trace);
    return true;
}

/* Even no text takes a block, for the members that end in it. */
static size_t count_blocks(const InflaterOutput *output) {
    return output->size == 0 ? 1 : (output->size + FILLED_BYTES - 1) / FILLED_BYTES;
}

/* Fills a block of the placed output, which has `*done` bytes before it. Moves the window past it. */
static void replay_block(const PieceJob *job, size_t number, const Token **tokens, size_t *done, uint8_t *window) {
    Block *block = job->blocks[number];
    uint8_t *text = (uint8_t *)block->text;
    size_t end = (number + 1) * FILLED_BYTES < job->placed->size ? (number + 1) * FILLED_BYTES : job->placed->size;
    memcpy(text - WINDOW_BYTES, window, WINDOW_BYTES);
    block->size = replay_tokens(tokens, text, end - *done);
    memcpy(window, text + block->size - WINDOW_BYTES, WINDOW_BYTES);
    *done += block->size;
}

/* In turn: makes the output the file's next text, and moves the window past it. */
static bool place(const Decoding *decoding, PieceJob *job, const InflaterOutput *output, Error *error) {
    State *state = decoding->state;
    if (!block_queue_reserve(decoding->queue, job->blocks, count_blocks(output), error))
        return false;
    job->placed = output;
    if (job->card)
        return true;
    job->is_replayed = output != &job->guessed || !job->is_traced;
    const Token *tokens = output->tokens;
    for (size_t i = 0, done = 0; job->is_replayed && i < count_blocks(output); i++)
        replay_block(job, i, &tokens, &done, state->window);
    if (!job->is_replayed)
        apply_trace(&job->trace, memcpy(job->window, state->window, WINDOW_BYTES), state->window);
    return true;
}

static bool add_stretch(PieceJob *job, const uint8_t *text, size_t size, const MemberEnd *end, Error *error) {
    Stretch stretch = {crc32_gzip_refl(0, text, size), (uint32_t)size, end != NULL, end ? *end : (MemberEnd){0}};
    return buffer_append(&job->stretches, &stretch, sizeof stretch, error);
}

static bool fetch_from_card(PieceJob *job, Error *error) {
    size_t count = count_blocks(job->placed);
    for (size_t i = 0; i < count; i++)
        job->blocks[i]->size = i + 1 < count ? FILLED_BYTES : job->placed->size - i * FILLED_BYTES;
    return job->card->fetch(job->card, job->blocks, count, error);
}

static bool publish_placed(PieceJob *job, Error *error) {
    const InflaterOutput *output = job->placed;
    if (!output)
        return true;
    if (job->card && !fetch_from_card(job, error))
        return false;
    const Token *tokens = output->tokens;
    const MemberEnd *ends = (const MemberEnd *)output->member_ends.data;
    size_t end_count = output->member_ends.size / sizeof *ends, next_end = 0;
    for (size_t i = 0, start = 0, replayed = 0; i < count_blocks(output); i++) {
        if (!job->card && !job->is_replayed)
            replay_block(job, i, &tokens, &replayed, job->window);
        Block *block = job->blocks[i];
        const uint8_t *text = (const uint8_t *)block->text;
        size_t summed = 0;
        for (; next_end < end_count && ends[next_end].offset <= start + block->size; next_end++) {
            if (!add_stretch(job, text + summed, ends[next_end].offset - start - summed, &ends[next_end], error))
                return false;
            summed = ends[next_end].offset - start;
        }
        start += block->size;
        block->file_position = job->file_position;
        if (!add_stretch(job, text + summed, block->size - summed, NULL, error) || !block_publish(block, error))
            return false;
    }
    job->placed = NULL;
    return true;
}

static bool adopt_guess(const Decoding *decoding, PieceJob *job, Error *error) {
    Inflater *inflater = &((State *)decoding->state)->inflater;
    GzipHeader header = inflater->header;
    *inflater = job->guesser;
    /* Whether an end block is due carries over, unless the guess has read a later header. */
    if (job->guessed.member_ends.size <= (inflater->stage == AT_MEMBER ? sizeof(MemberEnd) : 0))
        inflater->header.needs_end_block = header.needs_end_block;
    return publish_placed(job, error) && place(decoding, job, &job->guessed, error);
}

/* Takes the true inflater some way through the piece. */
static bool advance(const Decoding *decoding, PieceJob *job, InflaterStop *stop, Error *error) {
    State *state = decoding->state;
    if (!(job->card ? job->card->run(job->card, &state->inflater, state->window, stop, error)
                    : run(&state->inflater, job, job->guessed_start, &job->in_turn, stop, error)))
        return false;
    return inflater_stop_is_fault(*stop) ||
           (place(decoding, job, job->card ? &job->card->output : &job->in_turn, error) &&
            (*stop != STOPPED_AT_GOAL || adopt_guess(decoding, job, error)));
}

/* Leaves the piece's last output placed, so that it is published after the turn. */
static bool inflate_in_turn(const Decoding *decoding, PieceJob *job, Error *error) {
    Inflater *inflater = &((State *)decoding->state)->inflater;
    const char *name = decoding->source->name;
    InflaterStop stop = STOPPED_AT_INPUT_END;
    while (inflater->bit < 8 * job->size && !inflater_stop_is_fault(stop))
        if (!publish_placed(job, error) || !advance(decoding, job, &stop, error))
            return false;
    if (job->card)
        decoding->cards->poor_pieces =
            job->card->decoded_bits < 8 * job->size / 2 ? decoding->cards->poor_pieces + 1 : 0;
    if (job->is_last &&
        (inflater->bit > 8 * job->size || (inflater->stage != AT_MEMBER && !inflater_stop_is_fault(stop))))
        return gzip_fail(GZIP_TRUNCATED, name, error);
    if (inflater_stop_is_fault(stop))
        return gzip_fail(stop == STOPPED_AT_INVALID_DATA ? GZIP_INVALID : GZIP_FOREIGN_BYTES, name, error);
    inflater->bit -= 8 * job->size;
    return !job->is_last || gzip_check_end(&inflater->header, decoding->source, error);
}

static bool check_sums(const Decoding *decoding, const PieceJob *job, Error *error) {
    State *state = decoding->state;
    const Stretch *stretches = (const Stretch *)job->stretches.data;
    for (size_t i = 0; i < job->stretches.size / sizeof *stretches; i++) {
        state->crc = (uint32_t)crc32_combine(state->crc, stretches[i].crc, stretches[i].size);
        state->size += stretches[i].size;
        if (!stretches[i].ends_member)
            continue;
        if (state->crc != stretches[i].expected.crc || state->size != stretches[i].expected.size)
            return gzip_fail(GZIP_BAD_CHECKSUM, decoding->source->name, error);
        state->crc = state->size = 0;
    }
    return true;
}

/* A piece passes both turns whatever happens. It fails the queue first, so that later pieces stop without a word. */
static bool inflate_piece(const Decoding *decoding, void *argument, Error *error) {
    PieceJob *job = argument;
    State *state = decoding->state;
    job->stretches.size = 0;
    bool ok = work_ahead(decoding, job, error);

    wait_for_turn(&state->inflating, job->piece);
    ok = ok && block_queue_check(decoding->queue, error) && inflate_in_turn(decoding, job, error);
    if (!ok)
        block_queue_fail(decoding->queue, error);
    pass_turn(&state->inflating);

    ok = ok && publish_placed(job, error);
    if (!ok)
        block_queue_fail(decoding->queue, error);
    stream_cards_release(decoding->cards, job->card);

    wait_for_turn(&state->checking, job->piece);
    ok = ok && check_sums(decoding, job, error);
    pass_turn(&state->checking);
    return ok;
}

static void free_job(void *argument) {
    PieceJob *job = argument;
    inflater_output_free(&job->guessed);
    inflater_output_free(&job->in_turn);
    buffer_free(&job->stretches);
}

const Decoder GZIP_DECODER = {.max_threads = MAX_DECODER_THREADS,
                              .state_size = sizeof(State),
                              .job_size = sizeof(PieceJob),
                              .claim = claim_piece,
                              .decode = inflate_piece,
                              .free_job = free_job};
