/* The lists that a batch passes through, in that order. stages.h says which stage reads and writes which. */
#pragma once
#include "align/context.h"

enum { NO_LIKELIHOOD = -(1 << 28) };
#define NO_SLOT UINT32_MAX

/* The arrays of the context's reads, for the stages that pack, trim and convert them. */
typedef struct {
    ReadEntry *entries;
    uint16_t *lengths;
    uint8_t *tails, *conversions;
    PolyA *poly_a;
    BaseWord *packed;
} ReadArrays;

/* The best that is known of a read so far, which tells each stage what can still matter. ALT contigs don't count. Each
 * field is written by the one stage named beside it, and reads/read_scores.h reads them. */
typedef struct {
    uint64_t best_candidate; /* extend_candidate; see best_key */
    int best_candidate_pair; /* join_candidate: the two mates' scores together, in a proper pair */
    int best_alignment;      /* join_alignment */
    int best_aligned_pair;   /* join_alignment */
    int16_t unseeded_bound;  /* budget_seeds: about the most that a place which no seed found could score */
    int16_t best_cut;        /* cut_shortlist: the best score among the candidates that it had no room for */
    int best_likelihood;     /* rate_read: of those that stand alone; on an ALT contig only if there is no other */
} ReadScores;

/* Numbers of reads or of alignments, in no order. */
typedef struct {
    uint32_t *items, *count;
} NumberList;

/* One round of seeding. */
typedef struct {
    const uint32_t *reads; /* NULL in the first round, which has them all; a read's place here is its ordinal */
    uint32_t count;
    int seeds_a_read; /* room for so many; in the second round, the last stands for the read's candidates so far */
    int seed_length, max_hits, sample;
} SeedRound;

typedef struct {
    uint64_t row;           /* the first of `count` */
    uint64_t shorter_row;   /* the first of `shorter_count` */
    uint32_t count;         /* of hits in the text, up to UINT32_MAX */
    uint32_t shorter_count; /* hits before the last base was added; 0 for a seed that never grew */
    uint16_t begin, end;    /* in the strand that was searched */
    uint16_t quota;         /* hits to locate */
    bool reverse;           /* that strand */
    bool is_maximal;        /* no place in the text matches one base more */
} Seed;

typedef struct {
    SeedRound round;
    Seed *items;           /* for each ordinal, `seeds_a_read` */
    uint32_t *hit_offsets; /* for each of those */
    uint64_t *disjoint; /* for each ordinal: a largest set of seeds that don't overlap, and whose every hit is taken */
} SeedList;

/* In seeds/edit_search.h: a string that differs from part of a read by some edits. */
typedef struct {
    uint64_t row; /* the first of `count` */
    uint32_t count, read;
    uint16_t begin; /* the strand's bases from here on are matched */
    uint8_t part, rank_limit, edits;
    uint8_t depth : 6, gap : 2; /* the string's first bases, counted; and whether it has had its gap */
} Branch;

typedef struct {
    Branch *items, *children; /* this level's, and the next's */
    uint32_t count, *child_offsets;
    uint32_t *read_children; /* for each read */
    int *spared_ranks;       /* for each read: by how many its best hit has lowered its limit */
    uint64_t *hits;          /* keys, in no order */
    uint32_t *hit_count, hit_capacity;
} BranchList;

/* See seeds/hits.h. */
typedef struct {
    uint32_t count;
    uint64_t *keys, *sorted;
    uint32_t *candidate_offsets; /* for each sorted hit: the distinct diagonals before it */
    uint32_t *first_hits;        /* for each new candidate */
} HitList;

/* A diagonal that a seed hit, with its best ungapped alignment. A read's are sorted by strand, contig and diagonal. */
typedef struct {
    int64_t diagonal; /* where the read's first base would lie, on the strand that aligns */
    uint32_t read, contig;
    int16_t score;
    int16_t known;                   /* what its chain and DP are sure to make of it, */
    uint16_t known_begin, known_end; /* with these rows */
    int16_t bound;                   /* about the most that DP could make of it */
    int16_t expected;                /* what DP is likely to make of it */
    int16_t partner_bound;           /* of the best candidate of the mate at a proper distance */
    uint16_t begin, end, edits;
    uint8_t copies; /* the logarithm of the places that it stands for, when its seeds were sampled */
    bool reverse, has_second_part, is_chained;
} Candidate;

typedef struct {
    uint32_t first, count;
    uint32_t first_listed, listed; /* the last round's: the same, unless the read was settled and seeded again */
    bool is_settled;               /* by the first round */
    int best_ungapped, best_bound; /* ALT contigs aside */
} ReadCandidates;

typedef struct {
    Candidate *items;
    uint32_t count, first_new; /* the second round's follow the first's */
    ReadCandidates *reads;
} CandidateList;

/* What a read brings along with its candidates, when it was seeded on another device. */
typedef struct {
    ReadScores scores;
    ReadCandidates candidates;
    ReadCut cut;
    uint8_t conversion;
} SeededRead;

typedef struct {
    const SeededRead *reads;
    uint32_t first_candidate; /* the first read's, among the job's */
} SeededList;

/* Why a candidate is kept: it may win or lower MAPQ; it may be another part of a split read; XS or XA may report it. */
typedef enum { ROLE_COMPETING, ROLE_SUPPLEMENTARY, ROLE_SECONDARY } Role;

typedef struct {
    uint64_t best_leftover;       /* the key of the best candidate that has no role */
    uint32_t count;               /* of keys */
    int cut_priority, cut_copies; /* competing candidates of this priority stand for others that caps left out */
} ReadShortlist;

typedef struct {
    uint64_t *keys; /* a read's start where its candidates do; see engines/shortlist.h */
    ReadShortlist *reads;
} Shortlist;

/* What an alignment's score is against. See haplotypes/lift.h. */
typedef enum { ON_REFERENCE, ON_HAPLOTYPE, ON_INSERTION } ScoredOn;

/* A slot is a place in the list of alignments. */
typedef struct {
    int64_t start;
    const uint32_t *cigar; /* without clips; NULL when there is no gap */
    uint32_t read, contig;
    int32_t span;         /* of the reference */
    int16_t score;        /* with each gap at its cost as a link (see alignments/links.h); NO_SCORE in an empty slot */
    int16_t window_rival; /* the best score elsewhere in its rescue window */
    uint16_t begin, end;  /* of the read, on the strand that aligns */
    uint16_t cigar_length, edits;
    int16_t least_useful; /* a DP or a chain that scores less changes no record */
    int16_t correction;   /* when it was lifted: its likelihood, less that of its score */
    uint8_t copies;
    uint8_t scored_on; /* a ScoredOn */
    bool reverse;
    bool is_other_part : 1; /* of a split read */
    bool seeks_pieces : 1;  /* its chain may also use diagonals that no seed found */
    bool needs_window : 1;  /* it gets a DP in a window, as no band can hold it */
} Alignment;

typedef struct {
    uint32_t first, count; /* those made from its candidates */
    int rescues;           /* the mate was sought beside none of them from this one on */
} ReadAlignments;

typedef struct {
    Alignment *items; /* first those made from candidates; then for each of these, the slots for its mate's rescue */
    uint32_t seeded;  /* how many of the first kind, once the host has read `*total` */
    uint32_t *total;
    ReadAlignments *reads;
} AlignmentList;

typedef struct {
    uint32_t *partners; /* for each seeded alignment: the mate's best seeded one that is proper with it, or NO_SLOT */
    NumberList placed;  /* the alignments beside which a mate is sought */
} RescueList;

/* Semi-global DP of a read against a window of the reference. */
typedef struct {
    int64_t start;
    uint32_t read;
    uint32_t alignment; /* the slot that a result of `min_score` or more goes to */
    uint16_t columns;
    uint16_t start_before, end_from; /* anchors: the first aligned column is below one, the last not below the other */
    int16_t min_score;
    bool reverse;
    bool whole_window; /* a rescue with no diagonal to go by */
} DpTask;

typedef struct {
    int16_t score, rival; /* the best score, and the best that ends a read's length or more away */
    uint16_t end, ties;   /* the last column with the best score, and how many have it */
} DpResult;

typedef struct {
    uint32_t count, columns; /* the columns of all, for the profile */
    int widest;
} TaskCounts;

typedef struct {
    DpTask *items;
    uint64_t *keys; /* columns << 32 | task, for sorting */
    DpResult *results;
    TaskCounts *counts;
} TaskList;

/* The tasks that one DP pass fills. Groups of `simd_lanes` tasks are interleaved, a vector's or a packed word's worth.
 */
typedef struct {
    const DpTask *tasks;
    const uint64_t *order; /* task numbers in the low 32 bits */
    uint32_t count;
    int max_length;                /* of the reads */
    int simd_lanes, rows, columns; /* the arrays' strides */
    int16_t *column_best;          /* [group][column][SIMD lane]: the best score that ends there, NO_SCORE at least */
    int16_t *matrix; /* [group][column][row][SIMD lane]: the best score that aligns that row to that column; or NULL */
} DpGrid;

typedef struct {
    DpTask *items;
    uint32_t *count;
} BandList;

/* The tasks that one pass over bands fills. */
typedef struct {
    const DpTask *tasks;
    uint32_t count;
    int rows, interleaved;            /* the matrix's strides; the second is a multiple of the SIMD lanes */
    int16_t *matrix;                  /* [group][row][cell][task of the group], or NULL */
    int16_t *best_scores, *best_rows; /* for each task */
} BandGrid;

/* The CIGAR operations of one round of DP or of chaining. */
typedef struct {
    uint32_t *items, capacity, *count;
    int *overflowed;
} CigarList;

/* How well an alignment explains its read. Parallel to the alignments, as the next two are. Choosing a read's records
 * takes many passes over its slots, so what they need of the alignment is repeated here, in a quarter of the bytes. */
typedef struct {
    int value;         /* NO_LIKELIHOOD in an empty slot, and for an alignment that is too poor or a duplicate */
    bool stands_alone; /* it could be reported without a proper mate */
    bool is_on_alt;
    int16_t raw_score;   /* AS */
    uint16_t begin, end; /* from the read's 5' end */
} Likelihood;

/* What the mate says for an alignment, as likelihoods. */
typedef struct {
    int from_mate;    /* what all of the mate's alignments add to the alignment's own */
    int with_copies;  /* its own with that, and with the unseen places that it stands for */
    int best_pair;    /* its own with its best proper partner's, or NO_LIKELIHOOD */
    uint16_t partner; /* that one, among the mate's alignments */
} Pairing;

enum { NOT_PLACED = 255 };

/* What becomes of an alignment. */
typedef struct {
    uint8_t kind; /* a PlacementKind, or NOT_PLACED */
    uint8_t mapq;
} Choice;

typedef struct {
    Choice *items;       /* for each slot */
    uint32_t *primaries; /* for each read: the slot of its primary record, or NO_SLOT */
} ChoiceList;

typedef struct {
    ReadResult *reads;
    Placement *items;
    uint32_t *operations;
    uint32_t *count, *operation_count;
    uint32_t first, first_operation; /* where the two lists will stand in the job's */
} PlacementList;
