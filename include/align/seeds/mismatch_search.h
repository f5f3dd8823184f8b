/* Seeding for --max-mismatches: a backtracking search of the FM-index that finds every ungapped hit.
 *
 * One half of a hit has at most half of its mismatches. So each read is searched from both ends, a seed slot each, and
 * the half that comes first may branch that often at most. */
#pragma once
#include "align/seeds/hits.h"

enum { MAX_MISMATCHES = 4, MISMATCH_SEARCH_SLOTS = 2 };

typedef struct {
    Interval rows;
    int begin;     /* the strand's bases from here on are matched */
    int next_base; /* the substitution to try next at begin - 1 */
} Branch;

/* A depth-first search whose depth is the mismatches so far. */
typedef struct {
    const BaseWord *strand;
    int length, depth;
    Branch branches[MAX_MISMATCHES + 1];
} MismatchSearch;

HOST_DEVICE void mismatch_search_open(const Context *context, uint32_t read, bool reverse, MismatchSearch *search) {
    search->strand = strand_words(context, read, reverse);
    search->length = read_length(context, read);
    search->depth = search->length > 0 ? 0 : -1;
    Branch root = {{0, context->fm.rows}, search->length, 0};
    search->branches[0] = root;
}

/* Finds the next string in the text. Returns its mismatches, or -1 at the end. */
HOST_DEVICE int next_match(const Context *context, MismatchSearch *search, Interval *rows) {
    while (search->depth >= 0) {
        Branch *branch = &search->branches[search->depth];
        if (branch->rows.begin == branch->rows.end) {
            search->depth--;
            continue;
        }
        if (branch->begin == 0) {
            *rows = branch->rows;
            return search->depth--;
        }
        int base = base_at(search->strand, branch->begin - 1), allowed = context->settings.max_mismatches;
        if (search->length - branch->begin < search->length / 2)
            allowed /= 2;
        if (search->depth < allowed && branch->next_base < BASE_N) {
            int other = branch->next_base++;
            Branch child = {extend_left(&context->fm, branch->rows, other), branch->begin - 1, 0};
            if (other != base)
                search->branches[++search->depth] = child;
        } else if (base == BASE_N) {
            search->depth--;
        } else {
            Branch onward = {extend_left(&context->fm, branch->rows, base), branch->begin - 1, 0};
            *branch = onward;
        }
    }
    return -1;
}

/* Stage, for each seed slot: counts the hits. Past the cap, those with the fewest mismatches are taken. */
HOST_DEVICE void count_mismatch_hits(const Context *context, SeedList *seeds, uint32_t slot) {
    uint32_t read = slot / MISMATCH_SEARCH_SLOTS, number = slot % MISMATCH_SEARCH_SLOTS;
    Seed seed = {0, 0, 0, 0, 0, (uint16_t)read_length(context, read), 0, number == 1, false};
    uint64_t counts[MAX_MISMATCHES + 1] = {0};
    MismatchSearch search;
    Interval rows;
    mismatch_search_open(context, read, seed.reverse, &search);
    for (int mismatches; (mismatches = next_match(context, &search, &rows)) >= 0;)
        counts[mismatches] += rows.end - rows.begin;
    MismatchCut cut = {0, 0};
    for (int level = 0; level <= MAX_MISMATCHES && seed.quota < EXHAUSTIVE_HITS; level++) {
        cut.mismatches = level;
        cut.last_hits = (uint32_t)min_int64((int64_t)counts[level], EXHAUSTIVE_HITS - seed.quota);
        seed.quota = (uint16_t)(seed.quota + cut.last_hits);
    }
    seed.count = seed.quota;
    seeds->items[slot] = seed;
    seeds->cuts[slot] = cut;
    seeds->hit_offsets[slot] = seed.quota;
    if (number == 0)
        seeds->disjoint[read] = 0;
}

/* Stage, for each seed slot: searches again, and lists the hits. */
HOST_DEVICE void list_mismatch_hits(const Context *context, const SeedList *seeds, HitList *hits, uint32_t slot) {
    const Seed *seed = &seeds->items[slot];
    uint64_t *next = &hits->rows[seeds->hit_offsets[slot]], *end = next + seed->quota;
    MismatchCut cut = seeds->cuts[slot];
    MismatchSearch search;
    Interval rows;
    mismatch_search_open(context, slot / MISMATCH_SEARCH_SLOTS, seed->reverse, &search);
    for (int mismatches; next < end && (mismatches = next_match(context, &search, &rows)) >= 0;) {
        uint32_t count = mismatches <= cut.mismatches ? interval_count(rows) : 0;
        if (mismatches == cut.mismatches) {
            count = (uint32_t)min_int64(count, cut.last_hits);
            cut.last_hits -= count;
        }
        for (uint32_t i = 0; i < count; i++)
            *next++ = (uint64_t)slot << HIT_SLOT_SHIFT | (rows.begin + i);
    }
}
