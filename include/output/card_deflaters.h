/* A card's deflaters, one for each thread of an output. They are slow to make, so one output after another may use
 * them. */
#pragma once
#include "output/card_codecs.h"
#include "output/gpu_deflater.h"
#include "output/output_options.h"

/* Zeroed, there are none. */
typedef struct {
    GpuDeflater **list;       /* an entry is NULL where that thread deflates on the CPU */
    CardCodecs **cram_codecs; /* likewise, and in its place, for CRAM */
    int count;                /* of those before the first NULL */
} CardDeflaters;

/* Takes the card's memory now, so that no other process can before the records are written. Threads for which the card
 * or the host has none draw a warning. Call card_deflaters_close even after a failure. */
MUST_CHECK bool card_deflaters_open(CardDeflaters *deflaters, int card, const OutputOptions *options, Error *error);
void card_deflaters_close(CardDeflaters *deflaters);
