/* What a pipe was given stays as it was, whatever becomes of the memory. */
#include "../index/index_fixture.h"
#include "support/descriptor.h"

enum { MOST_BYTES = 30000 }; /* with their edges, these fit any pipe */

static void given_bytes_outlast_their_buffer(void **state) {
    (void)state;
    static char back[MOST_BYTES];
    char *buffer = malloc(2 * (size_t)MOST_BYTES);
    assert_non_null(buffer);
    for (uint64_t seed = 0; seed < 40; seed++) {
        size_t start = mix64(seed) % MOST_BYTES, count = 1 + mix64(~seed) % MOST_BYTES;
        for (size_t i = 0; i < 2 * (size_t)MOST_BYTES; i++)
            buffer[i] = (char)(mix64(i) | 1);
        int ends[2];
        assert_int_equal(pipe(ends), 0);
        assert_true(give_to_pipe(ends[1], buffer + start, count));
        assert_true(buffer[start + count] && (start == 0 || buffer[start - 1]));
        memset(buffer, 0, 2 * (size_t)MOST_BYTES);
        assert_int_equal(read(ends[0], back, sizeof back), count);
        for (size_t i = 0; i < count; i++)
            if (back[i] != (char)(mix64(start + i) | 1))
                fail_msg("seed %" PRIu64, seed);
        assert_int_equal(close(ends[0]) | close(ends[1]), 0);
    }
    free(buffer);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(given_bytes_outlast_their_buffer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
