/* An RNA fragment's length is its mates' distance without the introns: those in their CIGARs, and any between them. */
#pragma once
#include "align/alignments/alignment.h"

/* The longest known intron among those that start first from `first` on and end by `end`, or NULL. It starts before
 * `latest`. */
HOST_DEVICE const Junction *next_hidden_intron(const JunctionTable *table, int64_t first, int64_t latest, int64_t end) {
    const Junction *items = table->by_side[0].items, *found = NULL;
    for (uint32_t i = first_junction_from(table, 0, first);
         i < table->count && items[i].start < latest && (!found || items[i].start == found->start); i++)
        found = junction_end(&items[i], 1) <= end ? &items[i] : found;
    return found;
}

/* `insert` is the distance of the mates' 5' ends. */
HOST_DEVICE int spliced_insert_penalty(const Context *context, const Alignment *a, const Alignment *b, int insert) {
    const InsertModel *model = &context->model;
    const Alignment *left = a->start <= b->start ? a : b, *right = left == a ? b : a;
    int64_t first = left->start + left->span;
    insert -= intron_bases(context, left, 0, INT64_MAX) + intron_bases(context, right, first, INT64_MAX);
    int between = (int)(right->start - first);
    int least = score_likelihood(&context->settings,
                                 new_intron_cost(&context->settings, max_int(MIN_INTRON, between), MOTIF_GT_AG));
    for (int hidden = 0;; hidden = KNOWN_HIDDEN_INTRON) {
        if (insert <= model->max)
            least = min_int(least, hidden + insert_penalty(model, max_int(0, insert)));
        const Junction *next = insert > model->mean && between >= MIN_INTRON
                                   ? next_hidden_intron(&context->junctions, first, first + model->max, right->start)
                                   : NULL;
        if (!next)
            return least;
        insert -= next->length;
        first = junction_end(next, 1);
    }
}
