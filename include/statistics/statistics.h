/* A run's quality figures. Each worker tallies its own batches, and the tallies are added at the end. */
#pragma once
#include <stdio.h>

#include "batch/assay.h"
#include "batch/card_piece.h"
#include "batch/duplicates.h"
#include "genes/expression.h"
#include "statistics/mapping.h"
#include "statistics/qc.h"
#include "support/file_stamp.h"

typedef struct {
    const Index *index;
    ContigCounters *contigs; /* NULL unless the tally is detailed */
    Counters counters;
} Tally;

/* Borrows the index. The caller owns the result. */
MUST_CHECK Tally *tally_new(const Index *index, bool detailed, Error *error);
void tally_free(Tally *tally);

static inline TallySums tally_sums(Tally *tally) {
    return (TallySums){*index_reference(tally->index), &tally->counters, tally->contigs};
}

/* The slice should be in the cache already. */
void tally_slice(Tally *tally, const ReadBatch *batch, const BatchResults *results, ReadSlice slice);

/* The same for reads that a card has. They are counted there if that saves the host any work. */
MUST_CHECK bool tally_piece(Tally *tally, const CardPiece *piece, const BatchResults *host_results, Error *error);

/* As device_load_kernel, for the stage that does this. */
void tally_load_stage(Device *device);

/* Takes BAM records that have been checked, and lie as sort_add takes them. Without `has_mates`, a paired read's mate
 * is missing. */
void tally_records(Tally *tally, const char *records, size_t size, bool has_mates);

void tally_add(Tally *sum, const Tally *tally);

/* For a run whose records flag a split read's further parts in that way. */
static inline void count_parts_as_secondary(Counters *counters) {
    counters->secondary += counters->supplementary;
    counters->supplementary = 0;
}

enum { MAX_NAMED_EMPTY_INPUTS = 8, MAX_WARNINGS = MAX_NAMED_EMPTY_INPUTS + 10 };

/* What a user would want to know of the figures. */
typedef struct {
    int count;
    char texts[MAX_WARNINGS][1024];
} Warnings;

/* One input of a run: a file, or the two files of a pair. */
typedef struct {
    const char *paths[2];     /* the second may be NULL */
    const InsertModel *model; /* NULL for single reads */
    bool model_is_given;
    bool is_empty;              /* of a shard in a merge, only when all are */
    const FileStamp *stamps[2]; /* one for each path */
} InputFacts;

typedef struct {
    const char *name;
    double seconds;
} Timing;

enum { USUAL_MIN_SCORE = 30 }; /* the default -T */

typedef struct {
    int min_score;     /* -T */
    int shortest_read; /* that can reach it; 0 when reads aren't judged by their score */
} ScoreThreshold;

/* Borrows everything. */
typedef struct {
    const char *sample, *command_line, *index_path;
    const InputFacts *inputs;
    size_t input_count;
    const Tally *tally;                /* detailed */
    const DuplicateCounts *duplicates; /* or NULL */
    const Warnings *warnings;
    const Timing *phases, *stages; /* on the clock, and over all threads; each list ends with a NULL name */
    ScoreThreshold threshold;
    Assay assay;
    const Qc *qc;          /* finished; or NULL */
    const RnaFigures *rna; /* or NULL */
} RunFacts;

/* Needs the facts' inputs, tally, threshold and assay. `expected` is the orientation that the user named, or else FR;
 * NULL when mates are placed apart. */
Warnings find_warnings(const RunFacts *facts, const Orientation *expected);

void print_statistics(FILE *file, const RunFacts *facts);

/* MultiQC takes one table or plot from a file, and knows such a file by its name's ending. */
enum { MULTIQC_FILES = 4 };
extern const char *const MULTIQC_ENDINGS[MULTIQC_FILES];
void print_for_multiqc(FILE *file, int number, const RunFacts *facts);
void print_splices_for_multiqc(FILE *file, const RunFacts *facts);

extern const char *const ORIENTATION_NAMES[ORIENTATIONS];

static inline double percent(uint64_t part, uint64_t whole) {
    return whole ? 100.0 * (double)part / (double)whole : 0;
}
