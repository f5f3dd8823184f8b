/* Every way of inflating, against what zlib wrote and what zlib makes of damaged files. */
#include <inttypes.h>
#include <pthread.h>
#include <sys/stat.h>

#include "gzip_fixture.h"
#include "input/device_inflater.h"
#include "support/avx2.h"
#include "support/stream/inflater.h"
#include "support/stream/stream_blocks.h"

/* Serial, parallel, and with a card's stages, which the CPU runs here. */
enum { WAYS = 3, CARD_THREADS = 3, CARD_PIECE = MEBIBYTE / 4 };
static const int THREADS[WAYS] = {1, 4, CARD_THREADS};
static size_t ways = WAYS; /* the last is slow, so some tests leave it out */
static DeviceInflaters inflaters;

static Stream *open_stream(const char *path, int threads, Error *error) {
    CardLender *lender = threads == CARD_THREADS ? &inflaters.lender : NULL;
    return stream_open_blocks(path, NULL, threads, lender, NULL, NULL, error);
}

/* Closes it too. */
static bool read_stream(Stream *stream, Buffer *text, Error *error) {
    static char bytes[100000];
    bool ok = stream != NULL;
    if (stream)
        stream_hurry(stream, true);
    for (size_t count = 1; ok && count > 0; add_bytes(text, bytes, ok ? count : 0))
        ok = stream_read(stream, bytes, sizeof bytes, &count, error);
    stream_close(stream);
    return ok;
}

static bool read_bytes(const Buffer *bytes, int threads, Buffer *text, Error *error) {
    MemoryFile file = memory_file(bytes->data, bytes->size);
    bool ok = read_stream(open_stream(file.path, threads, error), text, error);
    close(file.descriptor);
    return ok;
}

static void expect_text(const Buffer *file, const Buffer *expected, uint64_t seed) {
    for (size_t i = 0; i < ways; i++) {
        Buffer text = {0};
        Error error = {"other text"};
        if (!read_bytes(file, THREADS[i], &text, &error) || !same_bytes(&text, expected))
            fail_msg("seed %" PRIu64 ", %d threads: %s", seed, THREADS[i], error.message);
        buffer_free(&text);
    }
}

static void expect_failure(const Buffer *file, const char *words, uint64_t seed) {
    for (size_t i = 0; i < ways; i++) {
        Buffer text = {0};
        Error error = {"no failure"};
        if (read_bytes(file, THREADS[i], &text, &error) || !strstr(error.message, words))
            fail_msg("seed %" PRIu64 ", %d threads: %s", seed, THREADS[i], error.message);
        buffer_free(&text);
    }
}

static void plain_files_of_any_size(void **unused) {
    (void)unused;
    static const size_t sizes[] = {0, 1, 17, MEBIBYTE - 1, MEBIBYTE, MEBIBYTE + 1};
    for (uint64_t seed = 0, state = 0; seed < sizeof sizes / sizeof *sizes; seed++) {
        Buffer text = random_text(sizes[seed], &state);
        expect_text(&text, &text, seed);
        buffer_free(&text);
    }
}

static void any_gzip_file_gives_its_text(void **unused) {
    (void)unused;
    for (uint64_t seed = 0; seed < 6; seed++) {
        uint64_t state = seed;
        Buffer text = random_text(3 * MEBIBYTE + draw_below(&state, 2 * MEBIBYTE), &state), file = {0};
        for (size_t at = 0, size; at < text.size; at += size) {
            size = draw_below(&state, text.size >> draw_below(&state, seed % 2 ? 24 : 2));
            size = size < text.size - at ? size : text.size - at;
            add_random_member(&file, text.data + at, size, &state);
        }
        expect_text(&file, &text, seed);
        buffer_free(&text);
        buffer_free(&file);
    }
}

/* The parallel inflater's pieces divide a mebibyte: one ends at each byte of a trailer, a header and a block. */
static void pieces_may_end_anywhere(void **unused) {
    (void)unused;
    enum { LEAST = MEBIBYTE - 200, MOST = MEBIBYTE - 80 };
    uint64_t state = 0;
    Buffer text = random_text(MEBIBYTE + 500, &state);
    ways = WAYS - 1;
    for (size_t first = LEAST; first <= MOST; first++) {
        Buffer file = {0};
        add_member(&file, text.data, first, 0, NULL);
        assert_true(first != LEAST || file.size < MEBIBYTE - 50);
        assert_true(first != MOST || file.size > MEBIBYTE + 8);
        add_member(&file, text.data + first, text.size - first, 6, NULL);
        expect_text(&file, &text, first);
        buffer_free(&file);
    }
    ways = WAYS;
    buffer_free(&text);
}

/* Stored gzip data looks like blocks, and a piece of runs gives more text than a guess has room for. */
static void wrong_and_short_guesses_change_nothing(void **unused) {
    (void)unused;
    uint64_t state = 0;
    Buffer inner = random_text(5 * MEBIBYTE, &state), text = {0}, file = {0};
    add_text(&text, "text");
    add_member(&text, inner.data, inner.size, 1, NULL);
    add_member(&file, text.data, text.size, 0, NULL);
    char *runs = add_run(&text, 'G', 30 * MEBIBYTE);
    add_member(&file, runs, 30 * MEBIBYTE, 1, NULL);
    expect_text(&file, &text, 0);
    file.size = 0;
    text.size = 0;
    add_member(&file, add_run(&text, 'G', 30 * MEBIBYTE), 30 * MEBIBYTE, 1, NULL);
    expect_text(&file, &text, 1);
    buffer_free(&inner);
    buffer_free(&text);
    buffer_free(&file);
}

/* Since the host decodes whatever the card leaves, the text alone doesn't show that the card did anything. */
static void a_card_decodes_all_but_a_pieces_last_block(void **unused) {
    (void)unused;
    static Inflater inflater;
    static uint8_t window[WINDOW_BYTES];
    uint64_t state = 0;
    Buffer text = random_text(MEBIBYTE, &state), files[2] = {0};
    add_member(&files[0], text.data, text.size, 4, NULL);
    add_bgzf(&files[1], &text);
    CardInflater *card = inflaters.lender.borrow(&inflaters.lender);
    for (Buffer *file = files; file < files + 2; buffer_free(file++)) {
        InflaterStop stop;
        Error error;
        inflater = (Inflater){0};
        assert_true(file->size > CARD_PIECE + INFLATER_INPUT_SLACK);
        memcpy(card->bytes, file->data, CARD_PIECE + INFLATER_INPUT_SLACK);
        assert_true(card->survey(card, CARD_PIECE, &error) && card->run(card, &inflater, window, &stop, &error));
        assert_int_equal(stop, STOPPED_AT_INPUT_END);
        assert_in_range(card->decoded_bits / 8, CARD_PIECE - 40000, CARD_PIECE);
        assert_memory_equal(window, text.data + card->output.size - WINDOW_BYTES, WINDOW_BYTES);
    }
    inflaters.lender.give_back(&inflaters.lender, card);
    buffer_free(&text);
}

/* The card's piece ends at each byte from a member's last block, through its trailer, to the next one's first tokens.
 */
static void a_cards_piece_may_end_anywhere(void **unused) {
    (void)unused;
    enum { SHORT_PIECE = 80000 };
    uint64_t state = 0;
    Buffer text = random_text(MEBIBYTE / 8, &state), file = {0}, both = {0};
    for (int member = 0; member < 3; member++) {
        add_member(&file, text.data, text.size, 4, NULL);
        add_bytes(&both, text.data, text.size);
    }
    DeviceInflaters own = {0};
    device_inflaters_offer(
        &own, 1, (DeviceInflaterOptions){.card = NO_CARD, .takes_small_files = true, .piece_bytes = SHORT_PIECE});
    CardInflater *card = own.lender.borrow(&own.lender);
    own.lender.give_back(&own.lender, card);
    MemoryFile stored = memory_file(file.data, file.size);
    for (size_t end = file.size / 3 - 12; end < file.size / 3 + 100; end += end < file.size / 3 + 14 ? 1 : 9) {
        Buffer found = {0};
        Error error;
        assert_true(end <= SHORT_PIECE);
        card->piece_bytes = end;
        Stream *stream = stream_open_blocks(stored.path, NULL, 1, &own.lender, NULL, NULL, &error);
        assert_true(read_stream(stream, &found, &error) && same_bytes(&found, &both));
        buffer_free(&found);
    }
    close(stored.descriptor);
    device_inflaters_close(&own);
    buffer_free(&text);
    buffer_free(&file);
    buffer_free(&both);
}

static CardInflater *(*usual_borrow)(CardLender *lender);

static CardInflater *lend_none(CardLender *lender) {
    lender->available = 0;
    return NULL;
}

static CardInflater *lend_late(CardLender *lender) {
    static int refusals;
    return ++refusals % 3 ? NULL : usual_borrow(lender);
}

/* A run's card is ready only after the first pieces, and may have no room by then. */
static void a_card_may_come_late_or_never(void **unused) {
    (void)unused;
    uint64_t state = 0;
    Buffer text = random_text(4 * MEBIBYTE, &state), files[2] = {0};
    add_member(&files[0], text.data, text.size, 1, NULL);
    add_bgzf(&files[1], &text);
    add_bgzf_block(&files[1], "", 0);
    int available = inflaters.lender.available;
    usual_borrow = inflaters.lender.borrow;
    for (uint64_t i = 0; i < 4; i++) {
        inflaters.lender.borrow = i < 2 ? lend_late : lend_none;
        expect_text(&files[i % 2], &text, i);
        assert_int_equal(inflaters.lender.available, i < 2 ? available : 0);
        inflaters.lender.available = available;
    }
    inflaters.lender.borrow = usual_borrow;
    buffer_free(&text);
    buffer_free(&files[0]);
    buffer_free(&files[1]);
}

static bool zlib_accepts(const Buffer *file, const Buffer *text) {
    Buffer copy = {0};
    z_stream zlib = {.next_in = (Bytef *)file->data,
                     .avail_in = (uInt)file->size,
                     .next_out = (Bytef *)add_run(&copy, 0, text->size),
                     .avail_out = (uInt)text->size};
    assert_int_equal(inflateInit2(&zlib, GZIP_WINDOW), Z_OK);
    bool accepted = inflate(&zlib, Z_FINISH) == Z_STREAM_END;
    inflateEnd(&zlib);
    buffer_free(&copy);
    return accepted;
}

static void damage_is_found_where_zlib_finds_it(void **unused) {
    (void)unused;
    for (int large = 0; large < 2; large++) {
        uint64_t state = 0;
        Buffer text = random_text(large ? 4 * MEBIBYTE : 3000, &state), file = {0};
        add_member(&file, text.data, text.size, 4, NULL);
        for (uint64_t seed = 0; seed < (large ? 5 : 150); seed++) {
            size_t at = 2 + draw_below(&state, file.size - 2), bit = draw_below(&state, 8);
            expect_failure(&(Buffer){.data = file.data, .size = at}, "is truncated", seed);
            file.data[at] ^= (char)(1 << bit);
            if (zlib_accepts(&file, &text))
                expect_text(&file, &text, seed);
            else
                expect_failure(&file, "copy it again", seed);
            file.data[at] ^= (char)(1 << bit);
        }
        for (size_t back = 1; back <= 8; back += 7) {
            file.data[file.size - back] ^= 1;
            expect_failure(&file, "CRC", back);
            file.data[file.size - back] ^= 1;
        }
        buffer_free(&text);
        buffer_free(&file);
    }
}

static void only_zeros_may_follow_the_last_member(void **unused) {
    (void)unused;
    Buffer text = {0}, file = {0};
    add_text(&text, "ACGT\n");
    add_member(&file, text.data, text.size, 6, NULL);
    add_run(&file, 0, 1000);
    expect_text(&file, &text, 0);
    add_text(&file, "@read\n");
    expect_failure(&file, "not gzip data", 0);
    buffer_free(&text);
    buffer_free(&file);
}

static void bgzf_needs_its_end_block_and_mixes_with_gzip(void **unused) {
    (void)unused;
    uint64_t state = 0;
    Buffer part = random_text(3 * MEBIBYTE / 2, &state), text = {0}, file = {0};
    for (uint64_t round = 0; round < 3; round++) {
        add_bgzf(&file, &part);
        add_bytes(&text, part.data, part.size);
        expect_failure(&file, "no BGZF end block", round);
        expect_failure(&(Buffer){.data = file.data, .size = file.size - 100}, "is truncated", round);
        add_bgzf_block(&file, "", 0);
        expect_text(&file, &text, round);
        file.data[file.size - 28 - 8] ^= 1;
        expect_failure(&file, "CRC", round);
        file.data[file.size - 28 - 8] ^= 1;
        if (round == 1) {
            add_member(&file, part.data, part.size, 1, NULL);
            add_bytes(&text, part.data, part.size);
            expect_text(&file, &text, round);
        }
    }
    buffer_free(&part);
    buffer_free(&text);
    buffer_free(&file);
}

static void damage_in_a_bgzf_block_is_found_where_zlib_finds_it(void **unused) {
    (void)unused;
    enum { HEADER = 18 };
    uint64_t state = 0;
    Buffer text = random_text(3000, &state), file = {0};
    add_bgzf(&file, &text);
    size_t size = file.size;
    add_bgzf_block(&file, "", 0);
    for (uint64_t seed = 0; seed < 150; seed++) {
        size_t at = seed < 16 ? size - 1 - seed : HEADER + draw_below(&state, size - HEADER),
               bit = draw_below(&state, 8);
        file.data[at] ^= (char)(1 << bit);
        if (zlib_accepts(&(Buffer){.data = file.data, .size = size}, &text))
            expect_text(&file, &text, seed);
        else
            expect_failure(&file, "copy it again", seed);
        file.data[at] ^= (char)(1 << bit);
    }
    buffer_free(&text);
    buffer_free(&file);
}

/* The change comes after the first bytes, and leaves the time of modification as it was unless it keeps the size. */
static void a_file_that_changes_fails_before_its_end(void **unused) {
    (void)unused;
    static const char *const words[] = {"shrank during", "was modified during", "grew during"};
    static const struct timespec long_ago[2] = {{.tv_sec = 1}, {.tv_sec = 1}};
    static char bytes[100000];
    uint64_t state = 0;
    Buffer files[3] = {random_text(MEBIBYTE, &state)};
    add_member(&files[1], files[0].data, files[0].size, 1, NULL);
    add_bgzf(&files[2], &files[0]);
    add_bgzf_block(&files[2], "", 0);
    for (size_t i = 0; i < 18; i++) {
        const Buffer *content = &files[i / 6];
        MemoryFile file = memory_file(content->data, content->size);
        Error error = {"no failure"};
        size_t count = 0;
        assert_int_equal(futimens(file.descriptor, long_ago), 0);
        Stream *stream = open_stream(file.path, THREADS[i % 2], &error);
        assert_true(stream && stream_read(stream, bytes, 1, &count, &error));
        assert_int_equal(ftruncate(file.descriptor, (off_t)(content->size + i % 3 - 1)), 0);
        assert_int_equal(futimens(file.descriptor, i % 3 == 1 ? NULL : long_ago), 0);
        while (stream_read(stream, bytes, sizeof bytes, &count, &error))
            assert_int_not_equal(count, 0);
        assert_non_null(strstr(error.message, words[i % 3]));
        stream_close(stream);
        close(file.descriptor);
    }
    for (size_t i = 0; i < 3; i++)
        buffer_free(&files[i]);
}

static void the_plain_loops_give_the_same_text(void **state) {
    bool had_avx2 = use_avx2;
    use_avx2 = false;
    ways = WAYS - 1;
    damage_is_found_where_zlib_finds_it(state);
    wrong_and_short_guesses_change_nothing(state);
    bgzf_needs_its_end_block_and_mixes_with_gzip(state);
    use_avx2 = had_avx2;
    ways = WAYS;
}

typedef struct {
    const Buffer *bytes;
    int ends[2];
} Pipe;

static void *feed_pipe(void *argument) {
    Pipe *feed = argument;
    uint64_t state = 0;
    for (size_t at = 0, size; at < feed->bytes->size; at += size) {
        size = at < 100 ? 1 : 1 + draw_below(&state, 30000);
        size = size < feed->bytes->size - at ? size : feed->bytes->size - at;
        write_all(feed->ends[1], feed->bytes->data + at, size);
    }
    close(feed->ends[1]);
    return NULL;
}

static void pipes_give_the_same_text(void **unused) {
    (void)unused;
    uint64_t state = 0;
    Buffer files[3] = {random_text(4 * MEBIBYTE, &state)};
    add_member(&files[1], files[0].data, files[0].size, 1, NULL);
    add_bgzf(&files[2], &files[0]);
    add_bgzf_block(&files[2], "", 0);
    for (size_t i = 0; i < 3 * (size_t)WAYS; i++) {
        Pipe feed = {.bytes = &files[i / WAYS]};
        pthread_t writer;
        char path[32];
        Buffer text = {0};
        Error error;
        assert_int_equal(pipe(feed.ends), 0);
        assert_int_equal(pthread_create(&writer, NULL, feed_pipe, &feed), 0);
        (void)snprintf(path, sizeof path, "/dev/fd/%d", feed.ends[0]);
        assert_true(read_stream(open_stream(path, THREADS[i % WAYS], &error), &text, &error));
        assert_true(same_bytes(&text, &files[0]));
        pthread_join(writer, NULL);
        close(feed.ends[0]);
        buffer_free(&text);
    }
    for (size_t i = 0; i < 3; i++)
        buffer_free(&files[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_files_of_any_size),
        cmocka_unit_test(any_gzip_file_gives_its_text),
        cmocka_unit_test(pieces_may_end_anywhere),
        cmocka_unit_test(wrong_and_short_guesses_change_nothing),
        cmocka_unit_test(a_card_decodes_all_but_a_pieces_last_block),
        cmocka_unit_test(a_cards_piece_may_end_anywhere),
        cmocka_unit_test(a_card_may_come_late_or_never),
        cmocka_unit_test(damage_is_found_where_zlib_finds_it),
        cmocka_unit_test(only_zeros_may_follow_the_last_member),
        cmocka_unit_test(bgzf_needs_its_end_block_and_mixes_with_gzip),
        cmocka_unit_test(damage_in_a_bgzf_block_is_found_where_zlib_finds_it),
        cmocka_unit_test(a_file_that_changes_fails_before_its_end),
        cmocka_unit_test(the_plain_loops_give_the_same_text),
        cmocka_unit_test(pipes_give_the_same_text),
    };
    device_inflaters_offer(
        &inflaters, 2, (DeviceInflaterOptions){.card = NO_CARD, .takes_small_files = true, .piece_bytes = CARD_PIECE});
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    device_inflaters_close(&inflaters);
    return failures;
}
