/* The q-group index, seeds, hits and the mismatch search against a scan of the text, on each device. */
#include "align/seeds/edit_search.h"
#include "align_fixture.h"

/* The index's arrays on the host. The caller frees both. */
static QGroupIndex fetch_qgroups(Bench *bench, size_t occurring) {
    QGroupIndex index = bench->run.shared.qgroups;
    index.groups = bench_fetch(bench, index.groups, (size_t)1 << (2 * index.q - QGROUP_SHIFT), sizeof(QGroup));
    index.offsets = bench_fetch(bench, index.offsets, occurring + 1, sizeof(uint32_t));
    return index;
}

static void check_qgroups(Bench *bench, int q) {
    const uint64_t seed = (uint64_t)q;
    const FmIndex *fm = index_fm(bench->genome->index);
    uint32_t codes = (uint32_t)1 << 2 * q, occurring = 0, *counts = zeroed(codes, sizeof *counts);
    for (int64_t at = 0, code = 0; at < 2 * bench->genome->length; at++) {
        code = (code * 4 + bench->genome->text[at]) % codes;
        occurring += at >= q - 1 && counts[code]++ == 0;
    }
    bench_set_q(bench, q);
    QGroupIndex index = fetch_qgroups(bench, occurring);
    for (uint32_t code = 0; code < codes; code++) {
        Interval rows = qgram_rows(&index, fm, code), searched = {0, fm->rows};
        expect_equal(rows.end - rows.begin, counts[code]);
        BaseWord bases = {UINT64_MAX << q, UINT64_MAX << q, 0};
        for (int i = q - 1; counts[code] > 0 && i >= 0; i--) {
            uint64_t base = code >> 2 * (q - 1 - i) & 3;
            searched = extend_left(fm, searched, (int)base);
            bases.low |= (base & 1) << i;
            bases.high |= (base >> 1) << i;
        }
        expect_true(counts[code] == 0 || (rows.begin == searched.begin && qgram_code(bases, q) == code));
    }
    free(index.groups);
    free(index.offsets);
    free(counts);
}

static void builds_qgroups(Bench *bench) {
    for (int q = QGROUP_SHIFT / 2; q <= 10; q++)
        check_qgroups(bench, q);
}

static void random_reads(const TestGenome *genome, uint64_t *random, int shortest, int longest, TestRead *reads,
                         int count) {
    for (int i = 0; i < count; i++) {
        const Contig *contig =
            &genome->contigs[one_in(random, 5) ? random_between(random, 0, CONTIGS - 1) : WIDE_CONTIG];
        TestRead read = noisy_read(genome, random, contig->start + random_between(random, -10, contig->length),
                                   random_between(random, shortest, longest), random_between(random, 10, 90), false);
        reads[i] = read_on_strand(&read, one_in(random, 2));
    }
}

/* The first place from `from` on where the text holds `bases`, or -1. */
static int64_t next_occurrence(const TestGenome *genome, const uint8_t *bases, int size, int64_t from) {
    const uint8_t *found = memmem(genome->text + from, (size_t)(2 * genome->length - from), bases, (size_t)size);
    return found ? found - genome->text : -1;
}

/* The seed's rows must be exactly the places where its bases occur. */
static void check_seed(const Bench *bench, uint64_t seed, const TestRead *read, const Seed *found) {
    const TestRead strand = read_on_strand(read, found->reverse);
    const uint8_t *bases = strand.bases + found->begin;
    int size = found->end - found->begin;
    uint32_t count = 0;
    expect_true(found->end <= read->length && found->quota <= found->count);
    for (int64_t at = 0; size > 0 && (at = next_occurrence(bench->genome, bases, size, at)) >= 0; at++)
        count++;
    expect_equal(found->count, count);
    for (uint32_t i = 0; i < count; i++) {
        int64_t position = locate_row(index_fm(bench->genome->index), found->row + i);
        expect_equal(memcmp(bench->genome->text + position, bases, (size_t)size), 0);
    }
}

/* The device's work with its round of seeding on the host, where the plain stage functions can redo it. */
static Work fetch_round(Bench *bench) {
    Work work = bench->run.work;
    Context *context = &work.context;
    ReadList *reads = &context->reads;
    SeedRound *round = &work.seeds.round;
    size_t items = round->count * (size_t)round->seeds_a_read;
    context->reference = *index_reference(bench->genome->index);
    context->fm = *index_fm(bench->genome->index);
    context->qgroups = (QGroupIndex){0};
    reads->entries = bench->job->reads.data;
    reads->packed =
        bench_fetch(bench, reads->packed, 2 * reads->count * (size_t)reads->strand_words + 1, sizeof(BaseWord));
    reads->lengths = bench_fetch(bench, reads->lengths, reads->count, sizeof *reads->lengths);
    work.scores = bench_fetch(bench, work.scores, reads->count, sizeof *work.scores);
    work.candidates.reads =
        bench_fetch(bench, work.candidates.reads, round->reads ? reads->count : 0, sizeof(ReadCandidates));
    work.candidates.items =
        round->reads ? bench_fetch(bench, work.candidates.items, work.candidates.count, sizeof(Candidate)) : NULL;
    round->reads = round->reads ? bench_fetch(bench, round->reads, round->count, sizeof(uint32_t)) : NULL;
    work.seeds.items = bench_fetch(bench, work.seeds.items, items, sizeof(Seed));
    work.seeds.hit_offsets = bench_fetch(bench, work.seeds.hit_offsets, items + 1, sizeof(uint32_t));
    work.seeds.disjoint = zeroed(round->count, sizeof(uint64_t));
    work.hits.count = work.seeds.hit_offsets[items];
    work.hits.keys = zeroed(work.hits.count, sizeof(uint64_t));
    return work;
}

static void free_round(Work *work) {
    void *arrays[] = {(void *)work->context.reads.lengths,
                      (void *)work->context.reads.packed,
                      work->scores,
                      work->candidates.reads,
                      work->candidates.items,
                      (void *)work->seeds.round.reads,
                      work->seeds.items,
                      work->seeds.hit_offsets,
                      work->seeds.disjoint,
                      work->hits.keys};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
}

/* Searches again one seed at a time, and without q-groups. */
static void check_against_plain_search(const Bench *bench, uint64_t seed, Work *work) {
    uint32_t items = work->seeds.round.count * (uint32_t)work->seeds.round.seeds_a_read;
    Seed *found = work->seeds.items, *plain = work->seeds.items = zeroed(items, sizeof *plain);
    for (uint32_t item = 0; item < items; item++)
        search_seed(&work->context, work->scores, &work->seeds, item);
    for (uint32_t ordinal = 0; ordinal < work->seeds.round.count; ordinal++)
        budget_seeds(&work->context, &work->candidates, &work->seeds, work->scores, ordinal);
    for (uint32_t item = 0; item < items; item++) {
        const Seed *a = &found[item], *b = &plain[item];
        expect_true(a->row == b->row && a->count == b->count && a->begin == b->begin && a->end == b->end);
        expect_true(a->shorter_row == b->shorter_row && a->shorter_count == b->shorter_count && a->quota == b->quota &&
                    a->is_maximal == b->is_maximal);
    }
    free(found);
}

/* Takes the step that locates and sorts the hits, and does the same one hit at a time. */
static void check_against_plain_locate(Bench *bench, uint64_t seed, Work *work) {
    HitList *plain = &work->hits;
    for (uint32_t item = 0; item < work->seeds.round.count * (uint32_t)work->seeds.round.seeds_a_read; item++)
        list_hits(&work->context, &work->seeds, plain, item);
    for (uint32_t hit = 0; hit < plain->count; hit++)
        locate_hit(&work->context, &work->seeds, &work->candidates, plain, hit);
    qsort(plain->keys, plain->count, sizeof *plain->keys, compare_keys);
    bench_advance(bench);
    uint64_t *keys = bench_fetch(bench, bench->run.work.hits.sorted, plain->count, sizeof *keys);
    expect_equal(memcmp(keys, plain->keys, plain->count * sizeof *keys), 0);
    free(keys);
}

/* Returns its hits. */
static uint32_t check_round(Bench *bench, uint64_t seed, const TestRead *reads) {
    bench_advance(bench);
    Work work = fetch_round(bench);
    uint32_t each = (uint32_t)work.seeds.round.seeds_a_read;
    for (uint32_t item = 0; item < work.seeds.round.count * each; item++)
        check_seed(bench, seed, &reads[round_read(&work.seeds.round, item / each)], &work.seeds.items[item]);
    check_against_plain_locate(bench, seed, &work);
    check_against_plain_search(bench, seed, &work);
    free_round(&work);
    bench_advance(bench);
    return work.hits.count;
}

static void finds_and_locates_seeds(Bench *bench) {
    enum { READS = 16 };
    TestRead reads[READS];
    uint32_t first_hits = 0, second_hits = 0;
    for (uint64_t seed = 0; seed < 10; seed++) {
        uint64_t random = seed;
        Settings settings = settings_default();
        settings.seed_length = (int[]){19, 5, 64, 8, 12}[seed % 5];
        bench_set_q(bench, (int[]){0, 5, 8}[seed % 3]);
        random_reads(bench->genome, &random, 0, seed == 0 ? MAX_READ_LENGTH : 160, reads, READS);
        bench_load(bench, &settings, reads, READS);
        first_hits += check_round(bench, seed, reads);
        second_hits += check_round(bench, seed, reads);
    }
    assert_true(first_hits > 100 && second_hits > 100);
}

/* Stops counting past `most`. */
static int naive_mismatches(const TestGenome *genome, const TestRead *strand, int64_t position, int most) {
    int count = 0;
    for (int i = 0; i < strand->length && count <= most; i++)
        count += strand->bases[i] != genome->bases[position + i] || strand->bases[i] == BASE_N;
    return count;
}

/* A read's scored candidates must be every place with few enough mismatches, in order. Returns how many. */
static int check_mismatch_hits(const Bench *bench, uint64_t seed, const TestRead *read, const Candidate *next,
                               const Candidate *end) {
    int count = 0, most = bench->run.work.context.settings.max_mismatches;
    for (int reverse = 0; reverse < 2; reverse++) {
        const TestRead strand = read_on_strand(read, reverse);
        for (uint32_t contig = 0; contig < CONTIGS; contig++) {
            const Contig *bounds = &bench->genome->contigs[contig];
            for (int64_t at = bounds->start; at + read->length <= bounds->start + bounds->length; at++) {
                int mismatches = naive_mismatches(bench->genome, &strand, at, most);
                if (mismatches > most)
                    continue;
                while (next < end && next->score == NO_SCORE)
                    next++;
                expect_true(next < end && next->reverse == reverse && next->contig == contig && next->diagonal == at);
                expect_equal(next++->edits, mismatches);
                count++;
            }
        }
    }
    for (; next < end; next++)
        expect_equal(next->score, NO_SCORE);
    return count;
}

static void finds_every_hit_with_few_mismatches(Bench *bench) {
    enum { READS = 12 };
    TestRead reads[READS];
    int hits = 0;
    for (uint64_t seed = 0; seed < 10; seed++) {
        uint64_t random = seed;
        Settings settings = settings_default();
        settings.max_mismatches = (int)seed % (MAX_MISMATCHES + 1);
        random_reads(bench->genome, &random, 14, seed < 5 ? 24 : 130, reads, READS);
        bench_load(bench, &settings, reads, READS);
        while (!bench->run.work.candidates.items)
            bench_advance(bench);
        const Work *work = &bench->run.work;
        ReadCandidates *ranges = bench_fetch(bench, work->candidates.reads, READS, sizeof *ranges);
        Candidate *candidates = bench_fetch(bench, work->candidates.items, work->candidates.count, sizeof *candidates);
        for (int i = 0; i < READS; i++) {
            const Candidate *first = candidates + ranges[i].first;
            hits += check_mismatch_hits(bench, seed, &reads[i], first, first + ranges[i].count);
        }
        free(ranges);
        free(candidates);
    }
    assert_true(hits > 100);
}

/* A read that lost seeds for want of room would align differently beside a longer one. */
static void every_read_of_a_batch_has_room_for_its_seeds(void **state) {
    (void)state;
    static const uint32_t reseeded[1];
    for (int seed_length = 5; seed_length <= 64; seed_length++) {
        for (int second = 0; second < 2; second++) {
            SeedRound round = {.reads = second ? reseeded : NULL, .seed_length = seed_length};
            for (int length = 1, most = 0; length <= MAX_READ_LENGTH; length++) {
                most = max_int(most, seed_count(&round, length) + second * SHORTENED_SEEDS);
                assert_true(most <= MAX_SEEDS && most + second <= most_seeds_a_read(&round, length));
            }
        }
    }
}

ON_EACH_DEVICE(builds_qgroups)
ON_EACH_DEVICE(finds_and_locates_seeds)
ON_EACH_DEVICE(finds_every_hit_with_few_mismatches)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpu_builds_qgroups),
        cmocka_unit_test(gpu_builds_qgroups),
        cmocka_unit_test(cpu_finds_and_locates_seeds),
        cmocka_unit_test(gpu_finds_and_locates_seeds),
        cmocka_unit_test(every_read_of_a_batch_has_room_for_its_seeds),
        cmocka_unit_test(cpu_finds_every_hit_with_few_mismatches),
        cmocka_unit_test(gpu_finds_every_hit_with_few_mismatches),
    };
    return cmocka_run_group_tests(tests, make_genome, free_genome);
}
