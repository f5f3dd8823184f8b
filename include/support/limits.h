/* The stated limits. A longer read is left unmapped, and input past another limit is refused. */
#pragma once
#include <stdint.h>

enum {
    MAX_READ_LENGTH = 1024,    /* a warp holds a read's DP column in 32 rows a thread */
    MAX_NAME_LENGTH = 254,     /* BAM's limit on a read's name */
    MAX_CONTIGS = 1 << 23,     /* a hit's sort key spreads contigs apart, in 36 bits */
    MAX_BATCH_READS = 1 << 19, /* a hit's sort key names its read in 19 bits */
    MAX_INSERT = 20000,        /* a rescue window's columns are counted in 16 bits */
};

#define MAX_CONTIG_LENGTH INT32_MAX            /* SAM's limit on POS */
#define MAX_GENOME_LENGTH INT64_C(17000000000) /* both strands' positions, divided by 8, fit 32 bits */
