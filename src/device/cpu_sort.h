/* Device.sort on the CPU. */
#pragma once
#include <stdint.h>

/* `scratch` has room for twice `count` keys. */
void sort_groups(const uint64_t *keys, uint64_t *sorted, uint32_t count, int group_bit, uint64_t *scratch);
