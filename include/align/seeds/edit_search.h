/* The search for every hit within a number of edits, for the short-read presets and for --max-mismatches.
 *
 * A read is cut into parts, which share out one edit more than it may have, less one for each part. So some part has no
 * more than its share. A search of the FM-index starts from each part, and runs on towards the read's far end.
 *
 * The search goes by levels, with a thread for each branch. A branch only follows the read, and each edit that it could
 * have made becomes a branch of the next level. So no thread works long, and the best hits come first: only those
 * within one rank of them matter to MAPQ. A branch's first bases cost one look-up in the q-groups, and once it has few
 * rows, the rest of the read is compared with the reference there. */
#pragma once
#include "align/seeds/edit_check.h"
#include "align/seeds/hits.h"

enum {
    MAX_MISMATCHES = 4,
    SHORTER_PART = 6,  /* a part whose share is one edit less can be about this many bases shorter, at the same cost */
    CHECKED_ROWS = 32, /* of a string, at most. With two edits left, half as many are cheaper to check than to follow */
    FEW_ROWS = 3,      /* So are these, with one edit left, */
    UNLIKELY_DEPTH = 5,     /* once they have lasted this far past the look-up, */
    SHORT_WALK = 64,        /* and with none, if more than this many bases remain */
    MAX_BRANCHES = 1 << 16, /* a read and level; only a poor fit to a large repeat family has more */
    KEPT_HITS = 512,        /* a read, the best first; a place may be found several times */
};

enum { NO_GAP, IN_DELETION, IN_INSERTION, PAST_GAP };

#define NOT_LOOKED_UP UINT32_MAX

HOST_DEVICE int most_edits(const Settings *settings, int length) {
    return limits_edits(settings) ? allowed_edits(length) : settings->max_mismatches;
}

/* With two parts, both searches span the whole read, so no hit of a repeat is left to a sample. */
HOST_DEVICE int part_count(const Settings *settings, int length) {
    return min_int(most_edits(settings, length) / 2 + 1, limits_edits(settings) ? MAX_EDITS : 2);
}

HOST_DEVICE uint32_t kept_hits(const Settings *settings) {
    return limits_edits(settings) ? KEPT_HITS + (lists_hits(settings) ? 8U * (uint32_t)settings->max_hits : 0)
                                  : 2U * EXHAUSTIVE_HITS;
}

/* A part's search goes leftwards from `end`. Odd parts lie on the reverse strand, so both halves go towards the middle.
 * It need only find the hits in which every earlier part exceeds its share. */
typedef struct {
    int begin, end, share;
    int limit;                   /* less the edits of the earlier parts that lie after `end` */
    int reserved, reserved_rows; /* the edits of the others, and their bases */
} EditPart;

HOST_DEVICE EditPart edit_part(const Settings *settings, int length, int number, int limit) {
    int parts = part_count(settings, length), is_uneven = most_edits(settings, length) % 2 == 0;
    int size = min_int(length, (length + is_uneven * SHORTER_PART) / parts), end = length - number / 2 * size;
    EditPart part = {end - (number + 1 < parts ? size : length - number * size),
                     end,
                     (limit - number) / parts,
                     number > limit ? -1 : limit,
                     0,
                     (number + 1) / 2 * size};
    for (int earlier = 0; earlier < number; earlier++) {
        int edits = (limit - earlier) / parts + 1, is_ahead = (number - earlier) % 2;
        part.reserved += is_ahead ? edits : 0;
        part.limit -= is_ahead ? 0 : edits;
    }
    return part;
}

HOST_DEVICE int edits_left(EditPart part, Branch branch) {
    int limit = part.limit - (branch.begin > part.reserved_rows ? part.reserved : 0);
    return (branch.begin > part.begin ? min_int(part.share, limit) : limit) - branch.edits;
}

/* Until it is looked up, a branch's `row` is its bases' code. */
HOST_DEVICE Branch longer_branch(const Context *context, Branch branch, int base) {
    if (branch.count == NOT_LOOKED_UP) {
        branch.row |= (uint64_t)base << 2 * branch.depth;
    } else {
        Interval rows = {branch.row, branch.row + branch.count};
        rows = extend_left(&context->fm, rows, base);
        branch.row = rows.begin, branch.count = (uint32_t)(rows.end - rows.begin);
    }
    branch.depth += branch.depth <= MAX_Q + UNLIKELY_DEPTH;
    return branch;
}

HOST_DEVICE void look_up_branch(const Context *context, Branch *branch) {
    int q = context->qgroups.q <= branch->depth ? context->qgroups.q : 0;
    Interval rows = {0, context->fm.rows};
    if (q > 0)
        rows = qgram_rows(&context->qgroups, &context->fm, (uint32_t)(branch->row & low_bits(2 * q)));
    for (int i = q; i < branch->depth; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): it is looked up by a depth of MAX_Q
        rows = extend_left(&context->fm, rows, (int)(branch->row >> 2 * i & 3));
    branch->row = rows.begin;
    branch->count = (uint32_t)min_int64((int64_t)(rows.end - rows.begin), NOT_LOOKED_UP - 1);
}

/* The branches that one has for the next level: they are listed, or only counted. */
typedef struct {
    Branch *items;
    uint32_t count;
} Children;

HOST_DEVICE void add_child(Children *children, Branch child, int read_bases, int edits, int gap) {
    child.begin = (uint16_t)(child.begin - read_bases);
    child.edits = (uint8_t)(child.edits + edits);
    child.gap = (uint8_t)gap;
    if (child.count > 0 && children->items)
        children->items[children->count] = child;
    children->count += child.count > 0;
}

/* The edits at the read's base `own`. Deleting a base like it is the same as deleting one a base further on. */
HOST_DEVICE void add_edits(const Context *context, Branch branch, int length, int own, bool may_edit, bool may_gap,
                           Children *children) {
    bool may_delete = may_gap && branch.gap <= IN_DELETION;
    for (int base = 0; base < 4; base++) {
        bool is_free = is_damage(context->settings.edit_limit, length, branch.begin - 1, own, base);
        if (!(may_edit || is_free) || (base == own && !(may_delete && (branch.gap || branch.begin == GAP_FREE_END))))
            continue;
        Branch longer = longer_branch(context, branch, base);
        if (base != own)
            add_child(children, longer, 1, !is_free, branch.gap ? PAST_GAP : NO_GAP);
        if (may_delete)
            add_child(children, longer, 0, 1, IN_DELETION);
    }
    if (may_gap && (branch.gap == NO_GAP || branch.gap == IN_INSERTION) && branch.begin > GAP_FREE_END)
        add_child(children, branch, 1, 1, IN_INSERTION);
}

HOST_DEVICE uint32_t taken_rows(const Settings *settings, uint32_t count) {
    bool wants_all = lists_hits(settings) || !limits_edits(settings);
    return (uint32_t)min_int64(count, wants_all ? kept_hits(settings) / 2 : (uint32_t)CHECKED_ROWS);
}

HOST_DEVICE uint64_t sampled_row(const Branch *branch, uint32_t number, uint32_t taken) {
    return branch->row + ((uint64_t)number * branch->count + mix64(branch->row) % branch->count) / taken;
}

/* Follows the read, and returns the branch where it ended: with no rows, or with those that are to be checked. Where
 * all hits are wanted, each row of a frequent string becomes a branch. */
HOST_DEVICE Branch walk_branch(const Context *context, Branch branch, Children *children) {
    const Settings *settings = &context->settings;
    const BaseWord *strand = strand_words(context, branch.read, branch.part % 2);
    const int length = read_length(context, branch.read);
    const int look_up_depth = min_int(MAX_Q, highest_bit(context->fm.rows) / 2); /* nearly all shorter strings occur */
    const int damaged = overlooks_damage(settings->edit_limit, length) ? DAMAGED_BASES : 0;
    const EditPart gapped = edit_part(settings, length, branch.part, branch.rank_limit - 1);
    const EditPart part =
        branch.gap ? gapped
                   : edit_part(settings, length, branch.part, min_int(branch.rank_limit, most_edits(settings, length)));
    for (;; branch.begin--, branch.gap = branch.gap ? PAST_GAP : NO_GAP) {
        int left = edits_left(part, branch);
        if (left < 0)
            branch.count = 0;
        if (branch.count == NOT_LOOKED_UP && (branch.depth == look_up_depth || branch.begin == 0))
            look_up_branch(context, &branch);
        bool is_lasting = branch.depth >= look_up_depth + UNLIKELY_DEPTH && (left > 0 || branch.begin > SHORT_WALK);
        if (branch.begin == 0 || branch.count <= (left > 1 ? CHECKED_ROWS / 2U : is_lasting ? (uint32_t)FEW_ROWS : 0U))
            break;
        int own = base_at(strand, branch.begin - 1);
        bool may_gap = limits_edits(settings) && edits_left(gapped, branch) > 0 && branch.begin >= GAP_FREE_END &&
                       branch.begin <= min_int(part.end - 1, length - GAP_FREE_END);
        if (left > 0 || branch.begin <= damaged || branch.begin > length - damaged)
            add_edits(context, branch, length, own, left > 0, may_gap, children);
        if (own == BASE_N)
            branch.count = 0;
        else
            branch = longer_branch(context, branch, own);
    }
    uint32_t taken = branch.count > CHECKED_ROWS ? taken_rows(settings, branch.count) : 0;
    for (uint32_t i = 0; taken > CHECKED_ROWS && i < taken; i++) {
        Branch one = branch;
        one.row = sampled_row(&branch, i, taken), one.count = 1;
        add_child(children, one, 0, 0, branch.gap);
    }
    return branch;
}

/* A read has a seed for each rank, which counts its hits and the places that those stand for. */
HOST_DEVICE void check_row(const Context *context, const Branch *branch, uint64_t row, uint32_t places,
                           BranchList *list, SeedList *seeds) {
    const Reference *reference = &context->reference;
    const Settings *settings = &context->settings;
    int length = read_length(context, branch->read);
    int64_t diagonal = locate_row(&context->fm, row) - branch->begin;
    bool flipped = diagonal >= reference->length, reverse = flipped != (branch->part % 2 == 1);
    diagonal = flipped ? 2 * reference->length - diagonal - length : diagonal;
    if (diagonal + length <= REFERENCE_MARGIN || diagonal >= reference->length - REFERENCE_MARGIN)
        return;
    Strand strand = strand_of(context, branch->read, reverse);
    ReadInterval whole = {0, length};
    int most = most_edits(settings, length);
    EditFit fit = best_edit_fit(context, &strand, whole, diagonal, most, branch->rank_limit);
    if (fit.rank > branch->rank_limit) {
        /* An inner part's search has a hit if its own rows fit. DP may then find a second gap in the others. */
        if (branch->part < 2 || branch->rank_limit <= most)
            return;
        EditPart part = edit_part(settings, length, branch->part, most);
        fit = best_edit_fit(context, &strand, interval_on_strand(0, part.end, flipped, length), diagonal, part.limit,
                            part.limit + 1);
        if (fit.rank > part.limit + 1)
            return;
        fit.rank = branch->rank_limit;
    }
    uint32_t at = claim(list->hit_count, 1),
             seed = branch->read * (uint32_t)seeds->round.seeds_a_read + (uint32_t)fit.rank;
    if (at < list->hit_capacity)
        list->hits[at] = hit_key(branch->read, reverse, fit.diagonal,
                                 find_contig(reference, fit.diagonal + length / 2, 0), (uint32_t)fit.rank);
    claim(&seeds->hit_offsets[seed], 1);
    claim(&seeds->items[seed].count, places);
    /* Rivals can't lower the MAPQ of a read that fits many places equally. The first two searches span the read. */
    bool is_tied = branch->part < 2 && branch->begin == 0 && branch->count > 1 + (uint32_t)settings->max_alternatives;
    if (limits_edits(settings) && !lists_every_hit(settings))
        raise_to(&list->spared_ranks[branch->read], allowed_edits(length) - fit.rank + is_tied);
}

HOST_DEVICE int rank_limit(const Context *context, const BranchList *list, uint32_t read) {
    return most_edits(&context->settings, read_length(context, read)) + 1 - list->spared_ranks[read];
}

/* Stage, for each part that a read may have. */
HOST_DEVICE void open_branch(const Context *context, BranchList *list, uint32_t item) {
    const Settings *settings = &context->settings;
    uint32_t parts = list->count / context->reads.count, read = item / parts;
    int length = read_length(context, read), number = (int)(item % parts), limit = most_edits(settings, length);
    bool is_searched =
        number < part_count(settings, length) && length >= max_int(1, settings->edit_limit.shortest_read);
    Branch root = ZEROED;
    root.read = read, root.part = (uint8_t)number, root.rank_limit = (uint8_t)(limit + 1);
    root.count = is_searched ? NOT_LOOKED_UP : 0;
    root.begin = (uint16_t)(is_searched ? edit_part(settings, length, number, limit).end : 0);
    list->items[item] = root;
}

/* Stage, for each branch of a level. */
HOST_DEVICE void follow_branch(const Context *context, BranchList *list, SeedList *seeds, uint32_t item) {
    Children children = {NULL, 0};
    Branch end = walk_branch(context, list->items[item], &children);
    list->child_offsets[item] = children.count;
    uint32_t taken = (uint32_t)min_int64(end.count, CHECKED_ROWS);
    for (uint32_t i = 0; i < taken; i++)
        check_row(context, &end, taken < end.count ? sampled_row(&end, i, taken) : end.row + i,
                  (uint32_t)min_int64(end.count / taken_rows(&context->settings, end.count), KEPT_HITS), list, seeds);
}

/* Stage, for each branch: the level's hits may have lowered its read's limit, which leaves fewer children. */
HOST_DEVICE void count_children(const Context *context, BranchList *list, uint32_t item) {
    Children children = {NULL, list->child_offsets[item]};
    if (children.count == 0)
        return;
    Branch *branch = &list->items[item];
    if (rank_limit(context, list, branch->read) < branch->rank_limit) {
        branch->rank_limit = (uint8_t)rank_limit(context, list, branch->read);
        children.count = 0;
        walk_branch(context, *branch, &children);
    }
    claim(&list->read_children[branch->read], list->child_offsets[item] = children.count);
}

/* Stage, for each branch: where a read would have too many, only a pseudo-random share have children. */
HOST_DEVICE void thin_branches(const Context *context, BranchList *list, uint32_t item) {
    const Branch *branch = &list->items[item];
    uint32_t total = list->child_offsets[item] ? list->read_children[branch->read] : 0;
    if (total > MAX_BRANCHES && mix64(branch->row * MAX_READ_LENGTH + branch->begin) % total >= MAX_BRANCHES)
        list->child_offsets[item] = 0;
    (void)context;
}

/* Stage, for each branch. */
HOST_DEVICE void list_children(const Context *context, BranchList *list, uint32_t item) {
    Children children = {&list->children[list->child_offsets[item]], 0};
    if (list->child_offsets[item + 1] > list->child_offsets[item])
        walk_branch(context, list->items[item], &children);
}

/* Stage, for each seed, once its hits are counted: how many of them are kept. */
HOST_DEVICE void budget_edit_hits(const Context *context, const BranchList *list, SeedList *seeds, uint32_t seed) {
    uint32_t read = seed / (uint32_t)seeds->round.seeds_a_read, rank = seed % (uint32_t)seeds->round.seeds_a_read;
    const uint32_t *offsets = &seeds->hit_offsets[seed];
    int64_t room = (int64_t)kept_hits(&context->settings) - (offsets[0] - seeds->hit_offsets[seed - rank]);
    if ((int)rank <= rank_limit(context, list, read) && room > 0)
        seeds->items[seed].quota = (uint16_t)min_int64(room, offsets[1] - offsets[0]);
    seeds->items[seed].end = (uint16_t)read_length(context, read);
}

/* Stage, for each sorted hit: flags the first of each diagonal that is kept, for a scan. */
HOST_DEVICE void flag_edit_hit(const Context *context, const SeedList *seeds, HitList *hits, uint32_t number) {
    const uint64_t *keys = hits->sorted;
    bool is_first = number == 0 || !same_diagonal(keys[number - 1], keys[number]);
    uint64_t seed = key_ordinal(keys[number]) * (uint64_t)seeds->round.seeds_a_read + key_seed(keys[number]);
    uint32_t found = seeds->hit_offsets[seed + 1] - seeds->hit_offsets[seed];
    hits->candidate_offsets[number] =
        is_first && mix64((uint64_t)spread_diagonal(keys[number])) % found < seeds->items[seed].quota;
    (void)context;
}
