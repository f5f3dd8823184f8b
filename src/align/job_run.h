/* A job's way through the stages on one device, as a series of steps.
 *
 * A step queues stages, and ends where the host must learn a list's size. So one thread can keep many runs going, by
 * advancing whichever has an idle device. A piece of the job that doesn't fit the arena is halved and run again. */
#pragma once
#include "align/stages.h"
#include "device/arena.h"
#include "job.h"

/* Totals over all runs, for the profile. */
typedef struct {
    uint64_t reads, reseeded, branches, hits, candidates, alignments, windows, bands, tasks, traced, splits;
    uint64_t cells[2]; /* of DP: without and with a matrix */
} Profile;

typedef struct JobRun JobRun;

/* False when the arena is too small, or when `run->error` has been set. */
typedef bool Step(JobRun *run);

struct JobRun {
    /* The owner sets these once. */
    Device *device;
    const AlignCode *code; /* for that device */
    Arena arena;
    Counts *counts;   /* in host memory that the device can copy to */
    Context shared;   /* the settings and the index, as the device sees them */
    int junction_set; /* which of a job's is in the device's memory */
    EngineOptions options;

    Job *job;
    Step *const *steps, *const *next_step; /* a list that ends in NULL */
    uint32_t first_read, piece_reads;
    uint32_t calm_jobs;  /* since a piece was last split */
    Arena before_levels; /* the arena without an edit search's levels, */
    uint32_t levels;     /* and how many there have been */
    Work work;
    Error *error;
    bool failed;
    Profile profile;
};

typedef enum { RUN_QUEUED, RUN_DONE, RUN_TOO_BIG, RUN_FAILED } RunStatus;

/* Aligns the job, from its candidates when it has been seeded. With `seed_only`, leaves those in the job instead. */
void run_begin(JobRun *run, Job *job, bool seed_only);

/* Queues the next step; the device must be idle. RUN_TOO_BIG: one read or pair doesn't fit the arena. The run can go on
 * after that with a larger one. */
MUST_CHECK RunStatus run_advance(JobRun *run, Error *error);

/* Logs the profile and the times of its kernels. */
void run_log_profile(const JobRun *run);

/* How many times more look-ups in the q-groups a read makes than an ordinary one. */
static inline uint64_t look_up_weight(const Settings *settings) {
    return searches_edits(settings) ? 64 : 1;
}
