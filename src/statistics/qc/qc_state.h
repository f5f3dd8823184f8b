/* What a Qc holds, and how it joins the other reports. */
#pragma once
#include "../json.h"
#include "coverage.h"
#include "statistics/qc.h"

struct Qc {
    const QcOptions *options;
    const Index *index;
    bool has_coverage;
    Yield yield;
    const Targets *targets; /* there may be none in it */
    Coverage coverage;
};

/* Its keys in the JSON of --stats. */
void print_qc(Json *json, const Qc *qc);
