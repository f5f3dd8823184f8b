/* Seeding under an edit limit: a backtracking search of the FM-index, with mismatches and one gap.
 *
 * A read with k edits has one edit at most in one of k/2 + 1 parts. So a search starts from each part, may branch once
 * inside it, and runs on to the read's far end. Only hits within one edit of the best matter to MAPQ, so the limit is
 * first lowered to that. The strings that are found become the read's seeds. */
#pragma once
#include "align/reads/strand.h"

enum {
    EDIT_SEARCH_SLOTS = 24,      /* strings a read: its best */
    EDIT_SEARCH_STEPS = 1 << 19, /* a read; only a poor fit to a large repeat family needs more */
    BEST_STRING_HITS = 32,       /* taken of a string with the fewest edits, */
    OTHER_STRING_HITS = 4,       /* and of any other */
    GAP_FREE_END = 5,            /* nearer a read's end, mismatches explain as much as a gap */
    TWO_PART_EDITS = 3,          /* up to here, every search spans the whole read */
};

/* What a branch tries at a base, before it goes on with the match: each other base, each deleted base, an insertion. */
enum { TRY_DELETIONS = 4, TRY_INSERTION = 8, TRY_MATCH };

/* Small, so that a search's branches fit the stack that a GPU thread has anyway. */
typedef struct {
    Interval rows;
    int begin;     /* the strand's bases from here on are matched */
    int gap;       /* bases deleted so far, or less than 0, inserted */
    int gap_begin; /* `begin` after the gap's latest base */
    uint8_t edits, next_try;
    uint8_t preceding; /* a bit for each base that the text has before the string */
} EditBranch;

/* One part's search, leftwards from `end` on a strand. */
typedef struct {
    const BaseWord *strand;
    bool reverse, with_gap;
    int length, end;
    int part_begin, part_edits; /* the part, and what it may have */
    int skipped_edits;          /* the bases after `end` have so many, or another part's search finds the hit */
} EditPart;

/* What a read's searches share. */
typedef struct {
    Seed *seeds;
    uint8_t ranks[EDIT_SEARCH_SLOTS]; /* twice the edits, and one more for a gap */
    int count, limit, steps_left;
    bool wants_all; /* hits up to the limit, however good the best */
} EditHits;

HOST_DEVICE EditPart edit_part(const Context *context, uint32_t read, int limit, int number, int parts) {
    int length = read_length(context, read), size = length / parts, end = length - number / 2 * size;
    EditPart part = {strand_words(context, read, number % 2),
                     number % 2 == 1,
                     true,
                     length,
                     end,
                     end - size,
                     number < limit + 1 - parts,
                     number / 2 * 2};
    return part;
}

HOST_DEVICE int part_count(int limit) {
    return limit == 1 ? 2 : limit / 2 + 1;
}

/* A seed gives the diagonal of the bases that were matched last. When those are a gap's shorter side, it is moved to
 * the longer one's, for which the search of a deletion has to stop as many bases early. */
HOST_DEVICE int diagonal_shift(const EditPart *part, const EditBranch *branch) {
    return 2 * branch->gap_begin < part->end ? branch->gap : 0;
}

/* The string takes a free slot, or that of the worst if it is better. */
HOST_DEVICE void keep_string(const EditPart *part, const EditBranch *branch, EditHits *hits) {
    int rank = 2 * (branch->edits + part->skipped_edits) + (branch->gap != 0), slot = 0;
    Seed seed = {0, 0, 0, 0, 0, 0, 0, false, false};
    seed.row = branch->rows.begin;
    seed.count = (uint32_t)min_int64((int64_t)(branch->rows.end - branch->rows.begin), UINT32_MAX);
    seed.begin = (uint16_t)(branch->begin - diagonal_shift(part, branch));
    seed.end = (uint16_t)part->end;
    seed.reverse = part->reverse;
    if (part->end == part->length && branch->gap == 0 && !hits->wants_all)
        hits->limit = min_int(hits->limit, branch->edits + 1);
    for (int i = 0; i < hits->count; i++) {
        const Seed *kept = &hits->seeds[i];
        if (kept->row == seed.row && kept->count == seed.count && kept->begin == seed.begin &&
            kept->reverse == seed.reverse) {
            hits->ranks[i] = (uint8_t)min_int(hits->ranks[i], rank);
            return;
        }
        slot = hits->ranks[i] > hits->ranks[slot] ? i : slot;
    }
    if (hits->count < EDIT_SEARCH_SLOTS)
        slot = hits->count++;
    else if (rank >= hits->ranks[slot])
        return;
    hits->seeds[slot] = seed;
    hits->ranks[slot] = (uint8_t)rank;
}

HOST_DEVICE uint8_t preceding_bases(const FmIndex *fm, Interval rows) {
    RankBlock first = load_block(fm, rows.begin), last = load_block(fm, rows.end);
    int bases = 0;
    for (int base = 0; base < 4; base++)
        bases |= (prepend_base(fm, &first, rows.begin, base) < prepend_base(fm, &last, rows.end, base)) << base;
    return (uint8_t)bases;
}

HOST_DEVICE bool may_lengthen_gap(const EditPart *part, const EditBranch *branch, int direction) {
    if (branch->gap != 0 && (branch->gap_begin != branch->begin || branch->gap * direction < 0))
        return false;
    return part->with_gap && branch->begin - (direction < 0) >= GAP_FREE_END &&
           branch->begin <= min_int(part->end - 1, part->length - GAP_FREE_END);
}

/* Makes `child` the branch's next edit at the read's base `own`. False when it has no more. */
HOST_DEVICE bool next_edit(const Context *context, const EditPart *part, int limit, int own, EditBranch *branch,
                           EditBranch *child) {
    bool may_edit = branch->edits < min_int(limit, branch->begin > part->part_begin ? part->part_edits : MAX_EDITS);
    while (branch->next_try < (may_edit ? TRY_MATCH : TRY_DELETIONS)) {
        int tried = branch->next_try++, base = tried % 4;
        int direction = tried == TRY_INSERTION ? -1 : tried >= TRY_DELETIONS;
        if (direction >= 0 && !(branch->preceding >> base & 1))
            continue;
        bool is_free =
            !direction && is_damage(context->settings.edit_limit, part->length, branch->begin - 1, own, base);
        if (direction ? !may_lengthen_gap(part, branch, direction) : base == own || !(may_edit || is_free))
            continue;
        child->rows = direction < 0 ? branch->rows : extend_left(&context->fm, branch->rows, base);
        child->begin = branch->begin - (direction <= 0);
        child->edits = (uint8_t)(branch->edits + !is_free);
        child->next_try = 0;
        child->gap = branch->gap + direction;
        child->gap_begin = direction ? child->begin : branch->gap_begin;
        return true;
    }
    return false;
}

/* Most steps are a branch's that has no edit left: it only follows the read, as far as that holds. */
HOST_DEVICE void follow_read(const Context *context, const EditPart *part, EditBranch *branch, EditHits *hits) {
    int damaged = context->settings.edit_limit.allows_damage ? DAMAGED_BASES : 0;
    int stop = branch->edits >= hits->limit - part->skipped_edits ? max_int(damaged, diagonal_shift(part, branch))
               : branch->edits >= part->part_edits                ? part->part_begin
                                                                  : part->end;
    for (; branch->begin > stop && branch->begin <= part->length - damaged && branch->rows.begin < branch->rows.end;
         branch->begin--) {
        int base = base_at(part->strand, branch->begin - 1);
        Interval none = {0, 0};
        branch->rows = base == BASE_N ? none : extend_left(&context->fm, branch->rows, base);
        hits->steps_left--;
    }
}

/* Gets a branch ready to try edits at its next base. False when it has died, or has reached the read's end. */
HOST_DEVICE bool open_branch(const Context *context, const EditPart *part, EditBranch *branch, EditHits *hits) {
    follow_read(context, part, branch, hits);
    if (branch->rows.begin == branch->rows.end)
        return false;
    if (branch->begin <= max_int(0, diagonal_shift(part, branch))) {
        keep_string(part, branch, hits);
        return false;
    }
    branch->preceding = preceding_bases(&context->fm, branch->rows);
    hits->steps_left--;
    return true;
}

/* Depth first, with a branch for each difference so far. */
HOST_DEVICE void search_part(const Context *context, const EditPart *part, EditHits *hits) {
    EditBranch branches[MAX_EDITS + 2 * DAMAGED_BASES + 2], *branch = branches;
    Interval all = {0, context->fm.rows};
    branch->rows = all;
    branch->begin = branch->gap_begin = part->end;
    branch->gap = branch->edits = branch->next_try = 0;
    for (int depth = 0; depth >= 0 && hits->steps_left > 0;) {
        branch = &branches[depth];
        int limit = hits->limit - part->skipped_edits;
        if (branch->edits > limit || (branch->next_try == 0 && !open_branch(context, part, branch, hits))) {
            depth--;
            continue;
        }
        int own = base_at(part->strand, branch->begin - 1);
        if (next_edit(context, part, limit, own, branch, branch + 1)) {
            depth++;
        } else if (own == BASE_N || !(branch->preceding >> own & 1)) {
            depth--;
        } else {
            branch->rows = extend_left(&context->fm, branch->rows, own);
            branch->begin--;
            branch->next_try = 0;
        }
    }
}

HOST_DEVICE void search_parts(const Context *context, uint32_t read, int limit, bool with_gap, EditHits *hits) {
    hits->limit = limit;
    for (int number = 0; number < part_count(limit); number++) {
        EditPart part = edit_part(context, read, limit, number, part_count(limit));
        part.with_gap = with_gap;
        search_part(context, &part, hits);
    }
}

/* Stage, for each read. */
HOST_DEVICE void search_edits(const Context *context, SeedList *seeds, uint32_t read) {
    const Settings *settings = &context->settings;
    int length = read_length(context, read), limit = allowed_edits(length), best = UINT8_MAX;
    EditHits hits = {&seeds->items[(size_t)read * EDIT_SEARCH_SLOTS],
                     {0},
                     0,
                     0,
                     EDIT_SEARCH_STEPS,
                     settings->report == REPORT_ALL_VALID};
    if (length >= settings->edit_limit.shortest_read) {
        for (int edits = 0; edits + 1 < limit && edits <= TWO_PART_EDITS && !hits.wants_all; edits++) {
            search_parts(context, read, edits, false, &hits);
            limit = hits.count > 0 ? edits + 1 : limit;
        }
        search_parts(context, read, limit, true, &hits);
    }
    for (int i = 0; i < hits.count; i++)
        best = min_int(best, hits.ranks[i]);
    for (int i = 0; i < EDIT_SEARCH_SLOTS; i++) {
        Seed seed = {0, 0, 0, 0, 0, 0, 0, false, false};
        if (i < hits.count && hits.ranks[i] / 2 <= hits.limit) {
            seed = hits.seeds[i];
            int most = hits.ranks[i] / 2 == best / 2 ? BEST_STRING_HITS : OTHER_STRING_HITS;
            seed.quota = (uint16_t)min_int64(seed.count, most + (lists_hits(settings) ? settings->max_hits : 0));
        }
        hits.seeds[i] = seed;
        seeds->hit_offsets[(size_t)read * EDIT_SEARCH_SLOTS + (size_t)i] = seed.quota;
    }
    seeds->disjoint[read] = 0;
}
