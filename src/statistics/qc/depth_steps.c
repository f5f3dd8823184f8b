#include "depth_steps.h"

#include <stdlib.h>

#include "support/limits.h"
#include "support/portable.h"

_Static_assert(2 * MAX_GENOME_LENGTH < INT64_C(1) << (64 - CHANGE_BITS), "a step holds any position");

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS }; /* a part of a human genome takes two passes */

enum { DENSE_BASES_A_STEP = 6 }; /* as from 13x on, with reads of 150 bases */

static void sort_by_digit(const DepthStep *steps, size_t count, int64_t lowest, int shift, DepthStep *sorted) {
    size_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[((step_position(steps[i]) - lowest) >> shift & (DIGITS - 1)) + 1]++;
    for (size_t digit = 0; digit < DIGITS; digit++)
        starts[digit + 1] += starts[digit];
    for (size_t i = 0; i < count; i++)
        sorted[starts[(step_position(steps[i]) - lowest) >> shift & (DIGITS - 1)]++] = steps[i];
}

/* Returns how many are left. A position keeps several steps when one can't hold its change. */
static size_t join_steps(DepthStep *steps, size_t count) {
    size_t last = 0;
    DepthStep joined = steps[0];
    for (size_t i = 1; i < count; i++) {
        int64_t change = step_change(steps[i]);
        bool joins =
            (step_position(steps[i]) == step_position(joined)) & (llabs(step_change(joined) + change) < CHANGE_BIAS);
        last += !joins;
        steps[last] = joined = joins ? joined + (uint64_t)change : steps[i];
    }
    return last + 1;
}

/* Sorts and joins steps that lie so close together that each base from `from` on can have a sum of its own. */
static bool sum_by_base(Buffer *steps, int64_t from, size_t bases, Buffer *spare, Error *error) {
    if (!buffer_reserve(spare, bases * sizeof(int32_t), error))
        return false;
    int32_t *sums = memset(spare->data, 0, bases * sizeof *sums);
    DepthStep *list = steps_of(steps), *next = list;
    for (size_t i = 0, count = step_count(steps); i < count; i++)
        sums[step_position(list[i]) - from] += (int32_t)step_change(list[i]);
    for (size_t base = 0; base < bases; base++) { /* the last base has a step, so this never passes the list's end */
        *next = depth_step(from + (int64_t)base, sums[base]);
        next += sums[base] != 0;
    }
    steps->size = (size_t)(next - list) * sizeof *list;
    return true;
}

bool steps_sort(Buffer *steps, int64_t from, Buffer *spare, Error *error) {
    size_t count = step_count(steps);
    if (count == 0)
        return true;
    int64_t highest = from, all_changes = 0;
    for (DepthStep *step = steps_of(steps), *end = step + count; step < end; step++) {
        if (step_position(*step) < from)
            *step = depth_step(from, step_change(*step));
        highest = max_int64(highest, step_position(*step));
        all_changes += llabs(step_change(*step));
    }
    spare->size = 0;
    if ((size_t)(highest - from) < DENSE_BASES_A_STEP * count && all_changes < CHANGE_BIAS)
        return sum_by_base(steps, from, (size_t)(highest - from) + 1, spare, error);
    if (!buffer_reserve(spare, steps->size, error))
        return false;
    for (int shift = 0; (highest - from) >> shift; shift += DIGIT_BITS) {
        sort_by_digit(steps_of(steps), count, from, shift, steps_of(spare));
        Buffer sorted = *spare;
        *spare = *steps;
        *steps = sorted;
    }
    steps->size = join_steps(steps_of(steps), count) * sizeof(DepthStep);
    return true;
}

static bool append_change(Buffer *steps, int64_t position, int64_t change, Error *error) {
    while (change != 0) {
        DepthStep step = depth_step(position, max_int64(min_int64(change, CHANGE_BIAS - 1), 1 - CHANGE_BIAS));
        if (!buffer_append(steps, &step, sizeof step, error))
            return false;
        change -= step_change(step);
    }
    return true;
}

bool steps_copy_before(const Buffer *steps, int64_t position, Buffer *copy, Error *error) {
    int64_t depth = 0;
    size_t count = 0;
    for (; count < step_count(steps) && step_position(steps_of(steps)[count]) < position; count++)
        depth += step_change(steps_of(steps)[count]);
    return count == 0 || (buffer_append(copy, steps->data, count * sizeof(DepthStep), error) &&
                          append_change(copy, position, -depth, error));
}

bool steps_copy_from(const Buffer *steps, int64_t position, Buffer *copy, Error *error) {
    int64_t depth = 0;
    size_t first = step_count(steps);
    for (; first > 0 && step_position(steps_of(steps)[first - 1]) > position; first--)
        depth -= step_change(steps_of(steps)[first - 1]);
    return first == step_count(steps) ||
           (append_change(copy, position, depth, error) &&
            buffer_append(copy, steps_of(steps) + first, steps->size - first * sizeof(DepthStep), error));
}
