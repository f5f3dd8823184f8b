/* The single-end engine, for a single read and for a mate on its own merits: each shortlisted candidate becomes an
 * alignment, and gets a DP around its diagonal when a gap could better it. */
#pragma once
#include "align/candidates/shortlist.h"
#include "align/dp/band.h"

HOST_DEVICE void add_second_part(const Context *context, const Candidate *candidate, AlignmentList *alignments,
                                 uint32_t slot) {
    Alignment *part = &alignments->items[slot];
    *part = ungapped_alignment(candidate->read, candidate->contig, candidate->reverse, candidate->diagonal,
                               second_part(context, candidate));
    part->role = ROLE_SUPPLEMENTARY;
    part->copies = candidate->copies;
}

/* Stage, for each read. */
HOST_DEVICE void align_shortlist(const Context *context, const CandidateList *candidates, const Shortlist *shortlist,
                                 const ReadScores *scores, AlignmentList *alignments, BandList *bands, uint32_t read) {
    const Settings *settings = &context->settings;
    const ReadShortlist *own = &shortlist->reads[read];
    const ReadAlignments slots = alignments->reads[read];
    int wide_dps = lists_hits(settings) ? role_capacity(settings, ROLE_COMPETING) : MAX_WIDE_DPS;
    for (uint32_t i = 0, spare = slots.first + own->count; i < own->count; i++) {
        uint64_t key = shortlist->keys[candidates->reads[read].first + i];
        const Candidate *candidate = keyed_candidate(candidates, read, key);
        Segment segment = {candidate->score, candidate->begin, candidate->end, candidate->edits};
        Alignment alignment =
            ungapped_alignment(read, candidate->contig, candidate->reverse, candidate->diagonal, segment);
        Role role = (Role)(key >> KEY_ROLE_SHIFT);
        alignment.role = (uint8_t)role;
        bool at_cut = role == ROLE_COMPETING && key_priority(key) == own->cut_priority;
        alignment.copies = (uint8_t)min_int(UINT8_MAX, candidate->copies + (at_cut ? own->cut_copies : 0));
        if ((role == ROLE_SECONDARY ? candidate->known : candidate->bound) > candidate->score) {
            if (role == ROLE_COMPETING) {
                alignment.least_useful = (int16_t)max_int(NO_SCORE, needed_score(context, scores, candidate) -
                                                                        LONG_GAP_ALLOWANCE * settings->match);
                alignment.wide_dp = wide_dps-- > 0 ? WIDE_DP_IF_GAP : WIDE_DP_NEVER;
            }
            int min_score = max_int(candidate->score + 1, min_int(candidate->known, alignment.least_useful));
            add_band_task(context, &alignment, slots.first + i, min_score, bands);
        }
        alignments->items[slots.first + i] = alignment;
        if (candidate->has_second_part)
            add_second_part(context, candidate, alignments, spare++);
    }
}
