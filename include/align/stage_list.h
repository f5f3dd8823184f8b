/* Every stage, by the name of its function. Both back ends make their loops and kernels from this list. */
#pragma once

#define FOR_EACH_STAGE(STAGE)                                                                                          \
    STAGE(mark_qgram)                                                                                                  \
    STAGE(count_qgroup)                                                                                                \
    STAGE(place_qgram)                                                                                                 \
    STAGE(pack_read)                                                                                                   \
    STAGE(search_seed)                                                                                                 \
    STAGE(budget_seeds)                                                                                                \
    STAGE(list_hits)                                                                                                   \
    STAGE(count_mismatch_hits)                                                                                         \
    STAGE(list_mismatch_hits)                                                                                          \
    STAGE(locate_hit)                                                                                                  \
    STAGE(flag_diagonal)                                                                                               \
    STAGE(list_diagonal)                                                                                               \
    STAGE(bind_candidates)                                                                                             \
    STAGE(score_candidate)                                                                                             \
    STAGE(join_candidate)                                                                                              \
    STAGE(swap_conversion)                                                                                             \
    STAGE(choose_conversion)                                                                                           \
    STAGE(triage_read)                                                                                                 \
    STAGE(rebase_candidates)                                                                                           \
    STAGE(shortlist_candidate)                                                                                         \
    STAGE(cut_shortlist)                                                                                               \
    STAGE(adopt_shortlist)                                                                                             \
    STAGE(narrow_winner)                                                                                               \
    STAGE(trace_winner)                                                                                                \
    STAGE(trace_task)                                                                                                  \
    STAGE(join_alignment)                                                                                              \
    STAGE(plan_rescue)                                                                                                 \
    STAGE(rescue_mate)                                                                                                 \
    STAGE(weigh_alignment)                                                                                             \
    STAGE(pair_alignment)                                                                                              \
    STAGE(report_fragment)

#define STAGE_CONSTANT(name) STAGE_##name,
typedef enum { FOR_EACH_STAGE(STAGE_CONSTANT) STAGES } Stage;
#undef STAGE_CONSTANT

/* See core/team.h. */
#define STAGE_HAS_TEAMS(stage) ((stage) == STAGE_rescue_mate)
