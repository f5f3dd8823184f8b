/* Alignment as the pipeline sees it. A job carries one batch through a CPU worker or a GPU, with the same results.
 *
 *   CPU:            job_prepare, cpu_align, job_results
 *   GPU:            job_prepare, gpu_submit, gpu_poll, job_results
 *   --seeding cpu:  job_prepare, cpu_seed, gpu_submit, gpu_poll, job_results
 */
#pragma once
#include "align/modes.h"
#include "batch/placement.h"
#include "batch/reads.h"
#include "device/device.h"
#include "genes/junction_set.h"
#include "index/index.h"

/* bwa mem's defaults. */
Settings settings_default(void);

/* SOAP3-dp's scores, clips and threshold. */
Settings settings_soap3(void);

/* End to end, within an edit limit: for ancient DNA, and for small RNA. */
Settings settings_ancient(void);
Settings settings_small_rna(void);

/* Spliced alignment, for RNA-seq. */
Settings settings_rna(void);

/* Makes the settings those for a bisulfite library, which needs a bisulfite index. */
void settings_use_bisulfite(Settings *settings, Bisulfite library);

/* No read scores enough to pay this, so a greater penalty would mean the same. */
enum { MAX_CLIP_PENALTY = 10000 };

/* The fewest bases with which a read can be mapped by itself. */
int settings_shortest_read(const Settings *settings);

enum { MAX_REPORTED_HITS = 1000 }; /* a read, as records or in XA */

/* Refuses values that make no sense or could overflow 16-bit scores, naming the option. */
MUST_CHECK bool settings_check(const Settings *settings, Error *error);

InsertModel insert_model_from_bounds(int min, int max, Orientation orientation);

/* Switches for tests and measurements. None changes a record. Zeroed, the engine chooses. */
typedef struct {
    enum { TRACEBACK_AUTO, TRACEBACK_ALL, TRACEBACK_WINNERS } traceback;
    VectorSet vectors;
    bool no_qgroups;
    uint64_t expected_reads; /* roughly, or 0 when unknown; a few don't repay building long q-groups */
    size_t work_bytes;       /* the memory of one batch in flight; a batch that needs more is split */
    bool profile;            /* time each kernel, with one batch in flight; gpu_report logs the table */
} EngineOptions;

typedef struct Job Job;

/* A job for a GPU keeps its arrays in pinned memory. The caller owns the result. */
MUST_CHECK Job *job_new(bool for_gpu, Error *error);
void job_free(Job *job);

/* Copies what alignment needs of `batch`. With no model, mates are aligned as single reads. */
MUST_CHECK bool job_prepare(Job *job, const ReadBatch *batch, const InsertModel *model, Error *error);

/* After job_prepare: no read is seeded again. That is enough to infer the insert model, and far cheaper. */
void job_skip_reseeding(Job *job);

/* After job_prepare: the known junctions. Borrows the host's set, which is followed by a copy for each Gpu's number. */
void job_use_junctions(Job *job, const JunctionSet *sets);

/* The job's, until it is prepared again. */
BatchResults job_results(const Job *job);

/* What CPU workers share. Needs index_load_fm, and borrows the index. */
typedef struct Cpu Cpu;
MUST_CHECK Cpu *cpu_open(const Index *index, const Settings *settings, const EngineOptions *options, int threads,
                         Error *error);
const char *cpu_vector_name(const Cpu *cpu);
void cpu_close(Cpu *cpu);

/* One thread's working memory. */
typedef struct CpuWorker CpuWorker;
MUST_CHECK CpuWorker *cpu_worker_new(Cpu *cpu, Error *error);
MUST_CHECK bool cpu_align(CpuWorker *worker, Job *job, Error *error);
MUST_CHECK bool cpu_seed(CpuWorker *worker, Job *job, Error *error);
void cpu_worker_free(CpuWorker *worker);

typedef struct {
    int card;
    int number;                                              /* among the run's cards, from 0 */
    size_t memory_cap;                                       /* in bytes, or 0 */
    int threads;                                             /* for uploading the index */
    enum { SEEDING_AUTO, SEEDING_GPU, SEEDING_CPU } seeding; /* auto: on the card when the index fits */
    size_t *spare_bytes; /* in: what the caller would like left over; out: as much as alignment can spare */
    size_t extra_bytes;  /* of each further thing that the caller would like room for */
    int *extras;         /* in: how many of those; out: how many have room */
} GpuOptions;

/* Sets an environment variable, so call it before CUDA or any thread starts. */
void gpu_configure_driver(void);

/* A card with the index on it. After gpu_open, one thread at a time may use it. */
typedef struct Gpu Gpu;
MUST_CHECK Gpu *gpu_open(const Index *index, const Settings *settings, const EngineOptions *options,
                         const GpuOptions *gpu_options, Error *error);

/* The least free memory that gpu_open accepts on a card that seeds, or on one that doesn't. */
size_t gpu_least_bytes(const Index *index, bool seeds);

/* In the card's memory. */
Reference gpu_reference(const Gpu *gpu);

/* When false, each job needs cpu_seed before gpu_submit. */
bool gpu_seeds(const Gpu *gpu);

/* How many jobs may be in flight, and the bases in a job that suit the card's memory. */
int gpu_streams(const Gpu *gpu);
size_t gpu_batch_bases(const Gpu *gpu);

/* Starts a job, and never waits. Fewer than gpu_streams must be in flight. */
MUST_CHECK bool gpu_submit(Gpu *gpu, Job *job, Error *error);

/* Moves the jobs in flight on, and never waits. `*finished` is one that is done, or NULL. */
MUST_CHECK bool gpu_poll(Gpu *gpu, Job **finished, Error *error);

void gpu_report(const Gpu *gpu);

/* Waits for what is in flight, so close the card before freeing its jobs. Like the other frees, accepts NULL. */
void gpu_close(Gpu *gpu);
