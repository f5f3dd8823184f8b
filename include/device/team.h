/* A few threads that share one item of a kernel, where a thread alone would keep its whole batch waiting.
 *
 * On a GPU they are part of a warp, and all must reach each call here. On the CPU a team is one thread. */
#pragma once
#include "support/portable.h"

enum { GPU_TEAM_SIZE = 4 }; /* more would idle while the first weighs the result */

#ifdef __CUDA_ARCH__
enum { TEAM_SIZE = GPU_TEAM_SIZE };
#else
enum { TEAM_SIZE = 1 };
#endif

HOST_DEVICE int team_member(void) {
#ifdef __CUDA_ARCH__
    return (int)threadIdx.x % TEAM_SIZE;
#else
    return 0;
#endif
}

/* The value of the member whose number differs from this one's in `bit`. */
HOST_DEVICE uint64_t team_swap(uint64_t value, int bit) {
#ifdef __CUDA_ARCH__
    return __shfl_xor_sync((unsigned)low_bits(TEAM_SIZE) << ((int)threadIdx.x % warpSize - team_member()), value, bit);
#else
    (void)bit;
    return value;
#endif
}

typedef struct {
    int before, total; /* over the earlier members, and over all */
} TeamSum;

HOST_DEVICE TeamSum team_sum(int value) {
    TeamSum sum = {0, value};
    for (int bit = 1; bit < TEAM_SIZE; bit *= 2) {
        int other = (int)team_swap((uint64_t)sum.total, bit);
        sum.before += team_member() & bit ? other : 0;
        sum.total += other;
    }
    return sum;
}
