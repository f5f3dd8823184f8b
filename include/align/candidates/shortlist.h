/* Choosing the candidates that become alignments, and those among them that get a DP.
 *
 * For a single read, and for a mate on its own merits, this is the single-end engine. A candidate that matters only
 * because it joins one of the mate's goes to deep DP, under anchors from its partner. */
#pragma once
#include "align/candidates/candidates.h"
#include "align/dp/alignment.h"
#include "align/dp/dp.h"

/* A shortlist key, from the top: the role, the priority, a tie-breaker, the candidate's number among its read's. */
enum { KEY_ROLE_SHIFT = 62, KEY_PRIORITY_SHIFT = 46, KEY_NUMBER_BITS = 16 };

HOST_DEVICE bool pairs_mates(const Work *work) {
    return work->paired && work->settings.pair_mates;
}

/* What the mate could add to a candidate. An unseen mate is a bound, so for ranking it is taken `doubt` lower. */
HOST_DEVICE int mate_hope(const Work *work, const Candidate *candidate, int doubt) {
    if (!pairs_mates(work))
        return 0;
    const ReadState *mate = &work->states[candidate->read ^ 1];
    int apart = max_int(mate->best_score, unmapped_score(work, candidate->read ^ 1)) - work->settings.unpaired_penalty;
    int rescued = work->settings.rescue ? mate->unseen - doubt : NO_SCORE;
    return max_int(max_int(apart, rescued), candidate->partner_hope);
}

/* The score below which a candidate can neither win nor lower MAPQ. */
HOST_DEVICE int needed_score(const Work *work, const Candidate *candidate) {
    int needed = work->states[candidate->read].best_score, margin = rival_margin(&work->settings);
    if (pairs_mates(work) && work->settings.deep_dp)
        needed = max_int(needed - work->settings.unpaired_penalty,
                         known_pair_score(work, candidate->read) - mate_hope(work, candidate, 0));
    return max_int(needed - margin, paired_threshold(work, candidate->read));
}

HOST_DEVICE uint64_t shortlist_key(const Work *work, uint32_t number, Role role, int priority) {
    const Candidate *candidate = &work->candidates[number];
    uint64_t tie = tie_breaker(work, candidate->read, candidate->diagonal, candidate->reverse);
    return (uint64_t)role << KEY_ROLE_SHIFT | (uint64_t)(priority - 4 * NO_SCORE) << KEY_PRIORITY_SHIFT |
           (tie >> (64 - KEY_PRIORITY_SHIFT) & ~low_bits(KEY_NUMBER_BITS)) |
           (number - work->states[candidate->read].first_candidate);
}

/* Stage, for each candidate: gives it a role, or drops it. */
HOST_DEVICE void shortlist_candidate(const Work *work, uint32_t number) {
    const Candidate *candidate = &work->candidates[number];
    const Settings *settings = &work->settings;
    uint32_t read = candidate->read;
    ReadState *state = &work->states[read];
    if (!is_current(work, number) || candidate->hope == NO_SCORE)
        return;
    int raw = raw_score(work, read, candidate->reverse, candidate->score, candidate->begin, candidate->end);
    Stretch stretch = stretch_of(candidate->begin, candidate->end, candidate->reverse, read_length(work, read));
    uint64_t key;
    if (raw >= score_threshold(work, read) && !same_part(stretch, key_stretch(state->best_stretch)) &&
        candidate->partner_hope == NO_SCORE && candidate->hope < state->best_hope) {
        key = shortlist_key(work, number, ROLE_PART, candidate->score);
    } else if (min_int(candidate->hope, candidate->promise + PROMISE_SLACK * settings->match) >=
               needed_score(work, candidate)) {
        int doubt = 2 * (settings->match + settings->mismatch);
        key = shortlist_key(work, number, ROLE_CONTENDER, candidate->promise + mate_hope(work, candidate, doubt));
    } else if (raw >= settings->seed_length * settings->match) {
        key = shortlist_key(work, number, ROLE_BYSTANDER, candidate->score);
        if (100 * candidate->score < ALTERNATIVE_PERCENT * state->best_score) {
            raise_key(&state->best_leftover, key);
            return;
        }
    } else {
        return;
    }
    work->shortlist[state->first_candidate + claim(&state->shortlisted, 1)] = key;
}

/* Moves the `keep` largest of `count` keys to the front, largest first. Returns how many that is. */
HOST_DEVICE int keep_largest(uint64_t *keys, int count, int keep) {
    for (int i = 1; i < count; i++) {
        uint64_t key = keys[i];
        int at = min_int(i, keep - 1);
        if (key < keys[at])
            continue;
        keys[i] = keys[at];
        for (; at > 0 && keys[at - 1] < key; at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
    return min_int(count, keep);
}

HOST_DEVICE int move_role_to_front(uint64_t *keys, int count, int role) {
    int found = 0;
    for (int i = 0; i < count; i++) {
        uint64_t key = keys[i];
        if ((int)(key >> KEY_ROLE_SHIFT) == role) {
            keys[i] = keys[found];
            keys[found++] = key;
        }
    }
    return found;
}

HOST_DEVICE bool lists_hits(const Settings *settings) {
    return settings->report == REPORT_ALL_VALID || settings->report == REPORT_ALL_BEST;
}

HOST_DEVICE int role_capacity(const Settings *settings, int role) {
    if (role == ROLE_CONTENDER)
        return MAX_CONTENDERS + (lists_hits(settings) ? settings->max_hits : 0);
    return role == ROLE_PART ? MAX_PARTS : max_int(MAX_BYSTANDERS, settings->max_alternatives + 2);
}

HOST_DEVICE const Candidate *keyed_candidate(const Work *work, const ReadState *state, uint64_t key) {
    return &work->candidates[state->first_candidate + (key & low_bits(KEY_NUMBER_BITS))];
}

HOST_DEVICE int key_priority(uint64_t key) {
    return (int)(key >> KEY_PRIORITY_SHIFT & 0xffff);
}

/* Contenders that are cut are as good as unseen. Where the cap on rescues falls among equals, those before it are a
 * sample of them all. */
HOST_DEVICE void account_for_cut(const Work *work, ReadState *state, const uint64_t *keys, int count, int kept) {
    int equals = 0, sampled = 0;
    state->cut_priority = key_priority(keys[MAX_RESCUES]);
    for (int i = 0; i < count; i++) {
        equals += key_priority(keys[i]) == state->cut_priority;
        sampled = i < MAX_RESCUES ? equals : sampled;
        if (i >= kept)
            state->unseen = max_int(state->unseen, keyed_candidate(work, state, keys[i])->score);
    }
    state->cut_copies = sampled ? log_points((uint64_t)equals) - log_points((uint64_t)sampled) : 0;
}

/* Stage, for each read: sorts its shortlist by role and priority, cuts it, and takes slots for what is left. */
HOST_DEVICE void cut_shortlist(const Work *work, uint32_t read) {
    ReadState *state = &work->states[read];
    uint64_t *keys = &work->shortlist[state->first_candidate];
    int count = (int)state->shortlisted, done = 0, kept = 0;
    if (state->best_leftover)
        keys[count++] = state->best_leftover;
    for (int role = 0; role < ROLES; role++) {
        int found = move_role_to_front(keys + done, count - done, role);
        int taken = keep_largest(keys + done, found, role_capacity(&work->settings, role));
        if (role == ROLE_CONTENDER && found > MAX_RESCUES)
            account_for_cut(work, state, keys, found, taken);
        for (int i = 0; i < taken; i++)
            keys[kept++] = keys[done + i];
        done += found;
    }
    state->alignment_count = (uint32_t)kept;
    state->first_alignment = kept ? claim(&work->counts->alignments, (uint32_t)kept) : 0;
}

HOST_DEVICE void add_candidate_task(const Work *work, const Candidate *candidate, uint32_t slot, Role role) {
    const Settings *settings = &work->settings;
    int min_score = candidate->score + 1, reach = max_gap(read_length(work, candidate->read));
    if (role == ROLE_CONTENDER)
        min_score = max_int(min_score, needed_score(work, candidate) - LONG_GAP_ALLOWANCE * settings->match);
    DpTask task = diagonal_task(work, slot, candidate->diagonal, reach, min_score);
    bool deep = candidate->partner_hope > NO_SCORE &&
                candidate->hope < work->states[candidate->read].best_score - rival_margin(settings);
    if (deep) {
        const Candidate *partner = keyed_candidate(work, &work->states[candidate->read ^ 1], candidate->partner);
        MateRange range = mate_range(&work->model, candidate_five_prime(partner), partner->reverse);
        range.first -= reach; /* the partner's own DP may yet move its end */
        range.last += reach;
        anchor_task(&task, range);
    }
    add_task(work, task);
}

/* Stage, for each read: turns its shortlist into ungapped alignments, and DP tasks that may better them. */
HOST_DEVICE void adopt_shortlist(const Work *work, uint32_t read) {
    ReadState *state = &work->states[read];
    int contender_dps = lists_hits(&work->settings) ? role_capacity(&work->settings, ROLE_CONTENDER) : MAX_DPS;
    int part_dps = MAX_PART_DPS;
    for (uint32_t i = 0; i < state->alignment_count; i++) {
        uint64_t key = work->shortlist[state->first_candidate + i];
        const Candidate *candidate = keyed_candidate(work, state, key);
        Segment segment = {candidate->score, candidate->begin, candidate->end, candidate->edits};
        Alignment alignment =
            ungapped_alignment(read, candidate->contig, candidate->reverse, candidate->diagonal, segment);
        Role role = (Role)(key >> KEY_ROLE_SHIFT);
        alignment.role = (uint8_t)role;
        bool at_cut = role == ROLE_CONTENDER && key_priority(key) == state->cut_priority;
        alignment.copies = (uint8_t)min_int(UINT8_MAX, candidate->copies + (at_cut ? state->cut_copies : 0));
        work->alignments[state->first_alignment + i] = alignment;
        if (candidate->hope > candidate->score && role != ROLE_BYSTANDER &&
            (role == ROLE_PART ? part_dps-- : contender_dps--) > 0)
            add_candidate_task(work, candidate, state->first_alignment + i, role);
    }
}
