/* A quick alignment of some of a window's pairs, with no model, on the run's workers and cards. It goes ahead of the
 * run's own batches, and those go on meanwhile. */
#pragma once
#include "batch/kept_results.h"
#include "run.h"

typedef struct {
    Run *run;
    Window *window;   /* its `pairs` are shuffled, so that any first few stand for all, also in a sorted file */
    KeptResults kept; /* of the first `aligned` reads, joined as if they were one batch's */
    uint32_t aligned;
    Channel channel;
} Trial;

/* Call trial_free even after a failure. */
MUST_CHECK bool trial_start(Trial *trial, Run *run, Window *window, Error *error);

/* Aligns on until `pairs` are done, or all. A failure stops the flow. */
MUST_CHECK bool trial_extend(Trial *trial, uint32_t pairs, Error *error);
void trial_free(Trial *trial);
