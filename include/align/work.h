/* All that a batch has on a device. Only the steps in src/align see the whole; a stage gets the lists that it names. */
#pragma once
#include "align/lists.h"

/* The rounds of DP. The first two are in bands. */
typedef enum { ROUND_CANDIDATES, ROUND_RESCUES, ROUND_WINDOWS, DP_ROUNDS } DpRound;

/* The sizes of lists that stages fill, which the host reads between steps. */
typedef struct {
    uint32_t scanned; /* the total of the last scan */
    uint32_t doubtful, edit_hits, reseeded, alignments, rescues;
    uint32_t bands[ROUND_WINDOWS], band_winners[ROUND_WINDOWS], operations[DP_ROUNDS];
    uint32_t unfinished[ROUND_WINDOWS], chained_operations[ROUND_WINDOWS];
    TaskCounts tasks, winners;
    uint32_t placements, placed_operations;
    uint32_t lifted_operations;
    int overflowed;
} Counts;

typedef struct {
    Context context;
    ReadArrays reads;
    ReadScores *scores;
    TrimList trimming;
    int16_t *trial_scores; /* see reads/non_directional.h */
    SeedList seeds;
    HitList hits;
    BranchList branches;
    CandidateList candidates;
    NumberList reseeded;
    SeededList seeded;
    Shortlist shortlist;
    AlignmentList alignments;
    NumberList unfinished; /* slots whose chains a search may extend */
    RescueList rescues;
    BandList bands, band_winners;
    BandGrid band_grid;
    TaskList tasks, winners;
    DpGrid grid;
    CigarList cigars;
    Likelihood *likelihoods;
    Pairing *pairings;
    uint32_t *primaries; /* for each read: the slot of its likeliest alignment, or NO_SLOT */
    ChoiceList choices;
    PlacementList placements;
    Counts *counts;
} Work;
