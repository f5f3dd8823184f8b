#include "align/insert_inference.h"

#include <math.h>
#include <stdlib.h>

#include "align/align.h"
#include "batch/look_ahead.h"

enum {
    TRUSTED_MAPQ = 20,
    AMPLE_PAIRS = 1000,  /* give the quartiles to a twentieth of the spread */
    DEFAULT_MAX = 1000,  /* holds nearly all of any ordinary short-read library */
    FENCE_QUARTILES = 3, /* proper inserts reach this many interquartile ranges past the quartiles */
    MIN_SPREAD = 10,     /* so that an indel in an amplicon isn't improbable */
};

/* An amplicon's pairs have the same two ends, whereas those across a deletion have ends all around it. */
enum {
    SAME_END = 5,             /* clipping and trimming move an end by so much */
    NEARBY_END = 50,          /* an amplicon has most of the pairs whose ends are both this near its own */
    AMPLICON_PAIRS = 3,       /* may be an amplicon, or PCR copies in a shotgun library; */
    SURE_AMPLICON_PAIRS = 10, /* so many are one */
    PANEL_DIVISOR = 4,        /* a panel has a quarter of its pairs in amplicons, or more */
    AMPLICON_PERCENT = 90,    /* a library of nothing else has more than this share in those of more than ten */
    AMPLICON_DELETION = 50,   /* room for a deletion that only some of an amplicon's copies have */
    LONGEST_AMPLICON = 2000,  /* flow cells hardly amplify more, and mate rescue costs by the window's width */
};

/* Long inserts at many loci are the library's own, as are those of two nucleosomes in cell-free DNA. */
enum {
    TAIL_REACH = 4,  /* times the median; beyond that are chimeras */
    TAIL_LOCI = 30,  /* at least, */
    TAIL_PERCENT = 1 /* and one for every hundred pairs: a hundred times as many as a human's deletions give */
};

/* A model holds until a sample shows another library. */
enum {
    USUAL_SPREADS = 3, /* from the mean */
    LOST_PERCENT = 5,  /* of the pairs that only the sample's own model makes proper, */
    LOST_PAIRS = 10,   /* and at least so many */
    SHAPE_PAIRS = 100, /* fewer say too little of the mean and the spread */
    MEDIAN_ERRORS = 6, /* times spread / sqrt(pairs): nearly five standard errors of the median */
    SPREAD_RATIO = 2,
};

/* Pairs with the same two 5' ends. */
typedef struct {
    int64_t left; /* the contig, and below it the position; contigs are far apart */
    int insert, copies;
} Ends;

typedef struct {
    Ends items[INSERT_SAMPLE_PAIRS];
    int count, pairs;
} Sample;

static bool has_intron(const Placement *placement, const uint32_t *cigars) {
    for (int i = 0; i < placement->cigar_length; i++)
        if (cigar_kind(cigars[placement->cigar + (uint32_t)i]) == CIGAR_SKIP)
            return true;
    return false;
}

/* False when the pair says nothing. Of RNA, only the pairs count that seem to lie in one exon. */
static bool observe_pair(const BatchResults *results, uint32_t pair, int max_intron, Orientation *orientation,
                         Ends *ends) {
    const Placement *first = primary_of(results, 2 * pair), *second = primary_of(results, 2 * pair + 1);
    if (!first || !second || first->mapq < TRUSTED_MAPQ || second->mapq < TRUSTED_MAPQ ||
        first->contig != second->contig)
        return false;
    PairShape shape = pair_shape(first, second, results->cigars);
    int left = min_int(placement_five_prime(first, results->cigars), placement_five_prime(second, results->cigars));
    *orientation = shape.orientation;
    *ends = (Ends){(int64_t)first->contig << 32 | left, (int)shape.insert, 1};
    if (max_intron > 0)
        return shape.insert <= DEFAULT_MAX && !has_intron(first, results->cigars) &&
               !has_intron(second, results->cigars);
    return shape.insert <= MAX_INSERT;
}

static Orientation commonest_orientation(const BatchResults *results, uint32_t pairs, int max_intron) {
    int counts[ORIENTATIONS] = {0};
    Orientation seen, chosen = ORIENTATION_FR;
    Ends ends;
    for (uint32_t pair = 0; pair < pairs; pair++)
        if (observe_pair(results, pair, max_intron, &seen, &ends))
            counts[seen]++;
    for (int other = 0; other < ORIENTATIONS; other++)
        if (counts[other] > counts[chosen] && counts[other] >= LEAST_INSERT_SAMPLE_PAIRS)
            chosen = (Orientation)other;
    return chosen;
}

/* Outward mates that overlap look inward. */
static bool has_orientation(const InsertModel *model, Orientation seen, int insert) {
    return seen == model->orientation || (seen == ORIENTATION_FR && insert <= -model->min);
}

static void take_sample(const BatchResults *results, uint32_t pairs, const InsertModel *model, Sample *sample) {
    Orientation seen;
    Ends ends;
    sample->count = 0;
    for (uint32_t pair = 0; pair < pairs; pair++)
        if (observe_pair(results, pair, model->max_intron, &seen, &ends) && has_orientation(model, seen, ends.insert))
            sample->items[sample->count++] = ends;
    sample->pairs = sample->count;
}

static int compare_inserts(const void *a, const void *b) {
    return ((const Ends *)a)->insert - ((const Ends *)b)->insert;
}

static int compare_places(const void *a, const void *b) {
    int64_t left = ((const Ends *)a)->left, other = ((const Ends *)b)->left;
    return left == other ? compare_inserts(a, b) : left < other ? -1 : 1;
}

static void fit_quartiles(Sample *sample, int read_length, InsertModel *model) {
    int count = sample->count;
    qsort(sample->items, (size_t)count, sizeof(Ends), compare_inserts);
    int upper = sample->items[count * 3 / 4].insert, range = upper - sample->items[count / 4].insert;
    int fence = FENCE_QUARTILES * max_int(range, MIN_SPREAD);
    model->mean = sample->items[count / 2].insert;
    model->spread = max_int(MIN_SPREAD, range * 20 / 27);        /* a normal curve's quartiles are 1.35 apart */
    model->max = upper + fence + (int)(2 * fence / sqrt(count)); /* the last is for the quartiles' own error */
    if (model->orientation == ORIENTATION_FR)                    /* no deletion hides between mates that overlap */
        model->max = max_int(model->max, 2 * read_length);
}

/* Puts the sample in the reference's order, with one item for equal ones. */
static void merge_copies(Sample *sample) {
    qsort(sample->items, (size_t)sample->count, sizeof(Ends), compare_places);
    int kept = 0;
    for (int i = 0; i < sample->count; i++)
        if (kept > 0 && compare_places(&sample->items[kept - 1], &sample->items[i]) == 0)
            sample->items[kept - 1].copies++;
        else
            sample->items[kept++] = sample->items[i];
    sample->count = kept;
}

/* The longest insert of the library's own tail, or 0 without one. A locus counts once. */
static int tail_end(const Sample *sample, const InsertModel *model) {
    uint16_t loci[MAX_INSERT + 1] = {0}; /* by their insert */
    int count = 0, insert = MAX_INSERT;
    int64_t covered = -1;
    for (const Ends *ends = sample->items; ends < sample->items + sample->count; ends++) {
        if (ends->insert <= model->max || ends->insert > TAIL_REACH * model->mean)
            continue;
        if (ends->left > covered)
            loci[ends->insert]++, count++;
        covered = max_int64(covered, ends->left + ends->insert);
    }
    if (count < TAIL_LOCI || 100 * count < TAIL_PERCENT * sample->pairs)
        return 0;
    for (int strays = count / 20; loci[insert] <= strays; insert--)
        strays -= loci[insert];
    return insert;
}

/* The pairs with an item's ends, or 0 when they don't stand out from their neighbours. */
static int amplicon_pairs(const Sample *sample, const Ends *own) {
    const Ends *other = own;
    while (other > sample->items && other[-1].left >= own->left - NEARBY_END)
        other--;
    int same = 0, nearby = 0;
    for (; other < sample->items + sample->count && other->left <= own->left + NEARBY_END; other++) {
        int64_t apart =
            max_int64(distance(other->left, own->left), distance(other->left + other->insert, own->left + own->insert));
        same += apart <= SAME_END ? other->copies : 0;
        nearby += apart <= NEARBY_END ? other->copies : 0;
    }
    return 2 * same >= nearby ? same : 0;
}

typedef struct {
    int pairs, longest, longest_in_reach;
} Amplicons;

static Amplicons find_amplicons(const Sample *sample, int least_pairs) {
    Amplicons found = {0};
    for (const Ends *ends = sample->items; ends < sample->items + sample->count; ends++) {
        if (amplicon_pairs(sample, ends) < least_pairs)
            continue;
        found.pairs += ends->copies;
        found.longest = max_int(found.longest, ends->insert);
        if (ends->insert <= LONGEST_AMPLICON)
            found.longest_in_reach = max_int(found.longest_in_reach, ends->insert);
    }
    return found;
}

/* Only a sure panel widens the model, which would hide a shotgun library's deletions. Returns whether it may be one. */
static bool fit_amplicons(const Sample *sample, InsertInference *inference) {
    Amplicons possible = find_amplicons(sample, AMPLICON_PAIRS), sure = find_amplicons(sample, SURE_AMPLICON_PAIRS);
    bool may_be_panel = PANEL_DIVISOR * possible.pairs >= sample->pairs;
    bool is_panel = PANEL_DIVISOR * sure.pairs >= sample->pairs;
    inference->model.is_amplicon =
        100 * find_amplicons(sample, SURE_AMPLICON_PAIRS + 1).pairs > AMPLICON_PERCENT * sample->pairs;
    if (is_panel)
        inference->model.max = max_int(inference->model.max, possible.longest_in_reach + AMPLICON_DELETION);
    int longest = may_be_panel && !is_panel ? possible.longest : sure.longest;
    inference->missed_amplicon = longest > inference->model.max ? longest : 0;
    return may_be_panel;
}

InsertInference infer_insert_model(const BatchResults *results, uint32_t pairs, int read_length, int max_intron,
                                   const Orientation *orientation) {
    pairs = (uint32_t)min_int64(pairs, INSERT_SAMPLE_PAIRS);
    Orientation chosen = orientation ? *orientation : commonest_orientation(results, pairs, max_intron);
    InsertInference inference = {
        .model = insert_model_from_bounds(overlapping_insert(chosen, read_length), DEFAULT_MAX, chosen),
        .wants_more = true};
    InsertModel *model = &inference.model;
    model->max_intron = max_intron;
    Sample sample;
    take_sample(results, pairs, model, &sample);
    if (sample.pairs < LEAST_INSERT_SAMPLE_PAIRS)
        return inference;
    fit_quartiles(&sample, read_length, model);
    merge_copies(&sample);
    model->max = min_int(MAX_INSERT, max_int(model->max, max_intron > 0 ? 0 : tail_end(&sample, model)));
    inference.may_be_panel = fit_amplicons(&sample, &inference);
    inference.wants_more = inference.may_be_panel || sample.pairs < AMPLE_PAIRS;
    inference.pairs = (uint32_t)sample.pairs;
    return inference;
}

InsertFit fit_of_insert_model(const InsertModel *model, const BatchResults *results, uint32_t pairs) {
    InsertFit fit = {0};
    Orientation seen;
    Ends ends;
    for (uint32_t pair = 0; pair < pairs; pair++) {
        look_ahead_in_results(results, 2 * pairs, 2 * pair);
        look_ahead_in_results(results, 2 * pairs, 2 * pair + 1);
        if (!observe_pair(results, pair, model->max_intron, &seen, &ends))
            continue;
        bool is_proper = has_orientation(model, seen, ends.insert) && ends.insert <= model->max;
        fit.pairs++;
        fit.proper += is_proper;
        fit.usual += is_proper && (!model->spread || abs(ends.insert - model->mean) <= USUAL_SPREADS * model->spread);
    }
    return fit;
}

/* A sorted panel shows a few amplicons at a time, so there only the pairs that the model loses count. */
bool insert_model_holds(const InsertModel *model, const InsertInference *inference, const BatchResults *results,
                        uint32_t pairs) {
    const InsertModel *own = &inference->model;
    if (inference->pairs == 0 || model->spread == 0) /* one of them is the default */
        return inference->pairs == 0;
    int64_t lost =
        (int64_t)fit_of_insert_model(own, results, pairs).proper - fit_of_insert_model(model, results, pairs).proper;
    if (model->is_amplicon != own->is_amplicon)
        return false;
    if (lost >= LOST_PAIRS && 100 * lost >= LOST_PERCENT * (int64_t)inference->pairs)
        return false;
    int narrow = min_int(model->spread, own->spread), wide = max_int(model->spread, own->spread);
    return inference->may_be_panel || inference->pairs < SHAPE_PAIRS ||
           (abs(model->mean - own->mean) <= wide / 2 + (int)(MEDIAN_ERRORS * wide / sqrt(inference->pairs)) &&
            wide <= SPREAD_RATIO * narrow);
}

int overlapping_insert(Orientation orientation, int read_length) {
    return orientation == ORIENTATION_FR ? 1 : orientation == ORIENTATION_FF ? 0 : -read_length - SAME_END;
}

InsertModel insert_model_from_bounds(int min, int max, Orientation orientation) {
    return (InsertModel){.orientation = orientation, .min = min, .max = max, .mean = (min + max) / 2};
}
