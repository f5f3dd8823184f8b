/* The statistics of a run too long to make. */
#include "../index/index_fixture.h"

#include "statistics/statistics.h"

/* Of one read, mapped on the forward strand with MAPQ 0. */
static Tally *tally_one_read(const Index *index) {
    Error error;
    Tally *tally = tally_new(index, true, &error);
    assert_ok(tally, error);
    static const char bases[4 + READ_TEXT_SLACK] = "ACGA";
    Read read = {.source = bases, .length = 4, .qualities = NO_QUALITIES};
    ReadBatch batch = {.reads = {.data = (char *)&read}, .count = 1};
    uint32_t cigar = 4 << CIGAR_SHIFT | CIGAR_MATCH;
    Placement placement = {.cigar_length = 1, .edits = 1, .kind = PLACEMENT_PRIMARY};
    tally_slice(tally, &batch, &(BatchResults){&(ReadResult){.count = 1}, &placement, &cigar, 1, 1}, (ReadSlice){0, 1});
    return tally;
}

static void counts_pass_32_bits(void **state) {
    (void)state;
    write_text("ref.fa", ">only\nACGTACGT\n");
    Index *index = build_and_load();
    Tally *tally = tally_one_read(index);
    for (int doublings = 0; doublings < 33; doublings++)
        tally_add(tally, tally);

    Warnings warnings = find_warnings(&(RunFacts){.tally = tally}, NULL);
    assert_int_equal(warnings.count, 0);
    const Timing none[] = {{0}};
    Buffer text = {0};
    FILE *stream = open_memstream(&text.data, &text.size);
    print_statistics(stream, &(RunFacts){.tally = tally, .warnings = &warnings, .phases = none, .stages = none});
    assert_int_equal(fclose(stream), 0);
    static const char *const figures[] = {"\"total\": 8589934592", "\"mapped\": 8589934592",
                                          "\"only\": 8589934592",  "\"bases\": 34359738368",
                                          "[0, 0, 0, 8589934592]", "\"mismatch_rate\": 0.25"};
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        if (!strstr(text.data, figures[i]))
            fail_msg("no %s in %s", figures[i], text.data);
    buffer_free(&text);
    tally_free(tally);
    index_free(index);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test_in_folder(counts_pass_32_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
