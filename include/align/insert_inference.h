/* Inferring a library's orientation and insert sizes from pairs whose mates were each placed with confidence. */
#pragma once
#include "batch/placement.h"

enum {
    INSERT_SAMPLE_PAIRS = 16384,     /* the model rests on no more than an input's first so many pairs */
    QUICK_INSERT_SAMPLE_PAIRS = 2048 /* so many of them usually do */
};

typedef struct {
    InsertModel model;
    uint32_t pairs;      /* that the model rests on; 0 when there were too few, and it is the default one */
    bool wants_more;     /* a greater sample may change it: few pairs were placed, or an amplicon may be missing */
    int missed_amplicon; /* the insert of the longest amplicon that isn't proper, or 0 */
} InsertInference;

/* `results` are of `pairs` pairs aligned without a model. `orientation` may be NULL, to infer that too. */
InsertInference infer_insert_model(const BatchResults *results, uint32_t pairs, int read_length,
                                   const Orientation *orientation);

/* The least insert that lets mates overlap fully. */
int overlapping_insert(Orientation orientation, int read_length);
