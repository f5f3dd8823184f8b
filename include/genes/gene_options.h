/* The files that only RNA-seq reads and writes. */
#pragma once

/* Each path may be NULL. */
typedef struct {
    const char *genes_path, *gene_counts_path, *junctions_path;
} RnaOptions;
