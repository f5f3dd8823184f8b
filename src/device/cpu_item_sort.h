/* Device.sort_items on the CPU. */
#pragma once
#include "device/keyed_item.h"

/* `spare` is as large as `items`. */
void sort_keyed_items(KeyedItem *items, KeyedItem *spare, uint32_t count);
