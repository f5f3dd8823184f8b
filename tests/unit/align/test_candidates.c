/* Packing reads, ungapped alignment, long gaps, the rescue filter, the shortlist's order, and a device's scan and sort,
 * each against a loop over single items. */
#include "align/alignments/links.h"
#include "align/candidates/filter.h"
#include "align/engines/shortlist.h"
#include "align/reads/ungapped.h"
#include "align/seeds/hits.h"
#include "align_fixture.h"

/* Every length, in batches that mix them. Past its end a strand is all N. */
static void packs_both_strands(Bench *bench) {
    enum { READS = 25 };
    TestRead reads[READS];
    Settings settings = settings_default();
    for (uint64_t seed = 0; seed * READS < MAX_READ_LENGTH; seed++) {
        uint64_t random = seed;
        for (int i = 0; i < READS; i++)
            reads[i] = noisy_read(bench->genome, &random, REFERENCE_MARGIN, (int)seed * READS + i, 2, false);
        bench_load(bench, &settings, reads, READS);
        Context context = bench->run.work.context;
        ReadList *list = &context.reads;
        list->packed = bench_fetch(bench, list->packed, (size_t)list->strand_words * READS * 2, sizeof(BaseWord));
        for (uint32_t i = 0; i < 2 * READS; i++) {
            TestRead strand = read_on_strand(&reads[i / 2], i % 2);
            for (int at = 0; at < 64 * list->strand_words; at++)
                expect_equal(base_at(strand_words(&context, i / 2, i % 2), at),
                             at < strand.length ? strand.bases[at] : BASE_N);
        }
        free((void *)list->packed);
    }
}

/* Tries every begin and end. Among equal scores it keeps the last end, and the first begin for that. */
static Segment naive_segment(const TestGenome *genome, const Settings *settings, const TestRead *strand, bool reverse,
                             int64_t diagonal, const Contig *contig) {
    Segment best = {NO_SCORE, 0, 0, 0};
    for (int end = 1; end <= strand->length && diagonal + end <= contig->start + contig->length; end++) {
        int sum = naive_clip(settings, !reverse, strand->length - end), edits = 0;
        for (int begin = end - 1; begin >= 0 && diagonal + begin >= contig->start; begin--) {
            int step = naive_substitution(settings, strand->bases[begin], genome->bases[diagonal + begin]);
            sum += step;
            edits += step < 0;
            /* A tie goes to the shorter, unless the longer reaches an end of the read or the contig. */
            int score = sum + naive_clip(settings, reverse, begin);
            bool reaches = end == best.end ? begin == 0 || diagonal + begin == contig->start
                                           : end == strand->length || diagonal + end == contig->start + contig->length;
            if (score > best.score || (score == best.score && reaches))
                best = (Segment){score, begin, end, edits};
        }
    }
    return best;
}

static void finds_the_best_segment(void **state) {
    Bench storage, *bench = &storage;
    assert_true(bench_open_cpu(bench, *state, VECTORS_PORTABLE));
    int compared = 0;
    for (uint64_t seed = 0; seed < 10000; seed++) {
        uint64_t random = seed;
        Settings settings = seed % 3 ? random_settings(&random) : settings_default();
        uint32_t number = (uint32_t)random_between(&random, 0, CONTIGS - 1);
        const Contig *contig = &bench->genome->contigs[number];
        int length = random_between(&random, 1, seed % 100 ? 140 : MAX_READ_LENGTH);
        int64_t diagonal = contig->start + random_between(&random, 1 - length, contig->length - 1);
        bool reverse = one_in(&random, 2);
        TestRead aligned = noisy_read(bench->genome, &random, diagonal, length, random_between(&random, 2, 60), true);
        TestRead read = read_on_strand(&aligned, reverse);
        bench_load(bench, &settings, &read, 1);
        Strand strand = strand_of(&bench->run.work.context, 0, reverse);
        Segment found = best_segment(&bench->run.work.context, &strand, diagonal, number);
        Segment expected = naive_segment(bench->genome, &settings, &aligned, reverse, diagonal, contig);
        expect_true(found.score <= expected.score);
        /* A segment that gains no more than a short run may be passed over for a poorer one. */
        if (expected.score == NO_SCORE || raw_score(&bench->run.work.context, 0, reverse, expected.score,
                                                    expected.begin, expected.end) <= SHORT_RUN * settings.match)
            continue;
        expect_equal(found.score, expected.score);
        expect_equal(found.begin, expected.begin);
        expect_equal(found.end, expected.end);
        expect_equal(found.edits, expected.edits);
        compared++;
    }
    assert_true(compared > 3000);
    bench_close(bench);
}

/* Scores every place for the gap afresh, and keeps the first of the best. */
static GapPlace naive_gap_place(const TestGenome *genome, const Settings *settings, const TestRead *strand,
                                int64_t diagonal, int gap, ReadInterval rows) {
    int inserted = max_int(0, -gap);
    GapPlace best = {.score = NO_SCORE};
    for (int at = rows.begin + 1; at + inserted < rows.end; at++) {
        int score = 0;
        for (int row = rows.begin; row < rows.end; row += 1 + (row + 1 == at ? inserted : 0))
            score +=
                naive_substitution(settings, strand->bases[row], genome->bases[diagonal + row + (row < at ? 0 : gap)]);
        if (score > best.score)
            best = (GapPlace){at, score};
    }
    return best;
}

static void places_a_long_gap_best(void **state) {
    Bench storage, *bench = &storage;
    assert_true(bench_open_cpu(bench, *state, VECTORS_PORTABLE));
    for (uint64_t seed = 0; seed < 2000; seed++) {
        uint64_t random = seed;
        Settings settings = random_settings(&random);
        int length = random_between(&random, 2, 200), gap = random_between(&random, 1, 150) * (seed % 2 ? 1 : -1);
        int64_t diagonal = REFERENCE_MARGIN + random_between(&random, 0, 5000);
        TestRead read = noisy_read(bench->genome, &random, diagonal, length, 20, false);
        TestRead far = noisy_read(bench->genome, &random, diagonal + gap, length, 20, false);
        for (int row = random_between(&random, 0, length); row < length; row++)
            read.bases[row] = far.bases[row];
        bench_load(bench, &settings, &read, 1);
        ReadInterval rows = {random_between(&random, 0, length / 3), length - random_between(&random, 0, length / 3)};
        Strand strand = strand_of(&bench->run.work.context, 0, false);
        GapPlace found = place_gap(&bench->run.work.context, &strand, diagonal, gap, rows);
        GapPlace expected = naive_gap_place(bench->genome, &settings, &read, diagonal, gap, rows);
        expect_equal(found.score, expected.score);
        expect_equal(found.at, expected.at);
    }
    bench_close(bench);
}

/* N is compared by its filler, on both sides. */
static bool has_matching_piece(const Reference *reference, const Strand *strand, int64_t diagonal) {
    Pieces pieces = pieces_of(strand);
    for (int piece = 0; piece < pieces.count; piece++) {
        int offset = piece_offset(pieces, piece);
        BaseWord read = bases_from(strand->words, offset), own = bases_from(reference->words, diagonal + offset);
        if ((((read.low ^ own.low) | (read.high ^ own.high)) & low_bits(FILTER_PIECE)) == 0)
            return true;
    }
    return false;
}

static void filters_diagonals_by_their_pieces(void **state) {
    Bench storage, *bench = &storage;
    assert_true(bench_open_cpu(bench, *state, VECTORS_PORTABLE));
    const Context *context = &bench->run.work.context;
    const Settings settings = settings_default();
    int in_all = 0;
    for (uint64_t seed = 0; seed < 1000; seed++) {
        uint64_t random = seed, passed[FILTER_WORDS];
        int length = random_between(&random, FILTER_PIECE, seed % 4 ? 200 : MAX_READ_LENGTH), expected = 0;
        int count = random_between(&random, 1, FILTER_WORDS * FILTER_DIAGONALS);
        int64_t first = REFERENCE_MARGIN + random_between(&random, 0, 5000);
        TestRead read = noisy_read(bench->genome, &random, first + random_between(&random, 0, count), length, 5, false);
        bench_load(bench, &settings, &read, 1);
        Strand strand = strand_of(context, 0, false);
        int total = filter_diagonals(context, &strand, first, count, passed);
        for (int i = 0; i < count; i++) {
            bool passes = has_matching_piece(&context->reference, &strand, first + i);
            expect_equal(passed[i / FILTER_DIAGONALS] >> i % FILTER_DIAGONALS & 1, passes);
            expected += passes;
        }
        expect_equal(total, expected);
        in_all += total;
    }
    assert_true(in_all > 500);
    bench_close(bench);
}

static void keeps_the_largest_keys_in_order_and_loses_none(void **state) {
    (void)state;
    enum { MOST = 150 };
    for (uint64_t seed = 0; seed < 2000; seed++) {
        uint64_t random = seed, keys[MOST], sorted[MOST];
        int count = random_between(&random, 0, MOST), keep = random_between(&random, 1, MOST / 2);
        for (int i = 0; i < count; i++)
            keys[i] = sorted[i] = mix64(seed * MOST + (uint64_t)i);
        qsort(sorted, (size_t)count, sizeof *sorted, compare_keys);
        int kept = keep_largest(keys, count, keep);
        assert_int_equal(kept, min_int(count, keep));
        qsort(keys + kept, (size_t)(count - kept), sizeof *keys, compare_keys);
        for (int i = 0; i < count; i++)
            if (keys[i] != sorted[i < kept ? count - 1 - i : i - kept])
                fail_msg("seed %" PRIu64 ": key %d is wrong", seed, i);
    }
}

/* Leaves a copy of `items` in an empty run's arena. */
static void *put_on_device(Bench *bench, const void *items, size_t bytes) {
    Settings settings = settings_default();
    bench_load(bench, &settings, &(TestRead){.length = 1}, 1);
    void *copy = arena_take(&bench->run.arena, bytes, true);
    bench_copy(bench, copy, items, bytes);
    return copy;
}

/* Each count up to 200, then a few large ones. */
static uint32_t list_size(uint64_t seed) {
    return (uint32_t)(seed < 200 ? seed : (seed - 199) * 9973);
}

static void sorts_as_qsort_does(Bench *bench) {
    for (uint64_t seed = 0; seed < 204; seed++) {
        uint32_t count = list_size(seed);
        uint64_t random = seed, read = 0, *keys = zeroed(count, sizeof *keys);
        for (uint32_t i = 0; i < count; i++) {
            read += one_in(&random, seed % 2 ? 12 : 3000);
            keys[i] = read << KEY_READ_SHIFT | random_below(&random, seed % 3 ? (size_t)1 << KEY_READ_SHIFT : 5);
        }
        uint64_t *sorted =
            run_sort(&bench->run, put_on_device(bench, keys, count * sizeof *keys), count, 0, KEY_READ_SHIFT, 64);
        sorted = bench_fetch(bench, sorted, count, sizeof *sorted);
        qsort(keys, count, sizeof *keys, compare_keys);
        expect_equal(memcmp(sorted, keys, count * sizeof *keys), 0);
        free(sorted);
        free(keys);
    }
}

static int compare_items(const void *first, const void *second) {
    const Key *a = first, *b = second;
    return key_is_less(b, a) - key_is_less(a, b);
}

/* The first two words range from all alike to pure noise, and the last tells the items apart. */
static void sorts_items_as_qsort_does(Bench *bench) {
    for (uint64_t seed = 0; seed < 204; seed++) {
        uint32_t count = list_size(seed);
        uint64_t random = seed << 32, widths[] = {low_bits((int)(seed * 7 % 65)), low_bits((int)(seed * 11 % 65))};
        KeyedItem *items = zeroed(count, sizeof *items);
        for (uint32_t i = 0; i < count; i++)
            items[i] = (KeyedItem){
                {{mix64(random + 2 * i) & widths[0], mix64(random + 2 * i + 1) & widths[1], mix64(i)}}, NULL, i, ~i};
        KeyedItem *sorted = put_on_device(bench, items, count * sizeof *items);
        Device *device = bench->run.device;
        device->sort_items(device, sorted, count, arena_borrow(&bench->run.arena, device->item_scratch_bytes(count)));
        sorted = bench_fetch(bench, sorted, count, sizeof *sorted);
        qsort(items, count, sizeof *items, compare_items);
        expect_equal(memcmp(sorted, items, count * sizeof *items), 0);
        free(sorted);
        free(items);
    }
}

static void scans_and_totals(Bench *bench) {
    for (uint64_t seed = 0; seed < 204; seed++) {
        uint64_t random = seed;
        uint32_t count = list_size(seed), total = 0, *values = zeroed(count + 1, sizeof *values);
        for (uint32_t i = 0; i <= count; i++)
            values[i] = (uint32_t)random_below(&random, 50000);
        uint32_t *sums = put_on_device(bench, values, (count + 1) * sizeof *values);
        assert_true(run_scan(&bench->run, sums, count));
        sums = bench_fetch(bench, sums, count + 1, sizeof *sums);
        for (uint32_t i = 0; i <= count; total += values[i++])
            expect_equal(sums[i], total);
        free(sums);
        free(values);
    }
}

ON_EACH_DEVICE(packs_both_strands)
ON_EACH_DEVICE(sorts_as_qsort_does)
ON_EACH_DEVICE(sorts_items_as_qsort_does)
ON_EACH_DEVICE(scans_and_totals)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpu_packs_both_strands),
        cmocka_unit_test(gpu_packs_both_strands),
        cmocka_unit_test(finds_the_best_segment),
        cmocka_unit_test(places_a_long_gap_best),
        cmocka_unit_test(filters_diagonals_by_their_pieces),
        cmocka_unit_test(keeps_the_largest_keys_in_order_and_loses_none),
        cmocka_unit_test(cpu_sorts_as_qsort_does),
        cmocka_unit_test(gpu_sorts_as_qsort_does),
        cmocka_unit_test(cpu_sorts_items_as_qsort_does),
        cmocka_unit_test(gpu_sorts_items_as_qsort_does),
        cmocka_unit_test(cpu_scans_and_totals),
        cmocka_unit_test(gpu_scans_and_totals),
    };
    return cmocka_run_group_tests(tests, make_genome, free_genome);
}
