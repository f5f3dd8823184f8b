/* The geometry of a proper pair. A reverse mate's 5' end is the position after its last base, as in TLEN. */
#pragma once
#include "align/log_likelihood.h"

/* Where a mate's 5' end may lie, both bounds included, and on which strand. */
typedef struct {
    int64_t first, last;
    bool reverse;
} MateRange;

/* With no intron between the mates. */
HOST_DEVICE MateRange mate_range(const InsertModel *model, int64_t five_prime, bool reverse) {
    bool same_strand = model->orientation == ORIENTATION_FF, ahead = (model->orientation == ORIENTATION_FR) != reverse;
    MateRange range = {five_prime + (ahead && !same_strand ? model->min : -model->max),
                       five_prime + (ahead || same_strand ? model->max : -model->min), reverse == same_strand};
    return range;
}

/* How far apart proper mates' 5' ends may be. */
HOST_DEVICE int mate_reach(const InsertModel *model) {
    return max_int(model->max, -model->min) + model->max_intron;
}

/* For mates on one contig. */
HOST_DEVICE bool is_proper(const InsertModel *model, int64_t five_prime, bool reverse, int64_t mate_five_prime,
                           bool mate_reverse) {
    InsertModel spliced = *model;
    spliced.max += model->max_intron;
    MateRange range = mate_range(&spliced, five_prime, reverse);
    return mate_reverse == range.reverse && mate_five_prime >= range.first && mate_five_prime <= range.last &&
           distance(five_prime, mate_five_prime) >= model->min;
}

/* What an insert costs against the likeliest one: z^2 / 2 nats, which is 23/4 z^2 eighths of a bit. */
HOST_DEVICE int insert_penalty(const InsertModel *model, int insert) {
    if (model->spread == 0)
        return 0;
    int sixteenths = min_int(16 * 16, 16 * (int)distance(insert, model->mean) / model->spread);
    return min_int(MAX_INSERT_PENALTY, sixteenths * sixteenths * 23 / (4 * 16 * 16));
}
