/* Inferring a library's orientation and insert sizes from pairs whose mates were each placed with confidence. */
#include "align/align.h"

#include <stdlib.h>

#include "align/tuning.h"

enum {
    TRUSTED_MAPQ = 20,
    MIN_PAIRS = 20,      /* fewer say too little of the tails */
    DEFAULT_MAX = 1000,  /* holds nearly all of any ordinary short-read library */
    FENCE_QUARTILES = 3, /* proper inserts reach this many interquartile ranges past the quartiles */
    MIN_SPREAD = 10,     /* so that an indel in an amplicon isn't improbable */
    AMPLICON_PAIRS = 3,  /* so many inserts of one size past the fence are a rare amplicon, */
    AMPLICON_REACH = 4,  /* up to this many times the median */
};

/* The pair's insert, or 0 when it says nothing. */
static int observe_pair(const BatchResults *results, uint32_t pair, Orientation *orientation) {
    const Placement *first = primary_of(results, 2 * pair), *second = primary_of(results, 2 * pair + 1);
    if (!first || !second || first->mapq < TRUSTED_MAPQ || second->mapq < TRUSTED_MAPQ ||
        first->contig != second->contig)
        return 0;
    PairShape shape = pair_shape(first, second, results->cigars);
    *orientation = shape.orientation;
    return shape.insert > MAX_INSERT ? 0 : (int)shape.insert;
}

static int compare_inserts(const void *a, const void *b) {
    return *(const uint16_t *)a - *(const uint16_t *)b;
}

static void fit_model(uint16_t *inserts, uint32_t count, InsertModel *model) {
    qsort(inserts, count, sizeof *inserts, compare_inserts);
    int lower = inserts[count / 4], median = inserts[count / 2], upper = inserts[count * 3 / 4];
    int fence = FENCE_QUARTILES * (upper - lower);
    model->mean = median;
    model->spread = max_int(MIN_SPREAD, (upper - lower) * 20 / 27); /* a normal curve's quartiles are 1.35 apart */
    /* Inward mates may overlap or read through, however long the usual insert is. */
    model->min = model->orientation == ORIENTATION_FR ? 1 : max_int(1, min_int(lower - fence, median / 2));
    model->max = max_int(upper + fence, median * 3 / 2);
    for (uint32_t i = count / 2; i + AMPLICON_PAIRS <= count && inserts[i] <= AMPLICON_REACH * median; i++)
        if (inserts[i] == inserts[i + AMPLICON_PAIRS - 1])
            model->max = max_int(model->max, inserts[i] + MAX_GAP);
    model->max = min_int(model->max, MAX_INSERT);
}

uint32_t insert_model_infer(const BatchResults *results, uint32_t pairs, const Orientation *orientation,
                            InsertModel *model) {
    uint16_t inserts[ORIENTATIONS][INSERT_SAMPLE_PAIRS];
    uint32_t counts[ORIENTATIONS] = {0};
    for (uint32_t pair = 0; pair < pairs && pair < INSERT_SAMPLE_PAIRS; pair++) {
        Orientation seen = ORIENTATION_FR;
        int insert = observe_pair(results, pair, &seen);
        if (insert > 0)
            inserts[seen][counts[seen]++] = (uint16_t)insert;
    }
    Orientation chosen = orientation ? *orientation : ORIENTATION_FR;
    for (int other = 0; !orientation && other < ORIENTATIONS; other++)
        if (counts[other] > counts[chosen] && counts[other] >= MIN_PAIRS)
            chosen = (Orientation)other;
    *model = insert_model_from_bounds(1, DEFAULT_MAX, chosen);
    if (counts[chosen] < MIN_PAIRS)
        return 0;
    fit_model(inserts[chosen], counts[chosen], model);
    return counts[chosen];
}

InsertModel insert_model_from_bounds(int min, int max, Orientation orientation) {
    return (InsertModel){.orientation = orientation, .min = min, .max = max, .mean = (min + max) / 2};
}
