/* The header's read groups, and their libraries. A library is one sample's, whatever its LB. */
#pragma once
#include <stdint.h>

#include "batch/group_table.h"

enum { GROUP_BITS = 14, MAX_READ_GROUPS = (1 << GROUP_BITS) - 1 }; /* a signature has no more room */

/* Zeroed, it can be freed. */
typedef struct {
    GroupTable groups;
    uint32_t *of_groups; /* by the group's number */
    const char **names;  /* as in DuplicateCounts; the first is NULL */
    char *joined_names;  /* the strings of those that have the sample's name too */
    size_t count;
} Libraries;

MUST_CHECK bool libraries_parse(Libraries *libraries, const char *header, Error *error);
void libraries_free(Libraries *libraries);
