/* The GPU's index against the CPU's, byte for byte. Each test is skipped where there is no card. */
#include "device/card.h"
#include "index/file.h"
#include "index_fixture.h"

static bool has_card(void) {
    CardInfo info;
    Error error;
    if (card_open(0, &info, &error))
        return true;
    print_message("skipped: %s\n", error.message);
    return false;
}

static void compare_builds(uint64_t seed, size_t gpu_memory, uint64_t range_rows) {
    Error error;
    IndexBuildOptions cpu = cpu_build("cpu", 4), gpu = cpu_build("gpu", 3);
    gpu.card = 0;
    gpu.gpu_memory = gpu_memory;
    assert_ok(index_build(&cpu, &error) && index_build_in_ranges(&gpu, range_rows, &error), error);
    if (!same_files("cpu", "gpu"))
        fail_msg("seed %" PRIu64, seed);
}

static void gpu_builds_tiny_genomes(void **state) {
    (void)state;
    if (!has_card())
        skip();
    for (uint64_t seed = 0; seed < 6; seed++) {
        write_repetitive_genome(seed, 1 + seed * 500, 1500);
        compare_builds(seed, 0, seed % 2 ? 700 : UINT64_MAX);
    }
}

static void gpu_builds_repetitive_genomes(void **state) {
    (void)state;
    if (!has_card())
        skip();
    for (uint64_t seed = 0; seed < 8; seed++) {
        write_repetitive_genome(seed, 300000 + seed * 77, seed % 2 ? 2000 : 60000);
        compare_builds(seed, 0, seed < 4 ? UINT64_MAX : 50001);
    }
}

static void gpu_builds_under_a_memory_cap(void **state) {
    (void)state;
    if (!has_card())
        skip();
    write_repetitive_genome(1, 1200000, 3000);
    compare_builds(1, 16 << 20, UINT64_MAX);
    Error error;
    IndexBuildOptions options = {.fasta_path = "ref.fa", .threads = 2, .card = 0, .gpu_memory = 1 << 20};
    assert_false(index_build(&options, &error));
    assert_mentions(&error, "out of GPU memory");
    assert_int_not_equal(access("ref.fa.alx", F_OK), 0);
}

static void gpu_upload_checks_the_file(void **state) {
    (void)state;
    if (!has_card())
        skip();
    write_repetitive_genome(1, 2500000, 3000);
    Index *index = build_and_load();
    Error error;
    GpuIndex uploaded;
    for (int stride = 1; stride <= MAX_SAMPLE_STRIDE; stride *= 2) {
        assert_ok(gpu_index_upload(&uploaded, index, 0, stride, 3, &error), error);
        assert_int_equal(uploaded.fm.start_row, index_fm(index)->start_row);
        uint32_t last = (uint32_t)((uploaded.fm.rows - 1) / SAMPLE_STEP) / (uint32_t)stride, sample = 0;
        uploaded.device->copy(uploaded.device, &sample, uploaded.fm.samples + last, sizeof sample);
        assert_ok(uploaded.device->wait(uploaded.device, &error), error);
        assert_int_equal(sample, index_fm(index)->samples[last << uploaded.fm.sample_shift]);
        gpu_index_free(&uploaded);
    }

    Buffer bytes = read_file("ref.fa.alx");
    bytes.data[file_of_index(index)->sections[SECTION_SAMPLES].offset + CHUNK_BYTES] ^= 1;
    write_file("ref.fa.alx", bytes.data, bytes.size);
    assert_false(gpu_index_upload(&uploaded, index, 0, 1, 3, &error));
    assert_mentions(&error, "is corrupt");
    gpu_index_free(&uploaded);
    assert_ok(gpu_index_upload(&uploaded, index, 0, 0, 3, &error), error);
    assert_null(uploaded.fm.blocks);
    gpu_index_free(&uploaded);
    buffer_free(&bytes);
    index_free(index);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_in_folder(gpu_builds_tiny_genomes),
        cmocka_unit_test_in_folder(gpu_builds_repetitive_genomes),
        cmocka_unit_test_in_folder(gpu_builds_under_a_memory_cap),
        cmocka_unit_test_in_folder(gpu_upload_checks_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
