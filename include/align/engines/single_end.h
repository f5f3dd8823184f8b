/* The single-end engine, for a single read and for a mate on its own merits: each shortlisted candidate becomes an
 * alignment, and gets a DP around its diagonal when a gap could better it. */
#pragma once
#include "align/dp/band.h"
#include "align/engines/shortlist.h"

HOST_DEVICE void add_second_part(const Context *context, const Candidate *candidate, AlignmentList *alignments,
                                 uint32_t slot) {
    Alignment *part = &alignments->items[slot];
    *part = ungapped_alignment(candidate->read, candidate->contig, candidate->reverse, candidate->diagonal,
                               second_part(context, candidate));
    part->is_other_part = true;
    part->copies = candidate->copies;
}

/* Stage, for each read. */
HOST_DEVICE void align_shortlist(const Context *context, const CandidateList *candidates, const Shortlist *shortlist,
                                 const ReadScores *scores, AlignmentList *alignments, BandList *bands, uint32_t read) {
    const Settings *settings = &context->settings;
    const ReadShortlist *own = &shortlist->reads[read];
    const ReadAlignments slots = alignments->reads[read];
    int searches = piece_searches(settings);
    for (uint32_t i = 0, spare = slots.first + own->count; i < own->count; i++) {
        uint64_t key = shortlist->keys[candidates->reads[read].first + i];
        const Candidate *candidate = keyed_candidate(candidates, read, key);
        Alignment alignment = ungapped_alignment(read, candidate->contig, candidate->reverse, candidate->diagonal,
                                                 candidate_segment(candidate));
        Role role = key_role(key);
        alignment.is_other_part = role == ROLE_SUPPLEMENTARY;
        bool at_cut = role == ROLE_COMPETING && key_priority(key) == own->cut_priority;
        alignment.copies = (uint8_t)min_int(UINT8_MAX, candidate->copies + (at_cut ? own->cut_copies : 0));
        /* A read that known junctions explain needs no search for new ones. */
        bool is_explained = has_complete_chain(context, candidate);
        searches = is_explained && splices(settings) ? 0 : searches;
        if ((role == ROLE_SECONDARY ? candidate->known : candidate->bound) > candidate->score) {
            if (role == ROLE_COMPETING) {
                alignment.least_useful = (int16_t)max_int(NO_SCORE, needed_score(context, scores, candidate) -
                                                                        GAP_ALLOWANCE * settings->match);
                alignment.seeks_pieces = searches-- > 0;
            }
            /* A band holds only a part of a chain. */
            int useful = candidate->is_chained ? (int)NO_SCORE : min_int(candidate->known, alignment.least_useful);
            if (!is_explained)
                add_band_task(context, &alignment, slots.first + i, max_int(candidate->score + 1, useful), bands);
        }
        alignments->items[slots.first + i] = alignment;
        if (candidate->has_second_part)
            add_second_part(context, candidate, alignments, spare++);
    }
}
