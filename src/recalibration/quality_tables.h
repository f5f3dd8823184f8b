/* One platform unit's new qualities, as tables of small numbers. */
#pragma once
#include "error_counts.h"

enum { CYCLE_MARGIN = 32 }; /* before the first cycle and after the last, for a vector to reach into */

/* A base's new quality is the sum of its two entries. */
typedef struct {
    int8_t by_context[CONTEXT_CODES]; /* the same for both mates */
    int8_t by_cycle[MAX_READ_LENGTH + 2 * CYCLE_MARGIN];
} QualityRow;

typedef struct {
    QualityRow rows[MATES][QUALITIES];
} QualityModel;

/* `entry` is the cycle plus the margin. */
static inline uint8_t sum_of_entries(const QualityRow *row, ptrdiff_t entry, size_t context) {
    return (uint8_t)(row->by_cycle[entry] + row->by_context[context]);
}
