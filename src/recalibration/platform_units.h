/* What is recalibrated apart: read groups, named by their PU or else their ID. Those of one name are one unit. */
#pragma once
#include "support/buffer.h"

typedef struct {
    const char *id, *name;
    size_t unit;
} UnitMember;

/* Zeroed, it can be freed. */
typedef struct {
    char *text;
    UnitMember *groups; /* in the order of their IDs; the empty ID stands for reads without a group */
    size_t group_count;
    const char **names; /* in order */
    size_t count;
} PlatformUnits;

/* `header` is SAM's text. Call platform_units_free even after a failure. */
MUST_CHECK bool platform_units_parse(PlatformUnits *units, const char *header, Error *error);
void platform_units_free(PlatformUnits *units);

/* When the header has one read group, every record is taken to be of it. */
size_t platform_unit_of(const PlatformUnits *units, const char *record);
