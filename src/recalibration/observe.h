/* Compares a record with the reference, and counts its bases by GATK's rules. */
#pragma once
#include "error_counts.h"

enum { AT_FIRST_CYCLE, AT_MIDDLE_CYCLE, DEAMINATION_PLACES };

/* One thread's. */
typedef struct {
    const Reference *reference;
    const uint64_t *known;
    /* Of read 1's bases where the reference has C, how many are T. */
    ErrorRate deamination[DEAMINATION_PLACES];
    Covariates covariates;
} Observer;

/* Whether it is placed with some confidence, and is no duplicate. */
bool record_is_observed(const char *record);

/* Asks for the reference and the known sites where any record lies. */
void observe_prefetch(const Observer *observer, const char *record);

/* The record is observed, and `counts` has a cycle for each of its bases. */
void observe_record(Observer *observer, const char *record, ErrorCounts *counts);
