/* The index, and whatever aligns against it: the CPU back end, cards, or both. */
#pragma once
#include "input/device_inflater.h"
#include "pipeline/pipeline.h"

/* Zeroed, it can be closed. */
typedef struct {
    Index *index;
    Cpu *cpu; /* NULL when the cards do everything; with cards, it only seeds */
    Devices devices;
    Gpu *gpus[MAX_CARDS];
    int gpu_count;
    int first_card;
    bool first_card_deflates;               /* with CardDeflaters */
    size_t formatting_bytes, sorting_bytes; /* what it has left for CardFormatters, and for a SortCard */
    SortCardOptions sorting;
    DeviceInflaters inflaters; /* on the last card, since the first deflates */
} Aligners;

/* Opens the devices and the index. Call aligners_close even after a failure. */
MUST_CHECK bool aligners_open(Aligners *aligners, const RunOptions *options, const char *index_path, Error *error);

/* Then readies them to align about so many reads, or any number for 0. The first card keeps room to format, to sort,
 * and to deflate for so many outputs, if it can. */
MUST_CHECK bool aligners_start(Aligners *aligners, const RunOptions *options, uint64_t expected_reads, int runs_at_once,
                               Error *error);

/* Waits for the jobs in flight. */
void aligners_close(Aligners *aligners);
