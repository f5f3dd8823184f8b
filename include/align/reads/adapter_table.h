/* A quick sign of adapter in a read, which spares nearly every pair the search for one. The table has a bit for each
 * word of eight bases that an adapter's reverse complement holds, and only a read's every eighth word is looked up. */
#pragma once
#include "align/reads/strand.h"

enum {
    NEIGHBOUR_SHIFT = 2, /* a word counts when the one this far off is an adapter's too: one pair in 50 by chance */
    SIGNED_ADAPTER_BASES = ADAPTER_PIECE + NEIGHBOUR_SHIFT, /* the fewest that the table shows at a read's end */
};

HOST_DEVICE uint32_t word_code(uint64_t low, uint64_t high) {
    return (uint32_t)(uint8_t)low << ADAPTER_PIECE | (uint8_t)high;
}

/* Stage, for each base of each adapter. */
HOST_DEVICE void list_adapter_word(const Context *context, TrimList *list, uint32_t item) {
    Adapter adapter = context->settings.trimming.adapters.items[item / MAX_ADAPTER_LENGTH];
    int end = (int)(item % MAX_ADAPTER_LENGTH) + 1;
    uint32_t code = word_code(~reverse_bits(adapter.low) >> (64 - end), ~reverse_bits(adapter.high) >> (64 - end));
    if (end >= ADAPTER_PIECE)
        set_bits(&list->adapter_table[code / 64], (uint64_t)1 << code % 64);
}

HOST_DEVICE bool is_adapter_word(const TrimList *list, uint64_t low, uint64_t high) {
    uint32_t code = word_code(low, high);
    return list->adapter_table[code / 64] >> code % 64 & 1;
}

HOST_DEVICE bool has_adapter_word_at(const TrimList *list, const BaseWord *words, int at) {
    BaseWord bases = bases_from(words, at);
    return is_adapter_word(list, bases.low, bases.high);
}

/* The words are counted from the read's 3' end, where a short adapter is. */
HOST_DEVICE bool may_hold_adapter(const Context *context, const TrimList *list, uint32_t read) {
    const BaseWord *words = strand_words(context, read, true);
    int last = read_length(context, read) - SIGNED_ADAPTER_BASES;
    for (int offset = 0; offset <= last; offset += 64) {
        uint64_t low = words[offset / 64].low, high = words[offset / 64].high;
        for (int at = offset, end = min_int(last, offset + 63); at <= end;
             at += ADAPTER_PIECE, low >>= ADAPTER_PIECE, high >>= ADAPTER_PIECE)
            if (is_adapter_word(list, low, high) &&
                (has_adapter_word_at(list, words, at + NEIGHBOUR_SHIFT) ||
                 (at > 0 && has_adapter_word_at(list, words, at - NEIGHBOUR_SHIFT))))
                return true;
    }
    return false;
}
