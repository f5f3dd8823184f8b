/* The suffix order, against libdivsufsort, and searching, against brute force. */
#include <divsufsort.h>

#include "index/bwt/text.h"
#include "index_fixture.h"
#include "support/avx2.h"

/* Both strands, a base a byte. The caller frees the result. */
static uint8_t *indexed_text(const Index *index) {
    const Reference *reference = index_reference(index);
    uint8_t *text = malloc(2 * (size_t)reference->length);
    assert_non_null(text);
    for (int64_t i = 0; i < reference->length; i++) {
        const BaseWord *word = &reference->words[i / 64];
        text[i] = (uint8_t)((word->low >> i % 64 & 1) | (word->high >> i % 64 & 1) << 1);
        text[2 * reference->length - 1 - i] = text[i] ^ 3;
    }
    return text;
}

static void check_rows(const Index *index, uint64_t seed) {
    const FmIndex *fm = index_fm(index);
    saidx_t length = (saidx_t)(2 * index_reference(index)->length);
    assert_int_equal(fm->rows, length + 1);
    uint8_t *text = indexed_text(index);
    saidx_t *suffixes = malloc(fm->rows * sizeof *suffixes);
    assert_non_null(suffixes);
    suffixes[0] = length;
    assert_int_equal(divsufsort(text, suffixes + 1, length), 0);
    for (uint64_t row = 0; row < fm->rows; row++) {
        saidx_t position = suffixes[row];
        RankBlock block = load_block(fm, row);
        int base = (int)((block.low >> row % 64 & 1) | (block.high >> row % 64 & 1) << 1);
        if (base != (position > 0 ? text[position - 1] : BASE_A) || (position == 0) != (row == fm->start_row) ||
            (block.sampled >> row % 64 & 1) != (position % SAMPLE_STEP == 0) || locate_row(fm, row) != position)
            fail_msg("seed %" PRIu64 ", row %" PRIu64, seed, row);
    }
    free(suffixes);
    free(text);
}

/* As a small card holds them. */
static void check_thinned_samples(const FmIndex *fm, uint64_t seed) {
    size_t count = (fm->rows - 1) / SAMPLE_STEP + 1;
    uint32_t *samples = malloc(count * sizeof *samples);
    assert_non_null(samples);
    FmIndex thinned = *fm;
    thinned.samples = memcpy(samples, fm->samples, count * sizeof *samples);
    thinned.sample_shift = 1 + (int)(seed % (uint64_t)highest_bit(MAX_SAMPLE_STRIDE));
    thin_samples(samples, count, (size_t)1 << thinned.sample_shift);
    for (uint64_t row = fm->start_row % 7; row < fm->rows; row += 7)
        if (locate_row(&thinned, row) != locate_row(fm, row))
            fail_msg("seed %" PRIu64 ", row %" PRIu64, seed, row);
    free(samples);
}

static void check_genome(uint64_t seed) {
    Index *index = build_and_load();
    check_rows(index, seed);
    check_thinned_samples(index_fm(index), seed);
    index_free(index);
}

static void cover_meets_every_difference(void **state) {
    (void)state;
    Cover cover;
    cover_fill(&cover);
    for (int difference = 0; difference < COVER_PERIOD; difference++) {
        int first = cover.meeting[difference], second = (first + difference) % COVER_PERIOD;
        assert_true(cover.members[first / 32] >> first % 32 & cover.members[second / 32] >> second % 32 & 1);
    }
}

/* The lengths put the text's end at every place in the cover's period that it can take. */
static void tiny_genomes_sort(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        write_repetitive_genome(seed, 1 + seed * 32, 200);
        check_genome(seed);
    }
}

static void repetitive_genomes_sort(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 24; seed++) {
        write_repetitive_genome(seed, 30000 + seed * 17, seed % 2 ? 500 : 12000);
        check_genome(seed);
    }
}

static void whole_genome_repeats_sort(void **state) {
    (void)state;
    enum { LENGTH = 60000 };
    static char text[LENGTH + 3] = ">c\n";
    static const size_t periods[] = {1, 1, 2, 3, 171, COVER_PERIOD - 1, COVER_PERIOD, LENGTH / 2};
    for (uint64_t i = 0; i < sizeof periods / sizeof *periods; i++) {
        uint64_t seed = i;
        for (size_t at = 0; at < LENGTH; at++)
            text[3 + at] =
                (char)(at >= periods[i] ? text[3 + at - periods[i]] : "ACGT"[i < 2 ? i : random_below(&seed, 4)]);
        write_file("ref.fa", text, sizeof text);
        check_genome(i);
    }
}

/* The copies end with the text, and their lengths are and aren't multiples of the sampling step. */
static void near_identical_genomes_sort(void **state) {
    (void)state;
    enum { LENGTH = 60000 };
    static char text[LENGTH + 3] = ">c\n", original[LENGTH];
    bool has_avx2 = use_avx2;
    for (uint64_t i = 0; i < 12; i++) {
        uint64_t seed = i;
        size_t period = (i % 3 ? 2400 : 200) + i / 2 % 4, bases_a_variant = (size_t)50 << i % 4 * 2;
        for (size_t at = 0; at < period; at++)
            original[at] = "ACGT"[random_below(&seed, 4)];
        for (size_t at = 0; at < LENGTH; at++)
            text[3 + at] =
                (char)(random_below(&seed, bases_a_variant) ? original[at % period] : "ACGT"[random_below(&seed, 4)]);
        write_file("ref.fa", text, sizeof text);
        use_avx2 = has_avx2 && i % 5 > 1;
        check_genome(i);
    }
    use_avx2 = has_avx2;
}

static void several_superblocks_sort(void **state) {
    (void)state;
    write_repetitive_genome(1, 1100000, 20000);
    check_genome(1);
}

static void threads_and_ranges_do_not_change_the_file(void **state) {
    (void)state;
    static const struct {
        size_t length;
        int threads;
        uint64_t range_rows;
    } builds[] = {{150000, 3, UINT64_MAX}, {150000, 16, 9999}, {100, 2, 1}, {100, 1, 64}};
    Error error;
    for (uint64_t i = 0; i < sizeof builds / sizeof *builds; i++) {
        write_repetitive_genome(i, builds[i].length, 5000);
        IndexBuildOptions plain = cpu_build("plain", 1), varied = cpu_build("varied", builds[i].threads);
        assert_ok(index_build(&plain, &error) && index_build_in_ranges(&varied, builds[i].range_rows, &error), error);
        if (!same_files("plain", "varied"))
            fail_msg("build %" PRIu64, i);
    }
}

static void search_finds_every_occurrence(void **state) {
    (void)state;
    write_repetitive_genome(7, 5000, 300);
    Index *index = build_and_load();
    const FmIndex *fm = index_fm(index);
    uint8_t *text = indexed_text(index), pattern[40];
    size_t length = fm->rows - 1;
    for (uint64_t trial = 0; trial < 600; trial++) {
        uint64_t seed = trial;
        size_t size = 1 + random_below(&seed, sizeof pattern), occurrences = 0;
        size_t from = trial % 10 == 0 ? 0 : trial % 10 == 1 ? length - size : random_below(&seed, length - size);
        memcpy(pattern, text + from, size);
        if (trial % 3 == 0)
            pattern[random_below(&seed, size)] ^= 1;
        Interval rows = {0, fm->rows};
        for (size_t i = size; i-- > 0;)
            rows = extend_left(fm, rows, pattern[i]);
        for (size_t at = 0; at + size <= length; at++)
            occurrences += text[at] == pattern[0] && memcmp(text + at, pattern, size) == 0;
        bool right = rows.end - rows.begin == occurrences;
        for (uint64_t row = rows.begin; right && row < rows.end; row++)
            right = memcmp(text + locate_row(fm, row), pattern, size) == 0;
        if (!right)
            fail_msg("seed %" PRIu64, trial);
    }
    free(text);
    index_free(index);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cover_meets_every_difference),
        cmocka_unit_test_in_folder(tiny_genomes_sort),
        cmocka_unit_test_in_folder(repetitive_genomes_sort),
        cmocka_unit_test_in_folder(whole_genome_repeats_sort),
        cmocka_unit_test_in_folder(near_identical_genomes_sort),
        cmocka_unit_test_in_folder(several_superblocks_sort),
        cmocka_unit_test_in_folder(threads_and_ranges_do_not_change_the_file),
        cmocka_unit_test_in_folder(search_finds_every_occurrence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
