/* The single-end engine, for a single read and for a mate on its own merits: each shortlisted candidate becomes an
 * alignment, and gets a DP in a window around its diagonal when a gap could better it. */
#pragma once
#include "align/candidates/shortlist.h"

HOST_DEVICE DpTask candidate_task(const Context *context, const CandidateList *candidates, const ReadScores *scores,
                                  const Candidate *candidate, const Alignment *alignment, uint32_t slot) {
    int min_score = candidate->score + 1, reach = max_gap(read_length(context, candidate->read));
    if (alignment->role == ROLE_COMPETING)
        min_score =
            max_int(min_score, needed_score(context, scores, candidate) - LONG_GAP_ALLOWANCE * context->settings.match);
    DpTask task = diagonal_task(context, alignment, slot, candidate->diagonal, reach, min_score);
    anchor_to_partner(context, candidates, scores, candidate, reach, &task);
    return task;
}

/* Stage, for each read. */
HOST_DEVICE void align_shortlist(const Context *context, const CandidateList *candidates, const Shortlist *shortlist,
                                 const ReadScores *scores, AlignmentList *alignments, TaskList *tasks, uint32_t read) {
    const ReadShortlist *own = &shortlist->reads[read];
    const ReadAlignments slots = alignments->reads[read];
    int competing_dps = lists_hits(&context->settings) ? role_capacity(&context->settings, ROLE_COMPETING) : MAX_DPS;
    int split_dps = MAX_SPLIT_DPS;
    for (uint32_t i = 0; i < slots.count; i++) {
        uint64_t key = shortlist->keys[candidates->reads[read].first + i];
        const Candidate *candidate = keyed_candidate(candidates, read, key);
        Segment segment = {candidate->score, candidate->begin, candidate->end, candidate->edits};
        Alignment alignment =
            ungapped_alignment(read, candidate->contig, candidate->reverse, candidate->diagonal, segment);
        Role role = (Role)(key >> KEY_ROLE_SHIFT);
        alignment.role = (uint8_t)role;
        bool at_cut = role == ROLE_COMPETING && key_priority(key) == own->cut_priority;
        alignment.copies = (uint8_t)min_int(UINT8_MAX, candidate->copies + (at_cut ? own->cut_copies : 0));
        alignments->items[slots.first + i] = alignment;
        if (candidate->bound > candidate->score && role != ROLE_SECONDARY &&
            (role == ROLE_SUPPLEMENTARY ? split_dps-- : competing_dps--) > 0)
            add_task(tasks, candidate_task(context, candidates, scores, candidate, &alignment, slots.first + i));
    }
}
