/* Everything besides the read and the index that a record depends on. */
#pragma once
#include "align/edit_limit.h"
#include "align/trimming.h"
#include "support/limits.h"

typedef enum {
    REPORT_BEST,      /* the best hit, with split parts and XA */
    REPORT_ALL_VALID, /* every hit that reaches the threshold */
    REPORT_ALL_BEST,  /* every hit that ties with the best */
    REPORT_UNIQUE,    /* the best hit, unless another ties with it */
    REPORT_RANDOM,    /* one of the best hits, and nothing else */
    REPORT_PLACES,    /* the likeliest hit, and each that is nearly as likely; --preset rna's own */
} ReportMode;

/* How a bisulfite library was made. */
typedef enum {
    BISULFITE_NONE,
    BISULFITE_DIRECTIONAL,     /* read 1 shows C to T, and read 2 G to A */
    BISULFITE_PBAT,            /* the other way round */
    BISULFITE_NON_DIRECTIONAL, /* either, from fragment to fragment */
} Bisulfite;

/* In the order of bwa mem's -O and -E. */
typedef enum { GAP_DELETION, GAP_INSERTION, GAP_KINDS } GapKind;

typedef struct {
    int match, mismatch;                            /* -A -B */
    int gap_open[GAP_KINDS], gap_extend[GAP_KINDS]; /* -O -E */
    int clip_penalty[2];                            /* -L, at the read's 5' and 3' end */
    int max_clip[2];                                /* in bases, at the read's 5' and 3' end */
    int min_score;                                  /* -T */
    int min_score_percent;                          /* of the read's length; the higher threshold applies */
    int seed_length;                                /* -k */
    bool long_reseeds;    /* the second round seeks exact matches of seed_length, and no shorter ones */
    int unpaired_penalty; /* in score units: what two mates lose by not being a proper pair */
    int max_mismatches;   /* 0 to 4: every ungapped hit, and no DP; else -1 */
    int max_intron;       /* 0 for DNA, which has none */
    ReportMode report;
    Bisulfite bisulfite;
    int max_hits;           /* records a read, in the report modes that list hits */
    int max_alternatives;   /* XA is left out when there are more near-equal hits than this */
    bool secondary_records; /* as bwa mem -a: in place of XA, a record for each other hit of a read in no proper pair */
    bool reseed;            /* the sensitive second seeding stage */
    bool rescue;            /* look for a mate beside its partner */
    bool deep_dp; /* join the mates' candidates by insert size, and align joined ones that neither mate would alone */
    bool pair_mates;        /* let a mate's place weigh on its partner's */
    bool primary_is_5prime; /* of a split read's parts, the one nearest its 5' end is primary */
    bool clips_overhangs;   /* what overhangs a contig may be clipped, whatever the limits on clips */
    Trimming trimming;
    EditLimit edit_limit;
} Settings;

enum { USUAL_ALTERNATIVES = 5 };

HOST_DEVICE int gap_cost(const Settings *settings, GapKind kind, int length) {
    return settings->gap_open[kind] + length * settings->gap_extend[kind];
}

HOST_DEVICE int least_gap_cost(const Settings *settings) {
    return min_int(gap_cost(settings, GAP_DELETION, 1), gap_cost(settings, GAP_INSERTION, 1));
}
