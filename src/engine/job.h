/* A job: one batch in the form that the stages read, and the results that come back. */
#pragma once
#include "core/work.h"
#include "engine.h"

/* A growable array that may be pinned. */
typedef struct {
    void *data;
    size_t capacity; /* in bytes */
} JobArray;

struct Job {
    bool pinned, paired;
    InsertModel model;
    uint32_t read_count;
    int max_length;
    JobArray reads; /* of ReadEntry, with one more that marks the end of the bases */
    JobArray bases;

    /* What seeding on the CPU leaves for a GPU. The candidates are in the reads' order. */
    bool seeded;
    JobArray states, candidates;
    uint32_t candidate_count;

    JobArray results, placements, operations;
    uint32_t placement_count, operation_count;
};

/* Makes room for `bytes` in all, keeping the first `kept`. */
MUST_CHECK bool job_reserve(const Job *job, JobArray *array, size_t bytes, size_t kept, Error *error);
