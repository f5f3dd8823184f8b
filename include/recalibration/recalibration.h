/* Base quality score recalibration, with the model and the table of GATK's BaseRecalibrator and ApplyBQSR. One pass
 * over the sorted records counts errors, and a later one may rewrite the qualities. */
#pragma once
#include <stdio.h>

#include "batch/sorted_part.h"
#include "recalibration/known_sites.h"

enum {
    MIN_RECALIBRATED_QUALITY = 6, /* lower ones mark bases that the sequencer gave up on: they stay as they are */
    MAX_BASE_QUALITY = 93,        /* SAM's limit */
    MAX_QUALITY_BINS = 16,
};

#define BISULFITE_RECALIBRATION_REFUSAL                                                                                \
    "bisulfite reads can't be recalibrated, as each converted C would count as an error; leave out --known-sites"

/* Zeroed, recalibration is off. Borrows the paths. */
typedef struct {
    const char *const *known_sites; /* VCF or BCF files */
    int known_sites_count;
    bool apply, keep_original;
    int bins[MAX_QUALITY_BINS], bin_count; /* none leaves the new qualities as they are */
} RecalibrationOptions;

typedef struct Recalibration Recalibration;

/* `header` is SAM's text, and gives the read groups. Borrows the options, the sites and the index. The caller owns the
 * result. */
MUST_CHECK Recalibration *recalibration_start(const RecalibrationOptions *options, KnownSites *sites,
                                              const Index *index, const char *header, int threads, Error *error);

/* The room that the consumers want on a card's shelf. */
size_t recalibration_card_bytes(const RecalibrationOptions *options, const Reference *reference);

/* Waits for the known sites. The consumer changes no record, and serves one pass, in which no read is longer than
 * `longest_read`. */
MUST_CHECK bool recalibration_counter(Recalibration *recalibration, uint32_t longest_read, PartConsumer *consumer,
                                      Error *error);

/* These two follow the counter's pass. */
MUST_CHECK bool recalibration_applier(Recalibration *recalibration, PartConsumer *consumer, Error *error);
void print_recalibration_table(FILE *file, const Recalibration *recalibration);

/* Accepts NULL. */
void recalibration_free(Recalibration *recalibration);
