/* The host's BGZF blocks, against zlib. */
#include <zlib.h>

#include "../index/index_fixture.h"
#include "output/bgzf.h"
#include "output/output.h"

static void noise_fits_bgzf_blocks_at_every_level(void **state) {
    (void)state;
    static char noise[3 * BGZF_INPUT_SIZE + 1], back[sizeof noise + 1];
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (char)mix64(i);
    for (int level = 0; level <= MAX_COMPRESSION; level++) {
        Error error;
        Buffer blocks = {0};
        Deflater *deflater = deflater_new(level, &error);
        assert_ok(deflater && append_bgzf(deflater, noise, sizeof noise, &blocks, &error), error);
        write_file("noise.gz", blocks.data, blocks.size);
        gzFile file = gzopen("noise.gz", "rb");
        assert_int_equal(gzread(file, back, sizeof back), sizeof noise);
        assert_int_equal(gzclose(file), Z_OK);
        assert_memory_equal(back, noise, sizeof noise);
        deflater_free(deflater);
        buffer_free(&blocks);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_in_folder(noise_fits_bgzf_blocks_at_every_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
