/* What the tests of alignment share: a made-up genome, reads cut from it, and a JobRun on any device. */
#pragma once
#include "../index/index_fixture.h"

#include "align/steps.h"
#include "device/card.h"
#include "index/qgroups/qgroup_builder.h"

enum { BENCH_BYTES = 256 << 20, MOST_READS = 128 };

/* Contigs that are shorter than a word or a read, a repetitive one, and one that holds the widest rescue window. */
static const int CONTIG_LENGTHS[] = {1, 7, 70, 6000, 2 * MAX_INSERT + 3 * MAX_READ_LENGTH, 300};
enum { CONTIGS = sizeof CONTIG_LENGTHS / sizeof *CONTIG_LENGTHS, WIDE_CONTIG = 4 };

/* Bases are a byte each. */
typedef struct {
    void *folder;
    Index *index;
    const Contig *contigs;
    int64_t length;
    uint8_t *bases; /* from the FASTA's letters, with N in the margins */
    uint8_t *text;  /* what the FM-index holds: both strands, with the index's filler for N */
} TestGenome;

typedef struct {
    int length;
    uint8_t bases[MAX_READ_LENGTH];
} TestRead;

typedef struct {
    const TestGenome *genome;
    const char *name;
    GpuIndex uploaded;
    Counts counts;
    JobRun run;
    Job *job;
} Bench;

/* Needs `bench` and `seed` in scope, and names both when it fails. */
#define expect_equal(actual, expected)                                                                                 \
    do {                                                                                                               \
        int64_t actual_value = (int64_t)(actual), expected_value = (int64_t)(expected);                                \
        if (actual_value != expected_value)                                                                            \
            fail_msg("%s, seed %" PRIu64 ": %s is %" PRId64 ", not %" PRId64, bench->name, seed, #actual,              \
                     actual_value, expected_value);                                                                    \
    } while (0)
#define expect_true(condition) expect_equal((bool)(condition), true)

static inline int random_between(uint64_t *random, int least, int most) {
    return least + (int)random_below(random, (size_t)(most - least) + 1);
}

static inline bool one_in(uint64_t *random, int chances) {
    return random_below(random, (size_t)chances) == 0;
}

static inline void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    assert_non_null(memory);
    return memory;
}

static inline int compare_keys(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Returns the contigs' letters end to end. The caller frees them. */
static inline char *write_test_genome(size_t length) {
    char *letters = zeroed(length, 1);
    uint64_t random = 1;
    for (size_t at = 0, end = 0; at < length; at = end) {
        StretchKind kind = one_in(&random, 2) ? RANDOM : (StretchKind)random_below(&random, STRETCH_KINDS);
        end = (size_t)min_int64((int64_t)length, (int64_t)at + random_between(&random, 1, kind == GAP ? 12 : 400));
        fill_stretch(letters, at, end, kind, &random);
    }
    FILE *file = open_file("ref.fa", "w");
    for (int contig = 0, at = 0; contig < CONTIGS; at += CONTIG_LENGTHS[contig++])
        fprintf(file, ">c%d\n%.*s\n", contig, CONTIG_LENGTHS[contig], letters + at);
    assert_int_equal(fclose(file), 0);
    return letters;
}

/* A cmocka group setup. */
static inline int make_genome(void **state) {
    TestGenome *genome = *state = zeroed(1, sizeof *genome);
    if (enter_scratch_folder(&genome->folder) != 0)
        return -1;
    int64_t total = 0;
    for (int contig = 0; contig < CONTIGS; contig++)
        total += CONTIG_LENGTHS[contig];
    char *letters = write_test_genome((size_t)total);
    genome->index = build_and_load();
    const Reference *reference = index_reference(genome->index);
    genome->contigs = reference->contigs;
    genome->length = reference->length;
    genome->bases = zeroed((size_t)genome->length, 1);
    genome->text = zeroed((size_t)genome->length, 2);
    for (int64_t i = 0, at = -REFERENCE_MARGIN; i < genome->length; i++, at++) {
        const BaseWord *word = &reference->words[i / 64];
        genome->bases[i] = at < 0 || at >= total ? BASE_N : (uint8_t)strcspn("ACGT", (char[]){letters[at], '\0'});
        genome->text[i] = (uint8_t)((word->low >> i % 64 & 1) + 2 * (word->high >> i % 64 & 1));
        genome->text[2 * genome->length - 1 - i] = BASE_T - genome->text[i];
    }
    free(letters);
    return 0;
}

static inline int free_genome(void **state) {
    TestGenome *genome = *state;
    int result = remove_scratch_folder(&genome->folder);
    index_free(genome->index);
    free(genome->bases);
    free(genome->text);
    free(genome);
    return result;
}

static inline TestRead read_on_strand(const TestRead *read, bool reverse) {
    TestRead strand = *read;
    for (int i = 0; reverse && i < read->length; i++) {
        int base = read->bases[read->length - 1 - i];
        strand.bases[i] = (uint8_t)(base == BASE_N ? BASE_N : BASE_T - base);
    }
    return strand;
}

/* Copies the reference from `position` on. One base in `spacing` is wrong, an N or, with `gaps`, the start of one. */
static inline TestRead noisy_read(const TestGenome *genome, uint64_t *random, int64_t position, int length, int spacing,
                                  bool gaps) {
    TestRead read = {.length = length};
    for (int i = 0, inserted = 0; i < length; i++) {
        int fault = one_in(random, spacing) ? random_between(random, 1, gaps ? 7 : 5) : 0;
        int size = random_between(random, 1, one_in(random, 4) ? 30 : 3);
        inserted += fault == 6 ? size : 0;
        position = min_int64(position + (fault == 7 ? size : 0), genome->length - 1);
        int base = genome->bases[position];
        if (fault || inserted || (base == BASE_N && one_in(random, 2)))
            base = fault == 5 ? BASE_N : random_between(random, BASE_A, BASE_T);
        read.bases[i] = (uint8_t)base;
        position += inserted == 0;
        inserted -= inserted > 0;
    }
    return read;
}

/* Now at the most that settings_check allows, now at the least, and mostly as users choose. */
static inline void pick_score(uint64_t *random, Settings *settings, int *score, int least, int usual_most) {
    Error error;
    *score = least;
    if (one_in(random, 6)) {
        for (int step = 1 << 14; step > 0; step /= 2) {
            *score += step;
            *score -= settings_check(settings, &error) ? 0 : step;
        }
    } else if (!one_in(random, 6)) {
        *score = random_between(random, least, usual_most);
    }
}

static inline Settings random_settings(uint64_t *random) {
    Settings settings = settings_default();
    pick_score(random, &settings, &settings.match, 1, 3);
    pick_score(random, &settings, &settings.mismatch, 1, 9);
    for (int kind = 0; kind < GAP_KINDS; kind++) {
        pick_score(random, &settings, &settings.gap_open[kind], 0, 12);
        pick_score(random, &settings, &settings.gap_extend[kind], 1, 3);
    }
    if (one_in(random, 2)) {
        settings.gap_open[GAP_INSERTION] = settings.gap_open[GAP_DELETION];
        settings.gap_extend[GAP_INSERTION] = settings.gap_extend[GAP_DELETION];
    }
    for (int end = 0; end < 2; end++) {
        pick_score(random, &settings, &settings.clip_penalty[end], 0, 12);
        if (one_in(random, 2))
            settings.max_clip[end] = one_in(random, 3) ? 0 : random_between(random, 1, 60);
    }
    return settings;
}

static inline int naive_substitution(const Settings *settings, int a, int b) {
    return a == BASE_N || b == BASE_N ? -1 : a == b ? settings->match : -settings->mismatch;
}

enum { IMPOSSIBLE = -100000000 };

/* What leaving `bases` of a read unaligned adds, at its 5' end (0) or its 3' end (1). */
static inline int naive_clip(const Settings *settings, int end, int bases) {
    return bases == 0 ? 0 : bases > settings->max_clip[end] ? IMPOSSIBLE : -settings->clip_penalty[end];
}

static inline void bench_wait(Bench *bench) {
    Error error;
    assert_ok(bench->run.device->wait(bench->run.device, &error), error);
}

static inline void bench_copy(Bench *bench, void *to, const void *from, size_t bytes) {
    bench->run.device->copy(bench->run.device, to, from, bytes);
    bench_wait(bench);
}

/* A host copy of an array on the device. The caller frees it. */
static inline void *bench_fetch(Bench *bench, const void *items, size_t count, size_t size) {
    void *copy = zeroed(count, size);
    bench_copy(bench, copy, items, count * size);
    return copy;
}

/* Takes the job's next step. */
static inline void bench_advance(Bench *bench) {
    Error error;
    assert_int_equal(run_advance(&bench->run, &error), RUN_QUEUED);
    bench_wait(bench);
    assert_int_equal(bench->run.profile.splits, 0);
}

/* Starts a job of single reads, and takes its first step, which packs them. */
static inline void bench_load(Bench *bench, const Settings *settings, const TestRead *reads, int count) {
    Error error;
    Read entries[MOST_READS];
    char *text = zeroed((size_t)count * MAX_READ_LENGTH + READ_TEXT_SLACK, 1);
    uint32_t size = 0;
    for (int i = 0; i < count; i++) {
        entries[i] = (Read){.bases = size, .qualities = NO_QUALITIES, .length = (uint16_t)reads[i].length};
        for (int at = 0; at < reads[i].length; at++)
            text[size++] = "ACGTN"[reads[i].bases[at]];
    }
    ReadBatch batch = {.text.data = text, .reads.data = (char *)entries, .count = (uint32_t)count};
    assert_ok(settings_check(settings, &error) && job_prepare(bench->job, &batch, NULL, &error), error);
    free(text);
    bench->run.shared.settings = *settings;
    run_begin(&bench->run, bench->job, false);
    bench_advance(bench);
}

/* With q = 0, there are no q-groups. */
static inline void bench_set_q(Bench *bench, int q) {
    Error error;
    qgroups_free(bench->run.device, &bench->run.shared.qgroups);
    assert_ok(qgroups_build(bench->run.device, &bench->run.shared.fm, q, &bench->run.shared.qgroups, &error), error);
}

static inline void bench_open(Bench *bench, Device *device, const Reference *reference, const FmIndex *fm) {
    Error error;
    bench->run = (JobRun){.device = device,
                          .code = CODE_FOR(device, align_code),
                          .counts = &bench->counts,
                          .shared = {.reference = *reference, .fm = *fm}};
    bench->run.arena = (Arena){.memory = device->allocate(device, BENCH_BYTES, &error), .size = BENCH_BYTES};
    assert_ok(bench->run.arena.memory && (bench->job = job_new(false, &error)), error);
}

static inline void bench_close(Bench *bench) {
    qgroups_free(bench->run.device, &bench->run.shared.qgroups);
    bench->run.device->release(bench->run.device, bench->run.arena.memory);
    job_free(bench->job);
    device_free(bench->run.device);
}

/* False when the CPU lacks the instructions. */
static inline bool bench_open_cpu(Bench *bench, const TestGenome *genome, int vectors) {
    Error error;
    if (!cpu_has_vectors((VectorSet)vectors))
        return false;
    *bench = (Bench){.genome = genome, .name = vector_set_name((VectorSet)vectors)};
    Device *device = cpu_device_new((VectorSet)vectors, 1, false, &error);
    assert_ok(device, error);
    bench_open(bench, device, index_reference(genome->index), index_fm(genome->index));
    return true;
}

/* Once for each vector set. */
static inline void check_on_cpu(void **state, void (*check)(Bench *bench)) {
    for (int vectors = VECTORS_PORTABLE; vectors <= VECTORS_AVX512; vectors++) {
        Bench bench;
        if (!bench_open_cpu(&bench, *state, vectors)) {
            print_message("skipped vector set %d: this CPU lacks it\n", vectors);
            continue;
        }
        check(&bench);
        bench_close(&bench);
    }
}

static inline void check_on_gpu(void **state, void (*check)(Bench *bench)) {
    Error error;
    CardInfo card;
    if (!card_open(0, &card, &error)) {
        print_message("skipped: %s\n", error.message);
        skip();
    }
    Bench bench = {.genome = *state, .name = "GPU"};
    Device *device = gpu_device_new(0, false, &error);
    assert_ok(device && gpu_index_upload(&bench.uploaded, bench.genome->index, 0, 1, 2, &error), error);
    bench_open(&bench, device, &bench.uploaded.reference, &bench.uploaded.fm);
    check(&bench);
    bench_close(&bench);
    gpu_index_free(&bench.uploaded);
}

/* Makes the tests cpu_CHECK and gpu_CHECK. */
#define ON_EACH_DEVICE(check)                                                                                          \
    static void cpu_##check(void **state) {                                                                            \
        check_on_cpu(state, check);                                                                                    \
    }                                                                                                                  \
    static void gpu_##check(void **state) {                                                                            \
        check_on_gpu(state, check);                                                                                    \
    }
