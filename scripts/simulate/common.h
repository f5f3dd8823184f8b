/* What the simulators and the grader share. */
#pragma once
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

static inline int64_t smaller(int64_t left, int64_t right) {
    return left < right ? left : right;
}

static inline double share(double scale, int64_t part, int64_t whole) {
    return whole ? scale * (double)part / (double)whole : 0;
}

static inline char complement(char base) {
    static const char FROM_N[256] = {['A'] = 'T' - 'N', ['C'] = 'G' - 'N', ['G'] = 'C' - 'N', ['T'] = 'A' - 'N'};
    return (char)('N' + FROM_N[(uint8_t)base]);
}

static inline void reverse_complement(char *bases, int64_t length) {
    for (int64_t left = 0, right = length - 1; left <= right; left++, right--) {
        char base = bases[left];
        bases[left] = complement(bases[right]);
        bases[right] = complement(base);
    }
}

/* Takes "4e6" too. False unless all of `text` is a number within the bounds. */
static inline bool parse_number(const char *text, double least, double most, double *number) {
    char *end = NULL;
    *number = strtod(text, &end);
    return end != text && *end == '\0' && *number >= least && *number <= most;
}

static inline bool parse_seed(const char *text, uint64_t *seed) {
    char *end = NULL;
    *seed = strtoull(text, &end, 10);
    return end != text && *end == '\0';
}

static inline int usable_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}
