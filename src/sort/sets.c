#include "sets.h"

#include "optical.h"
#include "signature.h"
#include "support/prefetch.h"

typedef struct {
    Signature best;
    uint32_t sizes[2];  /* by the strand of read 1; they stop just past MAX_OPTICAL_SET */
    uint32_t spots_end; /* of those noted so far; they start after the room for the earlier sets' */
    bool is_marked;     /* the best too, as a pair has the same end */
} Set;

void set_finder_free(SetFinder *finder) {
    buffer_free(&finder->stored);
    pages_free(&finder->sets);
    pages_free(&finder->slots);
    buffer_free(&finder->spots);
}

/* Those with the same two ends are up to three sets: the pairs, and the single reads of each strand. */
enum { OF_PAIRS = 2, SET_KINDS };

static int kind_of(const Signature *signature) {
    return signature->is_pair ? OF_PAIRS : signature->second_end && signature->first_is_reverse;
}

/* A slot holds a set's number from 1, or 0. */
static uint32_t *find_slot(const SetFinder *finder, uint64_t first, uint64_t second, int kind) {
    uint32_t *slots = finder->slots.data;
    const Set *sets = finder->sets.data;
    size_t slot = ends_hash(first, second) & finder->slot_mask;
    for (; slots[slot]; slot = (slot + 1) & finder->slot_mask) {
        const Signature *best = &sets[slots[slot] - 1].best;
        if (best->first_end == first && best->second_end == second && kind_of(best) == kind)
            break;
    }
    return &slots[slot];
}

static void mark(SetFinder *finder, const Signature *signature) {
    bool is_pair = signature->is_pair;
    uint64_t read = signature->read, bits = is_pair ? 3 : 1;
    atomic_fetch_or_explicit(&finder->marks[read / 64], bits << read % 64, memory_order_relaxed);
    if (is_pair && read % 64 == 63)
        atomic_fetch_or_explicit(&finder->marks[read / 64 + 1], 1, memory_order_relaxed);
    LibraryCounts *counts = &finder->counts[library_of(signature)];
    ++*(is_pair ? &counts->pair_duplicates : &counts->unpaired_duplicates);
}

static void enter(SetFinder *finder, const Signature *signature) {
    uint32_t *slot = find_slot(finder, signature->first_end, signature->second_end, kind_of(signature));
    Set *set = (Set *)finder->sets.data + (*slot ? *slot - 1 : finder->set_count);
    if (!*slot) {
        *slot = (uint32_t)++finder->set_count;
        *set = (Set){.best = *signature};
    } else {
        finder->has_located_copies |= signature->has_location && signature->is_pair;
        bool wins = is_better(signature, &set->best);
        mark(finder, wins ? &set->best : signature);
        if (wins)
            set->best = *signature;
    }
    uint32_t *size = &set->sizes[signature->first_is_reverse];
    *size += *size <= MAX_OPTICAL_SET;
    uint32_t copies = set->sizes[0] + set->sizes[1];
    finder->in_deep_sets += copies == DEEP_SET ? DEEP_SET : copies > DEEP_SET;
}

/* A deep genome's table is larger than the cache. */
static void prefetch_slots(const SetFinder *finder, const char *items, size_t size) {
    for (const char *item = items; item < items + size; item += plain_item_size(item)) {
        Signature signature = is_mate_end(item) ? (Signature){.first_end = mate_end_of(item)} : signature_of(item);
        prefetch((const uint32_t *)finder->slots.data +
                 (ends_hash(signature.first_end, signature.second_end) & finder->slot_mask));
    }
}

static bool enter_block(void *context, const char *items, size_t size, Error *error) {
    (void)error;
    prefetch_slots(context, items, size);
    for (const char *item = items; item < items + size;) {
        if (is_mate_end(item)) {
            item += sizeof(uint64_t);
            continue;
        }
        Signature signature = signature_of(item);
        enter(context, &signature);
        item += sizeof signature;
    }
    return true;
}

static void note_mate_end(SetFinder *finder, uint64_t end) {
    uint32_t number = *find_slot(finder, end, 0, 0);
    Set *set = number ? (Set *)finder->sets.data + number - 1 : NULL;
    if (set && !set->is_marked) {
        mark(finder, &set->best);
        set->is_marked = true;
    }
}

/* A single read that shows both ends is a duplicate of any pair with the same two. */
static void mark_copies_of_pairs(SetFinder *finder) {
    const Set *sets = finder->sets.data;
    for (const Set *set = sets; set < sets + finder->set_count; set++)
        if (!set->best.is_pair && set->best.second_end &&
            *find_slot(finder, set->best.first_end, set->best.second_end, OF_PAIRS))
            mark(finder, &set->best);
}

/* How many of a set's pairs on one strand may have optical duplicates. */
static uint32_t most_spots(const Set *set, bool is_reverse) {
    uint32_t size = set->sizes[is_reverse];
    return set->best.is_pair && size >= 2 && size <= MAX_OPTICAL_SET ? size : 0;
}

static bool make_room_for_spots(SetFinder *finder, Error *error) {
    uint32_t count = 0;
    for (Set *set = finder->sets.data, *end = set + finder->set_count; set < end; set++) {
        set->spots_end = count;
        count += most_spots(set, false) + most_spots(set, true);
    }
    return buffer_reserve(&finder->spots, count * sizeof(Spot), error);
}

static void note_spot(SetFinder *finder, const Signature *signature) {
    Set *set = (Set *)finder->sets.data + *find_slot(finder, signature->first_end, signature->second_end, OF_PAIRS) - 1;
    if (most_spots(set, signature->first_is_reverse) > 0)
        ((Spot *)finder->spots.data)[set->spots_end++] =
            (Spot){.group_and_strand = (uint32_t)(signature->group << 1 | signature->first_is_reverse),
                   .location = signature->location};
}

/* What can be told only once the sets are whole. */
static bool revisit_block(void *context, const char *items, size_t size, Error *error) {
    (void)error;
    prefetch_slots(context, items, size);
    for (const char *item = items; item < items + size; item += plain_item_size(item)) {
        Signature signature = is_mate_end(item) ? (Signature){0} : signature_of(item);
        if (is_mate_end(item))
            note_mate_end(context, mate_end_of(item));
        else if (signature.is_pair && signature.has_location)
            note_spot(context, &signature);
    }
    return true;
}

static void count_optical(SetFinder *finder) {
    uint32_t start = 0;
    for (const Set *set = finder->sets.data, *end = set + finder->set_count; set < end; set++) {
        if (set->spots_end > start + 1)
            finder->counts[library_of(&set->best)].optical_duplicates += count_optical_duplicates(
                (Spot *)finder->spots.data + start, set->spots_end - start, finder->optical_distance);
        start += most_spots(set, false) + most_spots(set, true);
    }
}

bool mark_sets(SetFinder *finder, const SignatureSource *source, Error *error) {
    size_t slots = (size_t)4 << highest_bit(source->max_sets + source->spare_slots);
    if (!pages_reserve(&finder->sets, source->max_sets * sizeof(Set), error) ||
        !pages_reserve(&finder->slots, slots * sizeof(uint32_t), error))
        return false;
    memset(finder->slots.data, 0, slots * sizeof(uint32_t));
    finder->slot_mask = slots - 1;
    finder->set_count = 0;
    finder->has_located_copies = false;
    if (!source->visit(source->source, enter_block, finder, error))
        return false;
    mark_copies_of_pairs(finder);
    if (!finder->has_located_copies && !source->has_mate_ends)
        return true;
    if (!make_room_for_spots(finder, error) || !source->visit(source->source, revisit_block, finder, error))
        return false;
    count_optical(finder);
    return true;
}

typedef struct {
    const Bins *bins;
    const Bin *bin;
    Buffer *block;
} StoredBin;

static bool visit_stored(void *source, BlockVisitor *visit, void *context, Error *error) {
    const StoredBin *stored = source;
    return bin_visit(stored->bins, stored->bin, stored->block, visit, context, error);
}

bool mark_bin(SetFinder *finder, const Bins *bins, const Bin *bin, Error *error) {
    size_t signatures = count_signatures(bin, 0), mate_ends = bin->items - signatures;
    /* Most look-ups of a mate's end find nothing, which is quickest in a table that is nearly empty. */
    SignatureSource source = {visit_stored, &(StoredBin){bins, bin, &finder->stored},
                              bin->has_one_key ? SET_KINDS : signatures, mate_ends > 0,
                              bin->has_one_key ? 0 : mate_ends / 8};
    return signatures == 0 || mark_sets(finder, &source, error);
}
