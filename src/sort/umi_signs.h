/* Notices UMIs in reads that are marked without them. */
#pragma once
#include "batch/duplicates.h"
#include "location.h"
#include "template.h"

enum { UMI_KINDS = 16 };

/* Zeroed, it has seen nothing. */
typedef struct {
    uint64_t templates;
    uint64_t named[UMI_KINDS]; /* by a hash of the UMI: a sample's barcode may stand there too, but doesn't vary */
    uint64_t sampled, tagged;
} UmiSigns;

/* `location` is its signature's. */
void umi_signs_note(UmiSigns *signs, const Template *template, Location location);
void umi_signs_add(UmiSigns *sum, const UmiSigns *signs);
UnusedUmis umi_signs_verdict(const UmiSigns *signs);
