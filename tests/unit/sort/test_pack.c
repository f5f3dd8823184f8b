/* Packed records come back as they were, and the vector loops write what the plain ones do. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

#include "batch/bam_record.h"
#include "sort/pack.h"
#include "support/avx2.h"
#include "support/portable.h"

enum { MOST_BYTES = 4096 };

static uint32_t draw(uint64_t *state, uint32_t limit) {
    return (uint32_t)(mix64(++*state) % limit);
}

/* From all alike to pure noise. */
static char *put_noise(char *out, size_t count, char usual, uint64_t *state) {
    uint32_t share = draw(state, 5);
    for (size_t i = 0; i < count; i++)
        *out++ = (char)(draw(state, 4) < share ? draw(state, 256) : (uint32_t)usual);
    return out;
}

static size_t make_record(char *record, uint64_t *state) {
    BamCore core;
    put_noise((char *)&core, sizeof core, 0, state);
    core.name_size = (uint8_t)(1 + draw(state, 255 >> draw(state, 4)));
    core.cigar_length = (uint16_t)draw(state, 64 >> draw(state, 7));
    core.length = draw(state, 1025 >> draw(state, 9));
    char *bases = put_noise(record + sizeof core, core.name_size + 4 * (size_t)core.cigar_length, 'n', state);
    size_t size = (core.length + 1) / 2;
    for (size_t i = 0; i < size; i++)
        bases[i] = (char)(16 << draw(state, 4) | (2 * i + 1 < core.length) << draw(state, 4));
    if (size > 0 && draw(state, 3) == 0)
        bases[draw(state, (uint32_t)size)] = (char)draw(state, 256);
    char *end = put_noise(bases + size, core.length, 37, state);
    end = put_noise(end, draw(state, 1024 >> draw(state, 10)), 't', state);
    core.size = (uint32_t)(end - record) - (uint32_t)sizeof core.size;
    memcpy(record, &core, sizeof core);
    return (size_t)(end - record);
}

/* The arrays have no more slack than is promised, for the sanitizer to see. */
static size_t round_trip(const Baseline *baseline, uint64_t word, const char *record, size_t size, char *kept) {
    char *input = calloc(size + PACK_SLACK, 1), *packed = calloc(packed_bound(size) + PACK_SLACK, 1);
    char *back = calloc(sizeof word + size + PACK_SLACK, 1);
    if (!input || !packed || !back)
        abort();
    size_t taken = (size_t)(pack_item(baseline, word, memcpy(input, record, size), packed) - packed);
    assert_true(taken <= packed_bound(size));
    memcpy(kept, packed, taken);
    memset(packed + taken, 0xff, PACK_SLACK);
    unpack_items(baseline, packed, back, sizeof word + size);
    assert_memory_equal(back, &word, sizeof word);
    assert_memory_equal(back + sizeof word, record, size);
    for (ItemPart part = ITEM_PLACE; part < ITEM_WHOLE; part++) {
        char front[ITEM_NAME_BYTES];
        assert_ptr_equal(unpack_item(baseline, packed, part, front), packed + taken);
        assert_memory_equal(front, back,
                            sizeof word +
                                (part == ITEM_PLACE ? PACK_SLACK : sizeof(BamCore) + record_core(record).name_size));
    }
    free(input);
    free(packed);
    free(back);
    return taken;
}

static void any_record_comes_back_under_any_baseline(void **unused) {
    (void)unused;
    static char record[MOST_BYTES], fast[2 * MOST_BYTES], plain[2 * MOST_BYTES];
    static Baseline baselines[2]; /* the second is the first's slack */
    bool has_avx2 = use_avx2, has_vbmi2 = pack_uses_vbmi2;
    for (uint64_t seed = 0; seed < 20000; seed++) {
        uint64_t state = seed << 32, word = mix64(seed) >> seed % 64;
        make_record(record, &state);
        baseline_init(baselines, seed, record);
        size_t size = make_record(record, &state);
        use_avx2 = false;
        size_t taken = round_trip(baselines, word, record, size, plain);
        use_avx2 = has_avx2;
        pack_uses_vbmi2 = has_vbmi2 && seed % 2;
        if (round_trip(baselines, word, record, size, fast) != taken || memcmp(fast, plain, taken) != 0)
            fail_msg("seed %d", (int)seed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_record_comes_back_under_any_baseline)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
