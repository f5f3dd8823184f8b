/* The order in which the stages that take a whole read go through a batch. It changes no record.
 *
 * A GPU's threads run in groups that last as long as their slowest, so reads with as many places go together. Those
 * with the most come first, to end with the rest. */
#pragma once
#include "align/lists.h"

/* A key has its fragment's number below its class. */
enum { ORDER_CLASS_SHIFT = 32, ORDER_CLASS_BITS = 4 };

/* Stage, for each single read or pair: a class holds those whose shortlists are within twice as long. */
HOST_DEVICE void classify_fragment(const Context *context, const Shortlist *shortlist, FragmentOrder *order,
                                   uint32_t fragment) {
    uint32_t mates = reads_a_fragment(context), places = 0;
    for (uint32_t mate = 0; mate < mates; mate++)
        places += shortlist->reads[fragment * mates + mate].count;
    uint64_t lightest = (1 << ORDER_CLASS_BITS) - 1, weight = (uint64_t)highest_bit(places | 2);
    order->keys[fragment] = (weight < lightest ? lightest - weight : 0) << ORDER_CLASS_SHIFT | fragment;
}

HOST_DEVICE uint32_t ordered_fragment(const FragmentOrder *order, uint32_t item) {
    return (uint32_t)order->keys[item];
}

HOST_DEVICE uint32_t ordered_read(const Context *context, const FragmentOrder *order, uint32_t item) {
    return context->paired ? 2 * ordered_fragment(order, item / 2) + item % 2 : ordered_fragment(order, item);
}
