/* Making one rANS stream with many threads. Each state must take its steps one after another, so four threads do
 * nothing but that. The others look up the steps beforehand and place the shed bytes afterwards, a round at a time. */
#pragma once
#include "output/cram/rans_step.h"
#include "output/deflate/threads.h"

enum {
    ROUND_ROWS = 512, /* a row has a step of each state */
    STEPS_A_THREAD = ROUND_ROWS * RANS_STATES / DEFLATE_THREADS,
    ROWS_UNROLLED = 16,
    THREAD_GROUP = 16, /* for sums over the threads, in two levels */
};

/* The codes of the bytes that occur. The first row is for a state's first byte, and in order 0 for all. In order 1, a
 * row follows for each byte that may come before. */
typedef struct {
    uint8_t ranks[256];
    uint32_t order, width;
    RansCode codes[];
} RansTable;

typedef struct {
    const RansTable *table;
    const uint8_t *bytes;
    int size;
} RansInput;

/* What the threads share. */
typedef struct {
    RansStep steps[ROUND_ROWS * RANS_STATES];
    uint32_t shed[ROUND_ROWS * RANS_STATES]; /* the state's low 16 bits before the step, below how many it shed */
    uint16_t of_threads[DEFLATE_THREADS], of_groups[DEFLATE_THREADS / THREAD_GROUP]; /* bytes shed */
    uint32_t states[RANS_STATES];
} RansShared;

/* In order 0 the states take the bytes in turn. In order 1 each takes a quarter, and the last also what is left. */
HOST_DEVICE int rans_rows(RansInput input) {
    return input.table->order ? input.size - (RANS_STATES - 1) * (input.size / RANS_STATES)
                              : (input.size + RANS_STATES - 1) / RANS_STATES;
}

/* Past the end of a state's bytes, a step that leaves it as it is. It has no branch, so that a thread's loads for
 * several steps overlap. */
HOST_DEVICE RansStep step_at(RansInput input, int row, int state) {
    const RansTable *table = input.table;
    const RansStep idle = {UINT32_MAX, 0, 0, 0, 0};
    int quarter = input.size / RANS_STATES, at = table->order ? state * quarter + row : row * RANS_STATES + state;
    int end = table->order && state < RANS_STATES - 1 ? (state + 1) * quarter : input.size;
    const uint8_t *byte = input.bytes + min_int(at, input.size - 1);
    int has_context = table->order && row > 0;
    uint32_t context = (table->ranks[byte[-has_context]] + 1U) * (uint32_t)has_context;
    RansStep step = rans_step(table->codes[context * table->width + table->ranks[*byte]]);
    return at < end ? step : idle;
}

HOST_DEVICE void list_steps(RansInput input, int first_row, RansShared *shared, int thread) {
    UNROLLED
    for (int i = 0; i < STEPS_A_THREAD; i++) {
        int number = i * DEFLATE_THREADS + thread;
        shared->steps[number] = step_at(input, first_row + number / RANS_STATES, number % RANS_STATES);
    }
}

HOST_DEVICE void take_round(RansShared *shared, int state) {
    uint32_t x = shared->states[state];
    NOT_UNROLLED
    for (int end = ROUND_ROWS; end > 0; end -= ROWS_UNROLLED) {
        UNROLLED
        for (int i = 1; i <= ROWS_UNROLLED; i++) {
            int number = (end - i) * RANS_STATES + state;
            uint32_t low = x & UINT16_MAX;
            shared->shed[number] = (uint32_t)rans_advance(&x, shared->steps[number]) << 16 | low;
        }
    }
    shared->states[state] = x;
}

HOST_DEVICE int bytes_shed(uint32_t shed) {
    return (int)(shed >> 16) / 8;
}

HOST_DEVICE void count_shed(RansShared *shared, int thread) {
    int count = 0;
    for (int i = 0; i < STEPS_A_THREAD; i++)
        count += bytes_shed(shared->shed[thread * STEPS_A_THREAD + i]);
    shared->of_threads[thread] = (uint16_t)count;
}

HOST_DEVICE int shed_in_group(const RansShared *shared, ptrdiff_t group, int threads) {
    return sum_of_first(shared->of_threads + group * THREAD_GROUP, threads);
}

HOST_DEVICE void count_group(RansShared *shared, int group) {
    if (group < DEFLATE_THREADS / THREAD_GROUP)
        shared->of_groups[group] = (uint16_t)shed_in_group(shared, group, THREAD_GROUP);
}

HOST_DEVICE void write_shed(const RansShared *shared, uint8_t *out, int thread) {
    int group = thread / THREAD_GROUP;
    out += sum_of_first(shared->of_groups, group) + shed_in_group(shared, group, thread % THREAD_GROUP);
    for (int i = 0; i < STEPS_A_THREAD; i++) {
        uint32_t shed = shared->shed[thread * STEPS_A_THREAD + i];
        if (bytes_shed(shed) > 1)
            *out++ = (uint8_t)(shed >> 8);
        if (bytes_shed(shed) > 0)
            *out++ = (uint8_t)shed;
    }
}

HOST_DEVICE void write_states(const RansShared *shared, uint8_t *out, int thread) {
    if (thread < (int)sizeof shared->states)
        out[thread] = (uint8_t)(shared->states[thread / 4] >> thread % 4 * 8);
}

/* `out` has the input's size, and the stream ends at its end. Returns the stream's size, or 0 if it doesn't fit. */
HOST_DEVICE int rans_in_parallel(RansInput input, uint8_t *out, RansShared *shared) {
    const int opening = (int)sizeof shared->states;
    int start = input.size;
    ALL_THREADS(thread < RANS_STATES ? (void)(shared->states[thread] = RANS_LOWEST_STATE) : (void)0);
    for (int row = (rans_rows(input) - 1) / ROUND_ROWS * ROUND_ROWS; row >= 0; row -= ROUND_ROWS) {
        ALL_THREADS(list_steps(input, row, shared, thread));
        ALL_THREADS(thread < RANS_STATES ? take_round(shared, thread) : (void)0);
        ALL_THREADS(count_shed(shared, thread));
        ALL_THREADS(count_group(shared, thread));
        start -= sum_of_first(shared->of_groups, DEFLATE_THREADS / THREAD_GROUP);
        if (start < opening)
            return 0;
        ALL_THREADS(write_shed(shared, out + start, thread));
    }
    ALL_THREADS(write_states(shared, out + start - opening, thread));
    return input.size - start + opening;
}
