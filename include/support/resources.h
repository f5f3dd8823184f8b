/* The cores and memory that this process may use: the machine's, within the limits of its container or job. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

int usable_cores(void);
uint64_t usable_memory(void);

/* Whether under an eighth of the machine's memory is available just now. `meminfo` is a file like /proc/meminfo. */
bool memory_is_scarce(const char *meminfo);

/* UINT64_MAX where there is no limit. */
typedef struct {
    uint64_t cores, bytes;
} CgroupLimits;

/* The tightest limits of the process's control groups and their parents, of version 1 or 2. `membership` is a file like
 * /proc/self/cgroup, and `mount` a folder like /sys/fs/cgroup. */
CgroupLimits read_cgroup_limits(const char *membership, const char *mount);

#ifdef __cplusplus
}
#endif
