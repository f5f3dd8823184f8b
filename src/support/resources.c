#include "support/resources.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static uint64_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

/* The file's first or second word as a number. 0 when it is absent, or is the "max" or -1 of no limit. */
static uint64_t read_word(const char *folder, const char *name, int word) {
    char path[2 * PATH_MAX], line[64] = "", *rest = line;
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    long long number = 0;
    for (bool has_line = fgets(line, sizeof line, file); has_line && word >= 0; word--)
        number = strtoll(rest, &rest, 10);
    (void)fclose(file);
    return number > 0 ? (uint64_t)number : 0;
}

/* A folder has the files of one version or the other. */
static void apply_group(const char *folder, CgroupLimits *limits) {
    uint64_t quota = read_word(folder, "cpu.max", 0) + read_word(folder, "cpu.cfs_quota_us", 0);
    uint64_t period = read_word(folder, "cpu.max", 1) + read_word(folder, "cpu.cfs_period_us", 0);
    uint64_t bytes = read_word(folder, "memory.max", 0) + read_word(folder, "memory.limit_in_bytes", 0);
    if (quota && period)
        limits->cores = smaller(limits->cores, (quota + period - 1) / period);
    if (bytes)
        limits->bytes = smaller(limits->bytes, bytes);
}

CgroupLimits read_cgroup_limits(const char *membership, const char *mount) {
    CgroupLimits limits = {UINT64_MAX, UINT64_MAX};
    FILE *file = fopen(membership, "re");
    if (!file)
        return limits;
    /* Each line is NUMBER:CONTROLLERS:PATH. Version 1 mounts each hierarchy under its controllers' names, and version 2
     * names none. In a container, the path's upper folders may be all that is in view. */
    for (char line[PATH_MAX], folder[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *rest = line;
        (void)strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *path = strsep(&rest, "\n");
        if (!path || snprintf(folder, sizeof folder, "%s/%s%s/", mount, controllers, path) >= (int)sizeof folder)
            continue;
        for (char *slash = strrchr(folder, '/'); slash > folder + strlen(mount); slash = strrchr(folder, '/')) {
            *slash = '\0';
            apply_group(folder, &limits);
        }
    }
    (void)fclose(file);
    return limits;
}

static CgroupLimits own_limits(void) {
    return read_cgroup_limits("/proc/self/cgroup", "/sys/fs/cgroup");
}

int usable_cores(void) {
    cpu_set_t cores;
    int allowed = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
    return (int)smaller((uint64_t)allowed, own_limits().cores);
}

uint64_t usable_memory(void) {
    return smaller((uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE), own_limits().bytes);
}

bool memory_is_scarce(const char *meminfo) {
    FILE *file = fopen(meminfo, "re");
    if (!file)
        return false;
    uint64_t total = 0, available = UINT64_MAX;
    for (char line[256]; fgets(line, sizeof line, file);) {
        char *value = line;
        const char *key = strsep(&value, ":");
        if (value && strcmp(key, "MemTotal") == 0)
            total = strtoull(value, NULL, 10);
        if (value && strcmp(key, "MemAvailable") == 0)
            available = strtoull(value, NULL, 10);
    }
    (void)fclose(file);
    return available < total / 8;
}
