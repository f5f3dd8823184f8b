/* A job's way through the stages on one device, as a series of steps.
 *
 * A step queues stages, and ends where the host must learn a list's size. So one thread can keep many runs going, by
 * advancing whichever has an idle device. A piece of the job that doesn't fit the arena is halved and run again. */
#pragma once
#include "align/stages.h"
#include "arena.h"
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

/* For the steps. */
uint32_t run_fragments(const JobRun *run);
void run_stage(JobRun *run, Stage stage, uint32_t count);

/* Scans `count` values, and brings the total to `counts->scanned`. */
MUST_CHECK bool run_scan(JobRun *run, uint32_t *values, uint32_t count);

/* Returns a brief sorted copy, or NULL. The bits are as Device.sort takes them. */
MUST_CHECK uint64_t *run_sort(JobRun *run, const uint64_t *keys, uint32_t count, int first_bit, int group_bit,
                              int end_bit);

/* read_steps.c */
Step load_reads;

/* seed_steps.c */
Step search_seeds, locate_seeds, score_candidates, search_seeds_again, export_candidates, import_candidates;
Step end_first_trial, end_second_trial;

/* edit_steps.c */
Step open_edit_search, continue_edit_search;

/* align_steps.c */
Step shortlist_candidates, align_shortlists, score_candidate_bands, plan_rescues, rescue_mates, score_rescue_bands;
Step plan_windows, report_reads, download_results;

/* haplotype_steps.c. Without haplotypes, the first is 0 and the second queues nothing. */
size_t lifted_operations(const JobRun *run, size_t alignments);
MUST_CHECK bool lift_alignments(JobRun *run, size_t alignments, uint32_t slots);

/* dp_steps.c */
Step score_tasks, trace_tasks;

/* Makes room for the CIGAR operations that are usual, or in a batch of one fragment for the most that it could need. */
MUST_CHECK bool open_cigars(JobRun *run, uint32_t *count, size_t usual, size_t worst);

/* Make room for `capacity` tasks in windows, or in bands. */
MUST_CHECK bool open_tasks(JobRun *run, uint32_t capacity);
MUST_CHECK bool open_bands(JobRun *run, DpRound round, uint32_t capacity);

/* The first scores the bands that the step before listed. In the step after, the second traces the winners. */
MUST_CHECK bool score_bands(JobRun *run, DpRound round);
MUST_CHECK bool trace_bands(JobRun *run, DpRound round);
