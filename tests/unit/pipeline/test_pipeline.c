/* The pipeline's GPU path, over stand-in cards that align on the CPU and finish their jobs in any order. Defining the
 * cards' entry points here keeps the real ones out of the program. */
#include <stdatomic.h>

#include "../index/index_fixture.h"
#include "device/device.h"
#include "pipeline/samples.h"

enum { GENOME_LENGTH = 20000, PAIRS = 500, READ_LENGTH = 60, CARDS = 2, STREAMS = 3, BATCH_PAIRS = 8 };

static atomic_int jobs_finished, failing_job, open_gpus, unusable_cards, last_card;

struct Gpu {
    Index *index;
    Cpu *cpu;
    CpuWorker *worker;
    bool seeds;
    Job *jobs[STREAMS];
    int job_count;
    uint64_t seed;
};

bool card_count(int *count, Error *error) {
    (void)error;
    *count = CARDS;
    return true;
}

bool card_open(int card, CardInfo *info, Error *error) {
    *info = (CardInfo){.name = "stand-in"};
    return (card >= unusable_cards && card < CARDS) || FAIL(error, "there is no GPU %d", card);
}

void pin_memory(void *memory, size_t bytes) {
    assert_true(memory && bytes);
}

bool card_is_present(void) {
    return true;
}

void unpin_memory(void *memory) {
    (void)memory;
}

Device *gpu_device_new(int card, bool is_timed, Error *error) {
    (void)card;
    return cpu_device_new(VECTORS_AUTO, 1, is_timed, error);
}

Device *gpu_worker_device_new(int card, bool is_timed, Error *error) {
    return gpu_device_new(card, is_timed, error);
}

Gpu *gpu_open(const Index *index, const Settings *settings, const EngineOptions *options, const GpuOptions *gpu_options,
              Error *error) {
    (void)index;
    Gpu *gpu = allocate_zeroed(1, sizeof *gpu, error);
    if (!gpu)
        return NULL;
    gpu->seed = (uint64_t)open_gpus++;
    last_card = gpu_options->card;
    gpu->seeds = gpu_options->seeding != SEEDING_CPU;
    *gpu_options->spare_bytes = 0;
    *gpu_options->extras = 0;
    if ((gpu->index = index_open("ref.fa.alx", 1, error)) && index_load_fm(gpu->index, 1, error) &&
        (gpu->cpu = cpu_open(gpu->index, settings, options, 1, error)) &&
        (gpu->worker = cpu_worker_new(gpu->cpu, error)))
        return gpu;
    gpu_close(gpu);
    return NULL;
}

/* For a formatter, which needs a real card. */
Reference gpu_reference(const Gpu *gpu) {
    (void)gpu;
    return (Reference){0};
}

bool gpu_seeds(const Gpu *gpu) {
    return gpu->seeds;
}

int gpu_streams(const Gpu *gpu) {
    (void)gpu;
    return STREAMS;
}

size_t gpu_batch_bases(const Gpu *gpu) {
    (void)gpu;
    return (size_t)BATCH_PAIRS * 2 * READ_LENGTH;
}

bool gpu_submit(Gpu *gpu, Job *job, Error *error) {
    if (gpu->job_count == STREAMS)
        return FAIL(error, "more jobs than streams");
    gpu->jobs[gpu->job_count++] = job;
    return true;
}

bool gpu_poll(Gpu *gpu, Job **finished, Error *error) {
    *finished = NULL;
    int stream = (int)random_below(&gpu->seed, (size_t)4 * STREAMS);
    if (stream >= gpu->job_count)
        return true;
    if (++jobs_finished == failing_job)
        return FAIL(error, "the card failed");
    *finished = gpu->jobs[stream];
    gpu->jobs[stream] = gpu->jobs[--gpu->job_count];
    return cpu_align(gpu->worker, *finished, error);
}

void gpu_report(const Gpu *gpu) {
    (void)gpu;
}

void gpu_close(Gpu *gpu) {
    if (!gpu)
        return;
    cpu_worker_free(gpu->worker);
    cpu_close(gpu->cpu);
    index_free(gpu->index);
    free(gpu);
    open_gpus--;
}

/* Writes ref.fa, its index, and reads.fa, whose mates are interleaved and on one strand, among single reads. */
static void write_inputs(void) {
    write_repetitive_genome(1, GENOME_LENGTH, 500);
    index_free(build_and_load());
    Buffer fasta = read_file("ref.fa"), reads = {0};
    uint64_t seed = 2;
    for (int pair = 0; pair < PAIRS; pair++) {
        const char *first = fasta.data + strlen(">c\n") + random_below(&seed, GENOME_LENGTH - 400);
        char text[4 * READ_LENGTH];
        int size = snprintf(text, sizeof text, ">%d\n%.*s\n>%d\n%.*s\n", pair, READ_LENGTH, first, pair, READ_LENGTH,
                            first + 200 + random_below(&seed, 100));
        if (pair % 5 == 0)
            text[1] = 's';
        Error error;
        assert_ok(buffer_append(&reads, text, (size_t)size, &error), error);
    }
    write_file("reads.fa", reads.data, reads.size);
    buffer_free(&fasta);
    buffer_free(&reads);
}

static const InputOptions READS = {.reader = {.paths = {"reads.fa"}, .mixed = true}};

static RunOptions options_for(const char *path, DeviceOptions devices, int seeding) {
    jobs_finished = 0;
    return (RunOptions){
        .threads = 3,
        .devices = devices,
        .seeding = seeding,
        .inputs = &READS,
        .input_count = 1,
        .index_name = "ref.fa",
        .settings = settings_default(),
        .output = {.path = path, .command_line = "test", .threads = 3},
        .post.sort.memory = 1 << 30,
    };
}

static bool align(const char *path, DeviceOptions devices, int seeding, Error *error) {
    RunOptions options = options_for(path, devices, seeding);
    return pipeline_run(&options, error);
}

static void any_cards_give_the_file_that_the_cpu_gives(void **state) {
    (void)state;
    write_inputs();
    Error error;
    failing_job = 0;
    assert_ok(align("cpu.sam", (DeviceOptions){.kind = DEVICE_CPU}, SEEDING_AUTO, &error), error);
    assert_int_equal(jobs_finished, 0);
    const DeviceOptions choices[] = {{.kind = DEVICE_AUTO},
                                     {.kind = DEVICE_GPU, .all_cards = true},
                                     {.kind = DEVICE_GPU, .cards = {1, 1, 0}, .card_count = 3}};
    for (size_t i = 0; i < 2 * sizeof choices / sizeof *choices; i++) {
        assert_ok(align("cards.sam", choices[i / 2], i % 2 ? SEEDING_CPU : SEEDING_AUTO, &error), error);
        assert_true(same_files("cpu.sam", "cards.sam"));
        assert_true(jobs_finished >= 2 * PAIRS / BATCH_PAIRS);
        assert_int_equal(open_gpus, 0);
    }
}

static void a_failing_card_ends_the_run_and_leaves_no_file(void **state) {
    (void)state;
    write_inputs();
    Error error;
    /* The first half of the jobs infer the insert model. */
    for (failing_job = 1; failing_job < 2 * PAIRS / BATCH_PAIRS; failing_job += 20) {
        assert_false(align("out.sam", (DeviceOptions){.kind = DEVICE_GPU, .all_cards = true}, SEEDING_AUTO, &error));
        assert_string_equal(error.message, "the card failed");
        assert_int_equal(access("out.sam", F_OK), -1);
        assert_int_equal(open_gpus, 0);
    }
    DeviceOptions missing = {.kind = DEVICE_GPU, .cards = {0, CARDS}, .card_count = 2};
    assert_false(align("out.sam", missing, SEEDING_AUTO, &error));
    assert_mentions(&error, "no GPU 2");
}

static void the_first_usable_card_is_taken_and_else_the_cpu(void **state) {
    (void)state;
    write_inputs();
    Error error;
    failing_job = 0;
    for (unusable_cards = 0; unusable_cards <= CARDS; unusable_cards++) {
        last_card = CARDS;
        assert_ok(align("out.sam", (DeviceOptions){.kind = DEVICE_AUTO}, SEEDING_AUTO, &error), error);
        assert_int_equal(last_card, unusable_cards);
    }
    unusable_cards = 0;
}

static void samples_share_the_cards_until_one_fails(void **state) {
    (void)state;
    static const char *const PATHS[] = {"a.sam", "b.sam", "c.sam", "d.sam", "e.sam", "f.sam"};
    enum { SAMPLES = sizeof PATHS / sizeof *PATHS };
    write_inputs();
    Error error;
    assert_ok(align("cpu.sam", (DeviceOptions){.kind = DEVICE_CPU}, SEEDING_AUTO, &error), error);
    for (failing_job = 0; failing_job < 2 * PAIRS / BATCH_PAIRS * SAMPLES; failing_job += 330) {
        RunOptions runs[SAMPLES];
        for (int i = 0; i < SAMPLES; i++) {
            runs[i] = options_for(PATHS[i], (DeviceOptions){.kind = DEVICE_GPU, .all_cards = true}, SEEDING_AUTO);
            runs[i].sample = PATHS[i];
        }
        assert_int_equal(samples_run(&(SamplesOptions){runs, SAMPLES, NULL}, &error), failing_job == 0);
        assert_true(failing_job == 0 || strcmp(error.message, "the card failed") == 0);
        int whole = 0;
        for (int i = 0; i < SAMPLES; i++) {
            assert_true(access(PATHS[i], F_OK) != 0 || same_files("cpu.sam", PATHS[i]));
            whole += unlink(PATHS[i]) == 0;
        }
        assert_int_equal(whole == SAMPLES, failing_job == 0);
        assert_int_equal(open_gpus, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_in_folder(any_cards_give_the_file_that_the_cpu_gives),
        cmocka_unit_test_in_folder(a_failing_card_ends_the_run_and_leaves_no_file),
        cmocka_unit_test_in_folder(the_first_usable_card_is_taken_and_else_the_cpu),
        cmocka_unit_test_in_folder(samples_share_the_cards_until_one_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
