/* The whole suffix array, against a walk from each row to its sample. */
#include "index_fixture.h"

#include "index/suffix_array.h"
#include "support/parallel.h"

enum { MANY = 1 << 20 };

static bool report_many_hits(void *array, size_t item, int thread, Error *error) {
    (void)item, (void)thread, (void)error;
    suffix_array_after(array, MANY, MANY);
    return true;
}

static void threads_work_out_every_position(void **state) {
    (void)state;
    static const size_t LENGTHS[] = {1, 1000, 28672, 150000}; /* the third leaves one row to the last chunk */
    for (size_t seed = 0; seed < sizeof LENGTHS / sizeof *LENGTHS; seed++) {
        write_repetitive_genome(seed, LENGTHS[seed], 5000);
        Index *index = build_and_load();
        const FmIndex *fm = index_fm(index);
        SuffixArray array;
        Error error;
        suffix_array_init(&array, fm, 0);
        assert_ok(parallel_for(3, 3, report_many_hits, &array, &error), error);
        const uint32_t *positions = suffix_array_after(&array, 0, 0);
        assert_non_null(positions);
        for (uint64_t row = 0; row < fm->rows; row++)
            if (positions[row] != locate_row(fm, row))
                fail_msg("seed %zu, row %" PRIu64, seed, row);
        suffix_array_free(&array);
        index_free(index);
    }
}

static bool is_built_after(const FmIndex *fm, uint64_t expected_reads, uint64_t reads, uint64_t hits) {
    SuffixArray array;
    suffix_array_init(&array, fm, expected_reads);
    bool is_built = suffix_array_after(&array, reads, hits) != NULL;
    suffix_array_free(&array);
    return is_built;
}

static void it_is_built_only_where_it_pays_and_is_small(void **state) {
    (void)state;
    write_repetitive_genome(0, 150000, 5000);
    Index *index = build_and_load();
    const FmIndex *fm = index_fm(index);
    assert_true(is_built_after(fm, MANY, 10000, 20000));
    assert_false(is_built_after(fm, 20000, 10000, 10000));
    assert_false(is_built_after(fm, 0, 10000, 10000));
    assert_false(is_built_after(fm, MANY, 100, 10000));
    assert_false(is_built_after(&(FmIndex){.rows = MAX_SUFFIX_ARRAY_BYTES}, 0, MANY, UINT64_C(1) << 40));
    index_free(index);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test_in_folder(threads_work_out_every_position),
                                       cmocka_unit_test_in_folder(it_is_built_only_where_it_pays_and_is_small)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
