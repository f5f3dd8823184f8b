/* Inferring a library's orientation and insert sizes from pairs whose mates were each placed with confidence. */
#pragma once
#include "batch/placement.h"

enum {
    INSERT_SAMPLE_PAIRS = 16384,      /* the model rests on no more than so many pairs */
    QUICK_INSERT_SAMPLE_PAIRS = 2048, /* so many of them usually do */
    LEAST_INSERT_SAMPLE_PAIRS = 20,   /* fewer say too little of the tails */
};

typedef struct {
    InsertModel model;
    uint32_t pairs;      /* that the model rests on; 0 when there were too few, and it is the default one */
    bool wants_more;     /* a greater sample may change it: few pairs were placed, or an amplicon may be missing */
    bool may_be_panel;   /* of amplicons */
    int missed_amplicon; /* the insert of the longest amplicon that isn't proper, or 0 */
} InsertInference;

/* `results` are of `pairs` pairs aligned without a model. `orientation` may be NULL, to infer that too.
 * `max_intron` is 0 for DNA. */
InsertInference infer_insert_model(const BatchResults *results, uint32_t pairs, int read_length, int max_intron,
                                   const Orientation *orientation);

typedef struct {
    uint32_t pairs;  /* whose mates were placed with confidence, and near each other */
    uint32_t proper; /* of those, within the model's bounds */
    uint32_t usual;  /* of those, also near its mean */
} InsertFit;

InsertFit fit_of_insert_model(const InsertModel *model, const BatchResults *results, uint32_t pairs);

/* Whether an earlier model serves these pairs about as well as the one that was inferred from them. */
bool insert_model_holds(const InsertModel *model, const InsertInference *inference, const BatchResults *results,
                        uint32_t pairs);

/* The least insert that lets mates overlap fully. */
int overlapping_insert(Orientation orientation, int read_length);
