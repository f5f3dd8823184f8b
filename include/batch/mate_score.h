/* The sum of a read's good base qualities, by which duplicate markers choose the copy to keep. Its mate's is `ms`. */
#pragma once
#include <stdint.h>

enum { MIN_GOOD_QUALITY = 15 };

/* Each quality is `offset` above its value: 33 in text, and 0 in BAM. */
uint32_t sum_good_qualities(const uint8_t *qualities, uint32_t length, int offset);

/* Of a BAM record; 0 when it has no qualities. */
uint32_t record_quality_sum(const char *record);
