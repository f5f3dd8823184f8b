/* A job: one batch in the form that the stages read, and the results that come back. */
#pragma once
#include "align/align.h"
#include "align/lists.h"
#include "support/pages.h"

struct Job {
    bool pinned, skips_reseeding;
    bool has_mates, paired; /* reads 2i and 2i + 1 are mates; and are aligned as such */
    InsertModel model;
    const JunctionSet *junctions; /* as job_use_junctions takes them, or NULL */
    uint32_t read_count;
    int max_length;
    Pages reads; /* of ReadEntry, with one more that marks the end of the bases */
    Pages bases;

    /* What seeding on the CPU leaves for a GPU. The candidates are in the reads' order. */
    bool seeded;
    Pages seeded_reads, candidates;
    uint32_t candidate_count;

    Pages results, placements, operations;
    uint32_t placement_count, operation_count;
};

/* Makes room for `bytes` in all in one of the job's arrays, keeping its contents. */
MUST_CHECK bool job_reserve(const Job *job, Pages *array, size_t bytes, Error *error);
