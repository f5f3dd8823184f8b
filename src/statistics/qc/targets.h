/* The regions that a panel or an exome aims at, from a BED file or Picard's interval list. */
#pragma once
#include "depth_steps.h"
#include "index/index.h"

typedef struct {
    Region region; /* may be empty */
    uint32_t contig;
    const char *name; /* or NULL */
} Target;

/* Zeroed, there are none. */
typedef struct {
    Buffer text;  /* holds the names */
    Target *rows; /* in the file's order; they may overlap */
    size_t count;
    Region *segments; /* sorted: the bases of all targets, once each, cut wherever a target starts or ends */
    size_t segment_count;
    bool *is_shared; /* for each segment: it lies in several targets */
    bool overlap;    /* any does */
} Targets;

/* Call targets_free even after a failure. */
MUST_CHECK bool targets_read(Targets *targets, const char *path, const Index *index, Error *error);
void targets_free(Targets *targets);

/* The first segment that ends past `position`, or the count of them. */
size_t find_segment(const Targets *targets, int64_t position);
