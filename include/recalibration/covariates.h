/* What a base's chance of being wrong is taken to depend on, besides its read group: its quality, its cycle, and its
 * context, which is the base itself and the one sequenced before it. */
#pragma once
#include "batch/record_bases.h"
#include "recalibration/recalibration.h"
#include "support/limits.h"

enum {
    QUALITIES = MAX_BASE_QUALITY + 1,
    MATES = 2,
    CONTEXTS = 16,         /* four times the earlier base, plus this one */
    NO_CONTEXT = CONTEXTS, /* where either isn't A, C, G or T, or is missing */
    LOW_TAIL_QUALITY = 2,  /* bases of at most this at a read's ends make no context */
};

/* Of a record's bases from `begin` to `end`, as if it had no others. Places count from SEQ's start. */
typedef struct {
    const uint8_t *codes, *qualities;
    int begin, end;
    int first, last; /* the bases between the low tails */
    int mate;        /* 1 for read 2 */
    bool is_reverse;
} Covariates;

HOST_DEVICE bool has_qualities(const char *record) {
    return record_core(record).length > 0 && *record_qualities(record) != MISSING_QUALITY;
}

HOST_DEVICE bool is_recalibrated(int quality) {
    return quality >= MIN_RECALIBRATED_QUALITY && quality <= MAX_BASE_QUALITY;
}

HOST_DEVICE Covariates covariates_of(const char *record, int begin, int end) {
    int flags = record_core(record).flags;
    Covariates found = {record_codes(record),
                        record_qualities(record),
                        begin,
                        end,
                        begin,
                        end - 1,
                        (flags & BAM_FPAIRED) && (flags & BAM_FREAD2),
                        (flags & BAM_FREVERSE) != 0};
    while (found.first <= found.last && found.qualities[found.first] <= LOW_TAIL_QUALITY)
        found.first++;
    while (found.last >= found.first && found.qualities[found.last] <= LOW_TAIL_QUALITY)
        found.last--;
    return found;
}

/* Cycles count from 0. */
HOST_DEVICE int cycle_at(const Covariates *covariates, int at) {
    return covariates->is_reverse ? covariates->end - 1 - at : at - covariates->begin;
}

/* The step in SEQ from one cycle to the next. */
HOST_DEVICE int cycle_step(const Covariates *covariates) {
    return covariates->is_reverse ? -1 : 1;
}

HOST_DEVICE int context_of(const Covariates *covariates, int earlier, int own) {
    return (earlier | own) & BASE_N ? NO_CONTEXT : (earlier << 2 | own) ^ (covariates->is_reverse ? CONTEXTS - 1 : 0);
}

HOST_DEVICE int base_for_context(const Covariates *covariates, int at) {
    return at < covariates->first || at > covariates->last ? BASE_N : base_of_code(bam_seqi(covariates->codes, at));
}

HOST_DEVICE int context_at(const Covariates *covariates, int at) {
    return context_of(covariates, base_for_context(covariates, at - cycle_step(covariates)),
                      base_for_context(covariates, at));
}
