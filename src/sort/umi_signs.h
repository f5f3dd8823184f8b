/* Notices UMIs in reads that are marked without them. */
#pragma once
#include <stdatomic.h>

#include "batch/duplicates.h"

enum { UMI_KINDS = 16 };

/* Zeroed, it has seen nothing. */
typedef struct {
    _Atomic uint64_t reads, tagged;
    _Atomic uint64_t
        named[UMI_KINDS]; /* by a hash of the UMI: a sample's barcode may stand there too, but doesn't vary */
} UmiSigns;

/* Takes a sample of the BAM records. Threads may call it at once. */
void umi_signs_note(UmiSigns *signs, const char *record);
UnusedUmis umi_signs_verdict(const UmiSigns *signs);
