/* The index, and whatever aligns against it: the CPU back end, cards, or both. */
#pragma once
#include "pipeline/pipeline.h"

/* Zeroed, it can be closed. */
typedef struct {
    Index *index;
    Cpu *cpu; /* NULL when the cards do everything; with cards, it only seeds */
    Gpu *gpus[MAX_CARDS];
    int gpu_count;
    int first_card;
    bool first_card_deflates;
} Aligners;

/* Call aligners_close even after a failure. */
MUST_CHECK bool aligners_open(Aligners *aligners, const RunOptions *options, const char *index_path, Error *error);

/* Waits for the jobs in flight. */
void aligners_close(Aligners *aligners);
