/* Rows and positions past 2^32, as every human run has. The test genome's index is moved up by that much, as if the
 * text opened with billions of a letter that sorts first. Nothing reads that part, so it takes no memory. */
#include "align_fixture.h"

enum { READS = 100, LENGTH = 150, DELETION = 40 };

static const uint64_t SKIPPED_ROWS = (uint64_t)1 << 32;
static const int64_t SKIPPED_BASES = ((int64_t)1 << 32) - 25600; /* so that the wide contig lies across 2^32 */

/* A device array of `skipped` items that are never set, and then the given ones. */
static void *moved_up(Bench *bench, const void *items, size_t count, size_t size, size_t skipped) {
    Error error;
    char *array = bench->run.device->allocate(bench->run.device, (skipped + count) * size, &error);
    assert_ok(array, error);
    bench_copy(bench, array + skipped * size, items, count * size);
    return array;
}

static FmIndex large_fm(Bench *bench, const FmIndex *fm) {
    size_t blocks = (fm->rows >> BLOCK_SHIFT) + 1, sample_count = (fm->rows - 1) / SAMPLE_STEP + 1;
    assert_int_equal(fm->rows >> SUPERBLOCK_SHIFT, 0);
    Superblock superblock = fm->superblocks[0];
    for (int base = 0; base < 4; base++)
        superblock.rows[base] += SKIPPED_ROWS;
    uint32_t *samples = zeroed(sample_count, sizeof *samples);
    for (size_t i = 0; i < sample_count; i++)
        samples[i] = fm->samples[i] + (uint32_t)(SKIPPED_BASES / SAMPLE_STEP);
    FmIndex large = {moved_up(bench, fm->blocks, blocks, sizeof(RankBlock), SKIPPED_ROWS >> BLOCK_SHIFT),
                     moved_up(bench, &superblock, 1, sizeof superblock, SKIPPED_ROWS >> SUPERBLOCK_SHIFT),
                     moved_up(bench, fm->sample_ranks, blocks, sizeof(uint32_t), SKIPPED_ROWS >> BLOCK_SHIFT),
                     moved_up(bench, samples, sample_count, sizeof *samples, 0),
                     fm->rows + SKIPPED_ROWS,
                     fm->start_row + SKIPPED_ROWS,
                     0,
                     NULL};
    free(samples);
    /* Every search starts from row 0. */
    bench_copy(bench, (void *)large.blocks, &(RankBlock){0}, sizeof(RankBlock));
    bench_copy(bench, (void *)large.superblocks, &superblock, sizeof superblock);
    return large;
}

static Reference large_reference(Bench *bench, const Reference *reference) {
    Contig contigs[CONTIGS];
    for (int i = 0; i < CONTIGS; i++) {
        contigs[i] = reference->contigs[i];
        contigs[i].start += SKIPPED_BASES;
    }
    return (Reference){
        moved_up(bench, reference->words, (size_t)reference->length / 64, sizeof(BaseWord), SKIPPED_BASES / 64),
        moved_up(bench, contigs, CONTIGS, sizeof *contigs, 0), reference->length + SKIPPED_BASES, CONTIGS};
}

/* Leaves each read's primary placement in `primaries`, or a zeroed one. */
static void align_reads(Bench *bench, const TestRead *reads, Placement *primaries) {
    Error error;
    Settings settings = settings_default();
    bench_load(bench, &settings, reads, READS);
    for (RunStatus status; (status = run_advance(&bench->run, &error)) != RUN_DONE; bench_wait(bench))
        assert_int_equal(status, RUN_QUEUED);
    BatchResults results = job_results(bench->job);
    for (uint32_t i = 0; i < READS; i++)
        primaries[i] = primary_of(&results, i) ? *primary_of(&results, i) : (Placement){0};
}

static void places_reads_as_in_a_small_genome(Bench *bench) {
    const Contig *contig = &bench->genome->contigs[WIDE_CONTIG];
    TestRead *reads = zeroed(READS, sizeof *reads);
    uint64_t random = 1;
    for (int i = 0; i < READS; i++) {
        int64_t position = contig->start + (int64_t)i * (contig->length - 2 * LENGTH) / READS;
        TestRead read = noisy_read(bench->genome, &random, position, LENGTH + DELETION, 100, false);
        memmove(read.bases + LENGTH / 2, read.bases + LENGTH / 2 + (i % 3 ? 0 : DELETION), LENGTH / 2);
        read.length = LENGTH;
        reads[i] = read_on_strand(&read, i % 2);
    }
    Placement small[READS], large[READS];
    align_reads(bench, reads, small);
    Context *shared = &bench->run.shared;
    shared->fm = large_fm(bench, index_fm(bench->genome->index));
    shared->reference = large_reference(bench, index_reference(bench->genome->index));
    for (int q = 0; q <= 9; q += 3) {
        bench_set_q(bench, q);
        assert_int_equal(shared->qgroups.q, q < 9 ? 0 : q); /* a group of shorter ones could span 2^32 rows */
        align_reads(bench, reads, large);
        int compared = 0;
        for (uint64_t seed = 0; seed < READS; seed++) {
            if (small[seed].mapq < MAX_MAPQ) /* ties break by the position */
                continue;
            expect_equal(large[seed].contig, WIDE_CONTIG);
            expect_equal(large[seed].position, small[seed].position);
            expect_equal(large[seed].score, small[seed].score);
            compared++;
        }
        assert_true(compared > READS / 3);
    }
    const void *arrays[] = {shared->fm.blocks,  shared->fm.superblocks,  shared->fm.sample_ranks,
                            shared->fm.samples, shared->reference.words, shared->reference.contigs};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        bench->run.device->release(bench->run.device, (void *)arrays[i]);
    free(reads);
}

ON_EACH_DEVICE(places_reads_as_in_a_small_genome)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpu_places_reads_as_in_a_small_genome),
        cmocka_unit_test(gpu_places_reads_as_in_a_small_genome),
    };
    return cmocka_run_group_tests(tests, make_genome, free_genome);
}
