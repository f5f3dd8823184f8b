/* What a BAM record's tags say of how it was aligned, by us or by another program. */
#pragma once
#include "batch/placement.h"

/* The conversion that the forward strand shows, from bwa-meth's and BISCUIT's YD, Bismark's XG or BSMAP's ZS. */
Conversion record_conversion(const char *record);

/* From our ZT. Every kind of adapter comes back as TAIL_ADAPTER. */
TailKind record_tail(const char *record);
