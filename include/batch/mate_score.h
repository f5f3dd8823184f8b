/* The sum of a read's good base qualities, by which duplicate markers choose the copy to keep. Its mate's is `ms`. */
#pragma once
#include "batch/bam_record.h"

enum { MIN_GOOD_QUALITY = 15 };

/* The host's SIMD form of the loop below. Returns how many qualities it has added, which may be none. */
#ifdef __cplusplus
extern "C"
#endif
    uint32_t sum_qualities_in_vectors(const uint8_t *qualities, uint32_t length, int offset, uint32_t *score);

/* Each quality is `offset` above its value: 33 in text, and 0 in BAM. */
HOST_DEVICE uint32_t sum_good_qualities(const uint8_t *qualities, uint32_t length, int offset) {
    uint32_t score = 0;
    for (uint32_t at = ON_HOST_OR(sum_qualities_in_vectors(qualities, length, offset, &score), 0); at < length; at++)
        score += qualities[at] - offset >= MIN_GOOD_QUALITY ? (uint32_t)(qualities[at] - offset) : 0;
    return score;
}

/* Of a BAM record; 0 when it has no qualities. */
HOST_DEVICE uint32_t record_quality_sum(const char *record) {
    const uint8_t *qualities = record_qualities(record);
    uint32_t length = record_core(record).length;
    return length == 0 || qualities[0] == MISSING_QUALITY ? 0 : sum_good_qualities(qualities, length, 0);
}
