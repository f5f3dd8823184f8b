/* What is recalibrated apart: read groups, named by their PU or else their ID. Those of one name are one unit. */
#pragma once
#include "batch/group_table.h"
#include "recalibration/recalibration_stages.h"

/* Zeroed, it can be freed. */
typedef struct {
    GroupTable groups;
    const char **names; /* in order */
    size_t count;
    UnitTable table; /* records in none of the header's groups are a unit of their own */
} PlatformUnits;

/* `header` is SAM's text. Call platform_units_free even after a failure. */
MUST_CHECK bool platform_units_parse(PlatformUnits *units, const char *header, Error *error);
void platform_units_free(PlatformUnits *units);
