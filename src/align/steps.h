/* The steps of a run, and what they use to queue work. job_run.c puts them in order. */
#pragma once
#include "job_run.h"

uint32_t run_fragments(const JobRun *run);

/* Whether the piece can't be split, so that its lists need room for the worst. Mates stay together, also when they are
 * aligned as single reads. */
bool run_is_smallest_piece(const JobRun *run);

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
