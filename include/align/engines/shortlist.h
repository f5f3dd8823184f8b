/* Choosing the candidates that become alignments. */
#pragma once
#include "align/engines/deep_dp.h"

/* A shortlist key, from the top: the role, the priority, a tie-breaker, the candidate's number among its read's. */
enum { KEY_ROLE_SHIFT = 62, KEY_PRIORITY_SHIFT = 46, KEY_NUMBER_BITS = 16, LOWEST_PRIORITY = 4 * NO_SCORE };

/* The score below which a candidate can neither win nor lower MAPQ. */
HOST_DEVICE int needed_score(const Context *context, const ReadScores *scores, const Candidate *candidate) {
    int needed = best_score(&scores[candidate->read]), margin = rival_margin(&context->settings);
    if (pairs_mates(context) && context->settings.deep_dp)
        needed =
            max_int(needed - context->settings.unpaired_penalty,
                    known_pair_score(context, scores, candidate->read) - mate_bound(context, scores, candidate, 0));
    return max_int(needed - margin, paired_threshold(context, candidate->read));
}

HOST_DEVICE uint64_t shortlist_key(const Context *context, const CandidateList *candidates, uint32_t number, Role role,
                                   int priority) {
    const Candidate *candidate = &candidates->items[number];
    uint64_t tie = tie_breaker(context, candidate->read, candidate->diagonal, candidate->reverse);
    return (uint64_t)role << KEY_ROLE_SHIFT | (uint64_t)(priority - LOWEST_PRIORITY) << KEY_PRIORITY_SHIFT |
           (tie >> (64 - KEY_PRIORITY_SHIFT) & ~low_bits(KEY_NUMBER_BITS)) |
           (number - candidates->reads[candidate->read].first);
}

/* Whether a neighbour's extension crosses a gap onto this candidate's bases, so that its DP serves for both. */
HOST_DEVICE bool is_absorbed(const CandidateList *candidates, uint32_t number) {
    const Candidate *own = &candidates->items[number];
    const ReadCandidates *read = &candidates->reads[own->read];
    int middle = (own->begin + own->end) / 2;
    for (int step = -1; step <= 1; step += 2) {
        for (uint32_t i = number + (uint32_t)step; i - read->first < read->count; i += (uint32_t)step) {
            const Candidate *other = &candidates->items[i];
            if (other->reverse != own->reverse || other->contig != own->contig ||
                distance(other->diagonal, own->diagonal) >= BAND_REACH)
                break;
            bool leads = other->known != own->known   ? other->known > own->known
                         : other->score != own->score ? other->score > own->score
                                                      : step < 0;
            if (leads && other->known_begin <= middle && middle < other->known_end &&
                (middle < other->begin || middle >= other->end))
                return true;
        }
    }
    return false;
}

/* Whether no DP can better the candidate's chain. */
HOST_DEVICE bool has_complete_chain(const Context *context, const Candidate *candidate) {
    return candidate->is_chained &&
           candidate->known >= perfect_score(context, candidate->read) - least_gap_cost(&context->settings);
}

/* Whether the candidate is the shorter exon of a neighbour's complete chain. */
HOST_DEVICE bool is_in_neighbours_chain(const Context *context, const CandidateList *candidates, uint32_t number) {
    const Candidate *own = &candidates->items[number];
    const ReadCandidates *read = &candidates->reads[own->read];
    if (!has_complete_chain(context, own))
        return false;
    for (int step = -1; step <= 1; step += 2) {
        uint32_t i = number + (uint32_t)step;
        const Candidate *other = &candidates->items[i - read->first < read->count ? i : number];
        if (other->reverse == own->reverse && other->contig == own->contig && other->known == own->known &&
            distance(other->diagonal, own->diagonal) <= context->settings.max_intron && other->score > own->score &&
            (step < 0 ? other->end - own->begin : own->end - other->begin) < FILTER_PIECE)
            return true;
    }
    return false;
}

/* Stage, for each candidate: gives it a role, or drops it. */
HOST_DEVICE void shortlist_candidate(const Context *context, const CandidateList *candidates, const ReadScores *scores,
                                     Shortlist *shortlist, uint32_t number) {
    const Candidate *candidate = &candidates->items[number];
    const Settings *settings = &context->settings;
    uint32_t read = candidate->read;
    if (!is_current(candidates, number) || candidate->bound == NO_SCORE)
        return;
    int raw =
        raw_score(context, read, candidate->reverse, candidate->known, candidate->known_begin, candidate->known_end);
    bool other_part = !same_part(known_interval(candidate, read_length(context, read)), best_interval(&scores[read]));
    bool only_a_part = other_part && raw >= score_threshold(context, read) && candidate->partner_bound == NO_SCORE &&
                       candidate->bound < candidates->reads[read].best_bound;
    Role role = other_part ? ROLE_SUPPLEMENTARY : ROLE_SECONDARY;
    int priority = candidate->known;
    if (!only_a_part && min_int(candidate->bound, candidate->expected + EXPECTED_SCORE_SLACK * settings->match) >=
                            needed_score(context, scores, candidate)) {
        role = ROLE_COMPETING;
        priority = candidate->expected + mate_bound(context, scores, candidate,
                                                    UNSEEN_MATE_MISMATCHES * (settings->match + settings->mismatch));
    } else if (!only_a_part && raw < settings->seed_length * settings->match) {
        return;
    }
    if (is_absorbed(candidates, number) || is_in_neighbours_chain(context, candidates, number))
        return;
    uint64_t key = shortlist_key(context, candidates, number, role, priority);
    if (role == ROLE_SECONDARY && 100 * candidate->known < ALTERNATIVE_PERCENT * best_score(&scores[read]))
        raise_key(&shortlist->reads[read].best_leftover, key);
    else
        shortlist->keys[candidates->reads[read].first + claim(&shortlist->reads[read].count, 1)] = key;
}

/* Replaces the key at `at`, in a heap with the smallest first. */
HOST_DEVICE void sift_down(uint64_t *heap, int size, int at, uint64_t key) {
    for (int child = 2 * at + 1; child < size; at = child, child = 2 * at + 1) {
        child += child + 1 < size && heap[child + 1] < heap[child];
        if (heap[child] > key)
            break;
        heap[at] = heap[child];
    }
    heap[at] = key;
}

/* Moves the smallest of the heap to `outside`, and takes in the key that was there. */
HOST_DEVICE void swap_smallest(uint64_t *heap, int size, uint64_t *outside) {
    uint64_t key = *outside;
    *outside = heap[0];
    sift_down(heap, size, 0, key);
}

/* Moves the `keep` largest of `count` keys to the front, largest first. Returns how many that is. */
HOST_DEVICE int keep_largest(uint64_t *keys, int count, int keep) {
    int kept = min_int(count, keep);
    for (int at = kept / 2 - 1; at >= 0; at--)
        sift_down(keys, kept, at, keys[at]);
    for (int i = kept; i < count; i++)
        if (keys[i] > keys[0])
            swap_smallest(keys, kept, &keys[i]);
    for (int size = kept - 1; size > 0; size--)
        swap_smallest(keys, size, &keys[size]);
    return kept;
}

HOST_DEVICE int role_capacity(const Settings *settings, int role) {
    if (role == ROLE_COMPETING)
        return competing_room(settings);
    return role == ROLE_SUPPLEMENTARY ? MAX_PART_CANDIDATES : MAX_SECONDARY;
}

HOST_DEVICE const Candidate *keyed_candidate(const CandidateList *candidates, uint32_t read, uint64_t key) {
    return &candidates->items[candidates->reads[read].first + (key & low_bits(KEY_NUMBER_BITS))];
}

HOST_DEVICE Role key_role(uint64_t key) {
    return (Role)(key >> KEY_ROLE_SHIFT);
}

HOST_DEVICE int key_priority(uint64_t key) {
    return (int)(key >> KEY_PRIORITY_SHIFT & 0xffff);
}

/* Each role has its own room, and so has each other part of a split read, so that a repeat in one can't hide another.
 * Moves the keys that share the room of the next one to the front: the best of the first role that is left. Returns how
 * many they are. */
HOST_DEVICE int gather_room(const Context *context, const CandidateList *candidates, uint32_t read, uint64_t *keys,
                            int count) {
    const uint64_t roles = ~low_bits(KEY_ROLE_SHIFT);
    uint64_t next = keys[0];
    for (int i = 1; i < count; i++)
        next = (keys[i] ^ roles) > (next ^ roles) ? keys[i] : next;
    int length = read_length(context, read), found = 0;
    for (int i = 0; i < count; i++) {
        uint64_t key = keys[i];
        if (key_role(key) == key_role(next) &&
            (key_role(key) != ROLE_SUPPLEMENTARY ||
             same_part(known_interval(keyed_candidate(candidates, read, key), length),
                       known_interval(keyed_candidate(candidates, read, next), length)))) {
            keys[i] = keys[found];
            keys[found++] = key;
        }
    }
    return found;
}

/* Where the cap on rescues falls among equals, those before it are a sample of them all. */
HOST_DEVICE void account_for_sample(const uint64_t *keys, int count, ReadShortlist *own) {
    int equals = 0, sampled = 0;
    own->cut_priority = key_priority(keys[MAX_RESCUES]);
    for (int i = 0; i < count; i++) {
        equals += key_priority(keys[i]) == own->cut_priority;
        sampled = i < MAX_RESCUES ? equals : sampled;
    }
    own->cut_copies = sampled ? log_of((uint64_t)equals) - log_of((uint64_t)sampled) : 0;
}

/* Stage, for each read: sorts its shortlist by role and priority, cuts it, and takes slots for what is left. Competing
 * candidates that are cut are as good as unseen. */
HOST_DEVICE void cut_shortlist(const Context *context, const CandidateList *candidates, Shortlist *shortlist,
                               ReadScores *scores, AlignmentList *alignments, uint32_t read) {
    ReadShortlist *own = &shortlist->reads[read];
    uint64_t *keys = &shortlist->keys[candidates->reads[read].first];
    int count = (int)own->count, done = 0, kept = 0;
    if (own->best_leftover)
        keys[count++] = own->best_leftover;
    for (int parts = 0; done < count;) {
        int found = gather_room(context, candidates, read, keys + done, count - done);
        Role role = key_role(keys[done]);
        parts += role == ROLE_SUPPLEMENTARY;
        if (role == ROLE_SUPPLEMENTARY && parts > MAX_SUPPLEMENTARY) {
            done += found;
            continue;
        }
        int taken = keep_largest(keys + done, found, role_capacity(&context->settings, role));
        if (role == ROLE_COMPETING && found > MAX_RESCUES)
            account_for_sample(keys, found, own);
        for (int i = taken; role == ROLE_COMPETING && i < found; i++)
            scores[read].best_cut =
                (int16_t)max_int(scores[read].best_cut, keyed_candidate(candidates, read, keys[i])->known);
        for (int i = 0; i < taken; i++)
            keys[kept++] = keys[done + i];
        done += found;
    }
    own->count = (uint32_t)kept;
    for (uint32_t i = 0; i < own->count; i++)
        kept += keyed_candidate(candidates, read, keys[i])->has_second_part;
    ReadAlignments slots = {kept ? claim(alignments->total, (uint32_t)kept) : 0, (uint32_t)kept, 0};
    alignments->reads[read] = slots;
}
