/* How records enter a sort: each template's ends go to the marker, and each record to its bin. The stages for both run
 * where the records are, on a card or on the host. */
#pragma once
#include "marker.h"
#include "record_bins.h"

/* One thread's. Zeroed but for the first five, it is ready. Borrows those. */
typedef struct {
    RecordBins *bins;
    Marker *marker; /* or NULL */
    const UmiOptions *umis;
    EndRules rules;
    int thread;

    Buffer tagged; /* some records, when the sort adds tags */
} Intake;

void intake_free(Intake *intake);

/* As sort_add and sort_add_piece. */
MUST_CHECK bool intake_add(Intake *intake, const char *records, size_t size, uint64_t *next_read, Error *error);
MUST_CHECK bool intake_add_piece(Intake *intake, const CardPiece *piece, uint64_t *next_read, Error *error);
