/* The limits of control groups, from made-up trees as Docker, Kubernetes and Slurm lay them out. */
#include <sys/stat.h>

#include "../index/index_fixture.h"
#include "support/resources.h"

/* Makes the folders on the way. */
static void put(const char *path, const char *text) {
    char folder[256];
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        (void)snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        (void)mkdir(folder, 0700);
    }
    FILE *file = open_file(path, "w");
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static void expect_limits(const char *membership, const char *mount, uint64_t cores, uint64_t bytes) {
    put("membership", membership);
    CgroupLimits limits = read_cgroup_limits("membership", mount);
    assert_int_equal(limits.cores, cores);
    assert_int_equal(limits.bytes, bytes);
}

static void a_container_has_its_limits_at_the_root(void **state) {
    (void)state;
    put("docker/cpu.max", "250000 100000\n");
    put("docker/memory.max", "4294967296\n");
    expect_limits("0::/\n", "docker", 3, UINT64_C(4) << 30);
    expect_limits("0::/a/path/outside\n", "docker", 3, UINT64_C(4) << 30);
}

static void the_tightest_parent_counts(void **state) {
    (void)state;
    put("slurm/job/cpu.max", "800000 100000\n");
    put("slurm/job/memory.max", "1000000\n");
    put("slurm/job/step/cpu.max", "5000 100000\n");
    put("slurm/job/step/memory.max", "2000000\n");
    put("slurm/job/step/task/cpu.max", "max 100000\n");
    put("slurm/job/step/task/memory.max", "max\n");
    put("slurm/other/memory.max", "1\n");
    expect_limits("0::/job/step/task\n", "slurm", 1, 1000000);
    expect_limits("0::/job\n", "slurm", 8, 1000000);
    expect_limits("0::/\n", "slurm", UINT64_MAX, UINT64_MAX);
}

static void version_1_has_a_tree_for_each_controller(void **state) {
    (void)state;
    put("old/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    put("old/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    put("old/cpu,cpuacct/job/cpu.cfs_quota_us", "400000\n");
    put("old/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
    put("old/memory/memory.limit_in_bytes", "9223372036854771712\n");
    put("old/memory/job/memory.limit_in_bytes", "123456789\n");
    expect_limits("5:memory:/job\n3:cpu,cpuacct:/job\n1:name=systemd:/x\n0::/x\n", "old", 4, 123456789);
}

static void nothing_readable_is_no_limit(void **state) {
    (void)state;
    expect_limits("\nnonsense\n0::/\n", "absent", UINT64_MAX, UINT64_MAX);
    assert_int_equal(read_cgroup_limits("absent", "absent").cores, UINT64_MAX);
    assert_true(usable_cores() >= 1 && usable_memory() > 0);
}

static void memory_is_scarce_under_an_eighth(void **state) {
    (void)state;
    put("meminfo", "MemTotal:  8000 kB\nMemFree:  10 kB\nMemAvailable:  1000 kB\n");
    assert_false(memory_is_scarce("meminfo"));
    put("meminfo", "MemTotal:  8000 kB\nMemFree:  10 kB\nMemAvailable:  999 kB\n");
    assert_true(memory_is_scarce("meminfo"));
    put("meminfo", "MemTotal:  8000 kB\nMemFree:  10 kB\n");
    assert_false(memory_is_scarce("meminfo") || memory_is_scarce("absent"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_container_has_its_limits_at_the_root),
        cmocka_unit_test(the_tightest_parent_counts),
        cmocka_unit_test(version_1_has_a_tree_for_each_controller),
        cmocka_unit_test(memory_is_scarce_under_an_eighth),
        cmocka_unit_test(nothing_readable_is_no_limit),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, remove_scratch_folder);
}
