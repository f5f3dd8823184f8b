/* The header's read groups, and their libraries. A library is one sample's, whatever its LB. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "support/error.h"

enum { GROUP_BITS = 14, MAX_READ_GROUPS = (1 << GROUP_BITS) - 1 }; /* a signature has no more room */

typedef struct {
    const char *id, *sample, *library_name;
    uint32_t library;
} Group;

/* Zeroed, it can be freed. */
typedef struct {
    char *text;    /* the strings */
    Group *groups; /* by ID; one more follows them, for records with no known group */
    size_t group_count;
    const char **names; /* as in DuplicateCounts; the first is NULL */
    char *joined_names; /* the strings of those that have the sample's name too */
    size_t count;
} Libraries;

MUST_CHECK bool libraries_parse(Libraries *libraries, const char *header, Error *error);
void libraries_free(Libraries *libraries);

/* The number of the group in a BAM record's RG tag. */
size_t group_of(const Libraries *libraries, const char *record);
