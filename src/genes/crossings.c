#include "genes/crossings.h"

#include <stdlib.h>

enum { FIRST_SLOT_COUNT = 1 << 10, CROSSINGS_AHEAD = 8 };

static bool is_same_junction(const Crossings *a, const Crossings *b) {
    return a->start == b->start && a->length == b->length;
}

static void keep_best(Crossings *sum, const Crossings *more) {
    sum->overhang = (uint16_t)max_int(sum->overhang, more->overhang);
    sum->flank = (uint16_t)max_int(sum->flank, more->flank);
    sum->fewest_edits = (uint16_t)min_int(sum->fewest_edits, more->fewest_edits);
    sum->best_mapq = (uint8_t)max_int(sum->best_mapq, more->best_mapq);
    sum->is_located |= more->is_located;
}

/* The aligned bases from operation `from` on in the direction `step`: up to the next intron, and in all. */
static void measure_side(const uint32_t *cigar, int length, int from, int step, int *exon, int *all) {
    bool is_past_exon = false;
    *exon = *all = 0;
    for (int i = from; i >= 0 && i < length; i += step) {
        is_past_exon |= cigar_kind(cigar[i]) == CIGAR_SKIP;
        *all += aligns_bases(cigar_kind(cigar[i])) ? cigar_count(cigar[i]) : 0;
        *exon = is_past_exon ? *exon : *all;
    }
}

static Crossings crossing_at(const Placement *placement, const uint32_t *cigar, int operation, int64_t start) {
    int exons[2], flanks[2];
    measure_side(cigar, placement->cigar_length, operation - 1, -1, &exons[0], &flanks[0]);
    measure_side(cigar, placement->cigar_length, operation + 1, 1, &exons[1], &flanks[1]);
    return (Crossings){.start = start,
                       .length = cigar_count(cigar[operation]),
                       .overhang = (uint16_t)min_int(exons[0], exons[1]),
                       .flank = (uint16_t)min_int(flanks[0], flanks[1]),
                       .offsets = UINT64_C(1) << flanks[0] % 64,
                       .fewest_edits = placement->edits,
                       .best_mapq = placement->mapq};
}

/* The fragment's own crossings start at `own` in the list. */
static bool note_crossing(Crossings crossing, Buffer *list, size_t own, Error *error) {
    for (size_t at = own; at < list->size; at += sizeof crossing) {
        Crossings *earlier = (Crossings *)(list->data + at);
        if (is_same_junction(earlier, &crossing)) {
            keep_best(earlier, &crossing);
            return true;
        }
    }
    return buffer_append(list, &crossing, sizeof crossing, error);
}

static int count_spliced_places(const BatchResults *results, const ReadResult *read) {
    int count = 0;
    for (uint32_t number = read->first; number < read->first + read->count; number++) {
        const Placement *placement = &results->placements[number];
        bool is_spliced = false;
        for (int i = 0; i < placement->cigar_length; i++)
            is_spliced |= cigar_kind(results->cigars[placement->cigar + (uint32_t)i]) == CIGAR_SKIP;
        count += is_spliced;
    }
    return count;
}

bool list_crossings(PlacedFragment fragment, const Reference *reference, Buffer *list, Error *error) {
    const BatchResults *results = fragment.results;
    const ReadResult *first = &results->reads[fragment.first];
    size_t own = list->size;
    bool is_multiple = count_fragment_places(fragment) > 1;
    for (const ReadResult *read = first; read < first + fragment.reads; read++)
        for (uint32_t number = read->first; number < read->first + read->count; number++) {
            const Placement *placement = &results->placements[number];
            const uint32_t *cigar = results->cigars + placement->cigar;
            int64_t position = placement_start(placement, reference);
            for (int i = 0; i < placement->cigar_length; i++) {
                int kind = cigar_kind(cigar[i]), count = cigar_count(cigar[i]);
                if (kind == CIGAR_SKIP && count > 0) {
                    Crossings crossing = crossing_at(placement, cigar, i, position);
                    *(is_multiple ? &crossing.multiple : &crossing.unique) = 1;
                    crossing.lost = placement->edits > results->placements[read->first].edits;
                    crossing.is_located = read->count == 1 || count_spliced_places(results, read) == 1;
                    if (!note_crossing(crossing, list, own, error))
                        return false;
                }
                position += spans_reference(kind) ? count : 0;
            }
        }
    return true;
}

static size_t home_of(const JunctionTally *tally, const Crossings *crossings) {
    return mix64((uint64_t)crossings->start << 24 ^ (uint64_t)crossings->length) & (tally->slot_count - 1);
}

static Crossings *find_slot(const JunctionTally *tally, const Crossings *crossings) {
    size_t at = home_of(tally, crossings);
    while (tally->slots[at].length && !is_same_junction(&tally->slots[at], crossings))
        at = (at + 1) & (tally->slot_count - 1);
    return &tally->slots[at];
}

static bool has_more_fragments(const Crossings *crossings, uint64_t than) {
    return (uint64_t)crossings->unique + crossings->multiple > than;
}

static bool rebuild(JunctionTally *tally, size_t slot_count, uint64_t most_dropped, Error *error) {
    JunctionTally fresh = {allocate_zeroed(slot_count, sizeof(Crossings), error), 0, slot_count, tally->limit};
    if (!fresh.slots)
        return false;
    for (size_t i = 0; i < tally->slot_count; i++)
        if (has_more_fragments(&tally->slots[i], most_dropped)) {
            *find_slot(&fresh, &tally->slots[i]) = tally->slots[i];
            fresh.count++;
        }
    free(tally->slots);
    *tally = fresh;
    return true;
}

/* At least half of the slots stay free. */
static bool make_room(JunctionTally *tally, Error *error) {
    if (tally->limit && tally->count >= tally->limit)
        for (uint64_t fragments = 1; tally->count > tally->limit / 2; fragments *= 2)
            if (!rebuild(tally, tally->slot_count, fragments, error))
                return false;
    return 2 * tally->count < tally->slot_count ||
           rebuild(tally, tally->slot_count ? 2 * tally->slot_count : FIRST_SLOT_COUNT, 0, error);
}

bool junction_tally_add(JunctionTally *tally, const Buffer *list, Error *error) {
    const Crossings *items = (const Crossings *)list->data;
    size_t count = list->size / sizeof *items;
    for (size_t i = 0; i < count; i++) {
        if (!make_room(tally, error))
            return false;
        if (i + CROSSINGS_AHEAD < count)
            __builtin_prefetch(&tally->slots[home_of(tally, &items[i + CROSSINGS_AHEAD])]);
        Crossings *sum = find_slot(tally, &items[i]);
        if (!sum->length) {
            *sum = items[i];
            tally->count++;
            continue;
        }
        sum->unique += items[i].unique;
        sum->multiple += items[i].multiple;
        sum->lost += items[i].lost;
        sum->offsets |= items[i].offsets;
        keep_best(sum, &items[i]);
    }
    return true;
}

static int compare_junctions(const void *first, const void *second) {
    const Crossings *a = first, *b = second;
    return a->start != b->start ? (a->start < b->start ? -1 : 1) : (a->length > b->length) - (a->length < b->length);
}

void junction_tally_sort(JunctionTally *tally) {
    for (size_t i = 0, kept = 0; i < tally->slot_count; i++)
        if (tally->slots[i].length)
            tally->slots[kept++] = tally->slots[i];
    tally->slot_count = tally->count;
    if (tally->count > 0)
        qsort(tally->slots, tally->count, sizeof(Crossings), compare_junctions);
}

void junction_tally_free(JunctionTally *tally) {
    free(tally->slots);
    *tally = (JunctionTally){0};
}
