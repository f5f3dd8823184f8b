/* The lists that a batch passes through: reads, seeds, hits, candidates, alignments, placements.
 *
 * A stage is a function of (work, item) that runs once for each item of one list, as a loop on the CPU and as a kernel
 * on a GPU. It reads what earlier stages wrote, and its items never depend on each other. */
#pragma once
#include "align/settings.h"
#include "align/tuning.h"
#include "batch/placement.h"
#include "index/qgroups/qgroups.h"

/* Below every score that is reported. Scores include clip penalties unless they are called raw. */
enum { NO_SCORE = -1000 };

/* A base travels as one byte: its code, and half its quality above that. A read starts at a multiple of 16. */
enum { QUALITY_SHIFT = 3, READ_ALIGNMENT = 16 };

typedef struct {
    uint32_t offset;
    uint32_t name_hash;
    uint16_t length;
    bool second_mate; /* also when mates are aligned as single reads */
} ReadEntry;

typedef struct {
    uint64_t row;        /* the first of `count` */
    uint64_t crowd_row;  /* the first of `crowd` */
    uint32_t count;      /* of hits in the text, up to UINT32_MAX */
    uint32_t crowd;      /* hits before the last base was added; 0 for a seed that never grew */
    uint16_t begin, end; /* in the strand that was searched */
    uint16_t quota;      /* hits to locate */
    bool reverse;        /* that strand */
    bool died;           /* no place in the text matches one base more */
} Seed;

/* A diagonal that a seed hit, with its best ungapped alignment. A read's are sorted by strand, contig and diagonal. */
typedef struct {
    int64_t diagonal; /* where the read's first base would lie, on the strand that aligns */
    uint32_t read, contig;
    int16_t score;
    int16_t hope;         /* about the most that DP could make of it */
    int16_t promise;      /* what DP is likely to make of it */
    int16_t partner_hope; /* of the best candidate of the mate at a proper distance */
    uint16_t partner;     /* that candidate, among the mate's */
    uint16_t begin, end, edits;
    uint8_t copies; /* points for the unseen places that it stands for, when its seeds were sampled */
    bool reverse;
} Candidate;

typedef struct {
    int64_t start;
    const uint32_t *cigar; /* without clips; NULL when there is no gap */
    uint32_t read, contig;
    int weight;           /* how well it explains the read, in points */
    int support;          /* what all of the mate's alignments add to that */
    int mass;             /* its weight with that support, and with the unseen places that it stands for */
    int pair_weight;      /* with its best proper partner, or NO_WEIGHT */
    int16_t score;        /* NO_SCORE in an empty slot */
    int16_t window_rival; /* the best score elsewhere in its rescue window */
    uint16_t begin, end;  /* of the read, on the strand that aligns */
    uint16_t span;        /* of the reference */
    uint16_t cigar_length, edits;
    uint16_t partner; /* among the mate's alignments */
    uint8_t copies;
    uint8_t role; /* a Role */
    uint8_t kind; /* a PlacementKind, or NOT_PLACED */
    uint8_t mapq;
    bool reverse;
    bool alone; /* stands_alone, kept from weighing on */
} Alignment;

enum { BRIDGE_OPERATIONS = 3 }; /* the CIGAR of two alignments joined across a gap */

/* Why a candidate became an alignment. */
typedef enum { ROLE_CONTENDER, ROLE_PART, ROLE_BYSTANDER, ROLES } Role;
enum { NOT_PLACED = 255, NO_WEIGHT = -(1 << 28) };

typedef struct {
    uint64_t hash;           /* of the name and bases: breaks ties */
    uint64_t disjoint_seeds; /* a largest set of seeds that don't overlap, and whose every hit was taken */
    uint64_t best_stretch;   /* the best candidate's score, then its stretch of the read: see stretch_key */
    uint64_t best_leftover;  /* the shortlist key of the best candidate that has no role */
    uint32_t first_candidate, candidate_count;
    uint32_t shortlisted;
    uint32_t first_alignment, alignment_count;
    int rescues;    /* the mate was sought beside none of this read's alignments from this one on */
    int best_score; /* ALT contigs aside */
    int best_hope;
    int pair_score;               /* of the best proper pair */
    int unseen;                   /* about the most that a place which seeding missed could score */
    int cut_priority, cut_copies; /* contenders of this priority stand for others that caps left out */
    int best_weight[2];  /* of alignments that could be reported alone: on the primary assembly, and anywhere */
    int16_t first_trial; /* see core/non_directional.h */
    uint8_t conversion;  /* a Conversion, of the read as it was sequenced */
} ReadState;

/* Semi-global DP of a read against a window of the reference. */
typedef struct {
    int64_t start;
    uint32_t read;
    uint32_t alignment; /* the slot that a result of `min_score` or more goes to */
    uint16_t columns;
    uint16_t start_before, end_from; /* anchors: the first aligned column is below one, the last not below the other */
    int16_t min_score;
    int16_t score, rival; /* results: the best score, and the best that ends a read's length or more away */
    uint16_t end, ties;   /* the last column with the best score, and how many have it */
    bool reverse;
    bool whole_window; /* a rescue with no diagonal to go by */
} DpTask;

/* The tasks that one DP pass fills. Groups of `lanes` tasks are interleaved, a vector's or a packed word's worth. */
typedef struct {
    const uint64_t *order; /* task numbers in the low 32 bits */
    uint32_t count;
    int max_length;           /* of the reads */
    int lanes, rows, columns; /* the arrays' strides */
    int16_t *column_best;     /* [group][column][lane]: the best score that ends there, NO_SCORE at least */
    int16_t *matrix; /* [group][column][row][lane]: the best score that aligns that row to that column; or NULL */
} DpGrid;

/* The sizes of lists that stages fill, which the host reads between steps. */
typedef struct {
    uint32_t scanned; /* the total of the last scan */
    uint32_t hard_reads, alignments, windows;
    struct {
        uint32_t tasks, winners, operations;
        int widest_task, widest_winner;
        uint32_t task_columns, winner_columns; /* in all, for the profile */
    } round;                                   /* of DP */
    uint32_t traced_operations;                /* in both rounds */
    uint32_t placements, placed_operations;
    int overflowed;
} Counts;

/* One round of seeding, over all reads or over the hard ones. */
typedef struct {
    const uint32_t *reads; /* NULL in the first round */
    uint32_t count;
    int slots; /* a read: its seeds; in the second round, also its crowd seeds and its candidates so far */
    int seed_length, max_hits, sample;
    Seed *seeds;
    uint32_t *hit_offsets; /* for each slot */
    uint64_t *hits;
    uint32_t hit_count;
    uint32_t *candidate_offsets; /* for each hit: the distinct diagonals before it */
    uint32_t *first_hits;        /* for each new candidate */
    uint32_t first_candidate;
} SeedRound;

/* All arrays are in the memory of the device that runs the stages. */
typedef struct {
    Settings settings;
    InsertModel model;
    bool paired; /* reads 2i and 2i + 1 are mates */
    Reference reference;
    FmIndex fm;
    QGroupIndex qgroups;
    QGroupBuild qgroup_build;

    uint32_t read_count;
    const ReadEntry *reads;
    const uint8_t *bases;
    uint32_t first_base; /* the offset that `bases` begins at */
    int strand_words;
    BaseWord *packed; /* [read][strand][word], and one word more */
    ReadState *states;
    Counts *counts;

    SeedRound round;
    uint32_t *hard_reads;
    Candidate *candidates;
    uint64_t *shortlist; /* parallel to the candidates */

    /* First those made from candidates. Then for each of these, two slots for its mate's rescue. */
    Alignment *alignments;
    uint32_t seeded_alignments;
    uint32_t *windows; /* the alignments beside which a mate is sought */

    DpTask *tasks;
    uint64_t *task_keys; /* columns << 32 | task, for sorting */
    DpGrid grid;
    uint32_t *traced_operations;
    uint32_t traced_capacity;

    ReadResult *results;
    Placement *placements;
    uint32_t *placed_operations;
    uint32_t first_placement, first_operation; /* where this part's lists will stand in the job's */
} Work;
