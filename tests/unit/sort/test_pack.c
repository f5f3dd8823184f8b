/* Packed records come back as they were, and the vector loops write what the plain ones do. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

#include "sort/sort_stages.h"

enum { MOST_BYTES = 8192, CONTIG_BASES = 4096 };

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

static const Reference *made_up_reference(void) {
    static BaseWord words[(CONTIG_BASES + 2 * REFERENCE_MARGIN) / 64];
    static const Contig contig = {REFERENCE_MARGIN, CONTIG_BASES, false};
    static const Reference reference = {words, &contig, CONTIG_BASES + 2 * REFERENCE_MARGIN, 1};
    for (size_t i = 0; !words[0].low && i < sizeof words / sizeof *words; i++)
        words[sizeof words / sizeof *words - 1 - i] = (BaseWord){mix64(2 * i + 1), mix64(2 * i + 2), 0};
    return &reference;
}

static void make_record(char *record, uint64_t *state) {
    BamCore core;
    put_noise((char *)&core, sizeof core, 0, state);
    core.name_size = (uint8_t)(1 + draw(state, 255 >> draw(state, 4)));
    core.cigar_length = (uint16_t)draw(state, 64 >> draw(state, 7));
    core.length = draw(state, 1025 >> draw(state, 9));
    if (draw(state, 2)) {
        core.place = (Place){0, (int32_t)draw(state, CONTIG_BASES)};
        core.cigar_length %= 3;
    }
    char *bases = put_noise(record + sizeof core, core.name_size + 4 * (size_t)core.cigar_length, 'n', state);
    size_t size = (core.length + 1) / 2;
    for (size_t i = 0; i < size; i++)
        bases[i] = (char)(16 << draw(state, 4) | (2 * i + 1 < core.length) << draw(state, 4));
    if (size > 0 && draw(state, 3) == 0)
        bases[draw(state, (uint32_t)size)] = (char)draw(state, 256);
    char *end = put_noise(bases + size, core.length, 37, state);
    end = put_noise(end, draw(state, 4096 >> draw(state, 12)), 't', state);
    core.size = (uint32_t)(end - record) - (uint32_t)sizeof core.size;
    memcpy(record, &core, sizeof core);
}

static const SortCode *code_for(bool has_vectors) {
    return CPU_CODE(has_vectors ? VECTORS_AVX2 : VECTORS_PORTABLE, sort_code);
}

/* The arrays have no more slack than is promised, for the sanitizer to see. The plain code needs none after a
 * record that it unpacks. */
static size_t round_trip(bool has_vectors, const Reference *reference, const Baseline *baseline, uint64_t word,
                         const char *record, char *kept) {
    size_t size = record_size(record), room = pack_scratch_bytes(1, size);
    char *input = calloc(size + RECORD_SLACK, 1), *scratch = calloc(room, 1), *items = calloc(room + PACK_SLACK, 1);
    char *back = calloc(size + (has_vectors ? PACK_SLACK : 0), 1);
    if (!input || !scratch || !items || !back)
        abort();
    const uint32_t starts[] = {0, (uint32_t)size};
    PackWork packing = {.reference = *reference,
                        .order = ORDER_BY_TEMPLATE,
                        .reads = {memcpy(input, record, size), starts, 1, size},
                        .first_read = word,
                        .state = &(PackState){.baseline = *baseline},
                        .scratch = scratch,
                        .items = items,
                        .item_room = room};
    code_for(has_vectors)->pack_records.run(&packing, 0, 1, NULL);
    char *packed = items + sizeof(ItemLabel);
    size_t taken = ((const ItemLabel *)items)->size;
    assert_in_range(taken, 1, packed_bound(size));
    assert_int_equal(packed_size(packed, size), taken);
    memcpy(kept, packed, taken);
    memset(packed + taken, 0xff, PACK_SLACK);
    SortWork unpacking = {.reference = *reference,
                          .baselines = baseline,
                          .records = &(KeyedItem){.base = packed},
                          .slice = {back, starts}};
    code_for(has_vectors)->unpack_and_mark.run(&unpacking, 0, 1, NULL);
    assert_memory_equal(back, record, size);
    for (ItemPart part = ITEM_PLACE; part < ITEM_WHOLE; part++) {
        char front[NAMED_RECORD_BYTES];
        assert_int_equal(unpack_record_part(reference, baseline, packed, part, front), word);
        assert_memory_equal(front, record, sizeof(BamCore) + (part == ITEM_NAME ? record_core(record).name_size : 0));
    }
    free(input);
    free(scratch);
    free(items);
    free(back);
    return taken;
}

static void any_record_comes_back_under_any_baseline(void **unused) {
    (void)unused;
    static char record[MOST_BYTES], fast[2 * MOST_BYTES], plain[2 * MOST_BYTES];
    for (uint64_t seed = 0; seed < 20000; seed++) {
        uint64_t state = seed << 32, word = mix64(seed) >> seed % 64;
        make_record(record, &state);
        const Reference *reference = seed % 8 ? made_up_reference() : &(Reference){0};
        Baseline baseline;
        baseline_init(&baseline, reference, seed, record);
        make_record(record, &state);
        size_t taken = round_trip(false, reference, &baseline, word, record, plain);
        if (round_trip(cpu_has_vectors(VECTORS_AVX2), reference, &baseline, word, record, fast) != taken ||
            memcmp(fast, plain, taken) != 0)
            fail_msg("seed %d", (int)seed);
    }
}

static void a_read_that_matches_the_reference_takes_few_bytes(void **unused) {
    (void)unused;
    enum { LENGTH = 151, CLIP = 3 };
    Baseline baseline;
    static char record[MOST_BYTES], packed[MOST_BYTES];
    for (int32_t position = 0; position < CONTIG_BASES - LENGTH; position += 7) {
        const uint32_t cigar[] = {bam_cigar_gen(CLIP, BAM_CSOFT_CLIP), bam_cigar_gen(LENGTH - CLIP, BAM_CMATCH)};
        BamCore core = {.place = {0, position}, .name_size = 2, .cigar_length = 2, .length = LENGTH};
        char *bases = mempcpy(mempcpy(record + sizeof core, "r", 2), cigar, sizeof cigar);
        memset(bases, 0, (LENGTH + 1) / 2 + LENGTH);
        for (int i = 0; i < LENGTH; i++)
            bam_set_seqi(bases, i, 1 << base_at(made_up_reference()->words, REFERENCE_MARGIN + position - CLIP + i));
        core.size = (uint32_t)(bases + (LENGTH + 1) / 2 + LENGTH - record) - (uint32_t)sizeof core.size;
        memcpy(record, &core, sizeof core);
        if (position == 0)
            baseline_init(&baseline, made_up_reference(), 0, record);
        assert_in_range(round_trip(false, made_up_reference(), &baseline, 0, record, packed), 1, 20);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_record_comes_back_under_any_baseline),
                                       cmocka_unit_test(a_read_that_matches_the_reference_takes_few_bytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
