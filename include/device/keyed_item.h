/* What Device.sort_items puts in order. */
#pragma once
#include "support/portable.h"

enum { KEY_WORDS = 3 };

/* Compared word by word. */
typedef struct {
    uint64_t words[KEY_WORDS];
} Key;

/* All but the key is the caller's, to say which bytes the item stands for. */
typedef struct {
    Key key;
    const char *base;
    uint32_t offset, size;
} KeyedItem;

HOST_DEVICE bool key_is_less(const Key *first, const Key *second) {
    UNROLLED
    for (int i = 0; i < KEY_WORDS; i++)
        if (first->words[i] != second->words[i])
            return first->words[i] < second->words[i];
    return false;
}
