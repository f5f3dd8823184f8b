/* Every stage, in the order that a read meets them.
 *
 * A stage is a function that runs once for each item of one list, as a loop on the CPU and as a kernel on a GPU. Its
 * items never depend on each other. It takes the context, the lists named here, and the item's number; it writes only
 * to the lists that its signature doesn't make const. */
#pragma once
#include "align/work.h"
#include "device/device.h"
#include "device/team.h"

/* STAGE(name, GPU threads an item, lists of `work`...) */
// clang-format off
#define FOR_EACH_STAGE(STAGE) \
    STAGE(pack_read,           1, &work->reads, work->scores) \
    STAGE(list_adapter_word,   1, &work->trimming) \
    STAGE(trim_plain_pair,     1, &work->reads, work->scores, &work->trimming) \
    STAGE(trim_fragment,       1, &work->trimming, &work->reads, work->scores) \
    STAGE(trim_poly_a,         1, &work->reads, work->scores) \
    STAGE(search_seed,         1, work->scores, &work->seeds) \
    STAGE(budget_seeds,        1, &work->candidates, &work->seeds, work->scores) \
    STAGE(list_hits,           1, &work->seeds, &work->hits) \
    STAGE(open_branch,         1, &work->branches) \
    STAGE(follow_branch,       1, &work->branches, &work->seeds) \
    STAGE(count_children,      1, &work->branches) \
    STAGE(thin_branches,       1, &work->branches) \
    STAGE(list_children,       1, &work->branches) \
    STAGE(budget_edit_hits,    1, &work->branches, &work->seeds) \
    STAGE(flag_edit_hit,       1, &work->seeds, &work->hits) \
    STAGE(locate_hit,          1, &work->seeds, &work->candidates, &work->hits) \
    STAGE(flag_diagonal,       1, &work->hits) \
    STAGE(list_diagonal,       1, &work->hits) \
    STAGE(bind_candidates,     1, &work->seeds, &work->hits, &work->candidates) \
    STAGE(score_candidate,     1, &work->seeds, &work->hits, &work->candidates) \
    STAGE(extend_candidate,    1, &work->candidates, work->scores) \
    STAGE(swap_conversion,     1, &work->reads, work->scores, work->trial_scores) \
    STAGE(choose_conversion,   1, work->trial_scores, &work->reads, work->scores) \
    STAGE(join_candidate,      1, &work->candidates, work->scores) \
    STAGE(triage_read,         1, &work->seeds, &work->hits, work->scores, &work->candidates, &work->reseeded) \
    STAGE(take_seeded_read,    1, &work->seeded, &work->reads, &work->candidates, work->scores) \
    STAGE(shortlist_candidate, 1, &work->candidates, work->scores, &work->shortlist) \
    STAGE(cut_shortlist,       1, &work->candidates, &work->shortlist, work->scores, &work->alignments) \
    STAGE(align_shortlist,     1, &work->candidates, &work->shortlist, work->scores, &work->alignments, &work->bands) \
    STAGE(list_band_winner,    1, &work->band_grid, &work->band_winners) \
    STAGE(trace_band,          1, &work->band_grid, &work->alignments, &work->cigars) \
    STAGE(chain_alignment,     1, &work->candidates, &work->alignments, &work->cigars, &work->unfinished) \
    STAGE(finish_chain,        1, &work->candidates, &work->unfinished, &work->alignments, &work->cigars) \
    STAGE(join_alignment,      1, &work->alignments, work->scores, &work->rescues) \
    STAGE(plan_rescue,         1, work->scores, &work->alignments, &work->rescues) \
    STAGE(rescue_mate,         GPU_TEAM_SIZE, work->scores, &work->rescues, &work->alignments, &work->bands, \
          &work->tasks) \
    STAGE(chain_rescued,       1, &work->candidates, &work->rescues, &work->alignments, &work->cigars, \
          &work->unfinished) \
    STAGE(plan_window,         1, work->scores, &work->alignments, &work->rescues, &work->tasks) \
    STAGE(narrow_winner,       1, &work->grid, &work->tasks, &work->winners) \
    STAGE(trace_winner,        1, &work->grid, &work->winners, work->scores, &work->alignments, &work->cigars) \
    STAGE(trace_task,          1, &work->grid, work->scores, &work->tasks, &work->alignments, &work->cigars) \
    STAGE(lift_alignment,      1, &work->alignments, &work->cigars) \
    STAGE(drop_partial_fit,    1, &work->alignments) \
    STAGE(drop_repeated_insertion, 1, &work->alignments) \
    STAGE(rate_alignment,      1, &work->alignments, work->likelihoods) \
    STAGE(rate_read,           1, &work->alignments, work->likelihoods, work->scores) \
    STAGE(pair_alignment,      1, &work->alignments, work->likelihoods, work->scores, work->pairings) \
    STAGE(choose_primaries,    1, work->scores, &work->alignments, work->likelihoods, work->pairings, work->primaries) \
    STAGE(keep_in_fragment,    1, work->primaries, &work->alignments) \
    STAGE(choose_records,      1, work->scores, &work->alignments, work->likelihoods, work->pairings, work->primaries, \
          &work->choices) \
    STAGE(write_placements,    1, &work->candidates, &work->alignments, work->likelihoods, &work->choices, \
          &work->placements) \
    STAGE(clip_insertions,     1, &work->placements) \
    STAGE(restore_poly_a,      1, &work->placements) \
    STAGE(restore_tails,       1, &work->placements)
// clang-format on

#define STAGE_CONSTANT(name, ...) STAGE_##name,
typedef enum { FOR_EACH_STAGE(STAGE_CONSTANT) STAGES } Stage;
#undef STAGE_CONSTANT

/* Alignment, compiled for one kind of device. Every kernel's arguments are a Work. */
typedef struct {
    Kernel stages[STAGES];
    Kernel fill_grid[2];  /* the DP of dp/dp.h, for scores alone and with a matrix */
    Kernel fill_bands[2]; /* that of dp/band_fill.h */
    int simd_lanes;       /* tasks that share a vector, or a packed word */
    int interleaved_bands;
    size_t grid_bytes;              /* what suits one DP pass: what a cache holds, or what fills a card */
    int (*dp_rows)(int max_length); /* a matrix's rows, padding included */
} AlignCode;

#ifdef __cplusplus
extern "C" {
#endif
DECLARE_CODE(AlignCode, align_code);
#ifdef __cplusplus
}
#endif
