/* Waypoints in exons that no seed found: beyond known junctions, and beyond new ones. */
#pragma once
#include "align/chains/waypoints.h"

HOST_DEVICE bool has_diagonal(const Waypoints *list, int64_t diagonal) {
    for (int i = 0; i < list->count; i++)
        if (list->diagonal + list->items[i].shift == diagonal)
            return true;
    return false;
}

/* A bit for each mismatch among `count` rows on one side of the boundary before row `at`, the nearest lowest. */
HOST_DEVICE uint64_t mismatches_beyond(const Context *context, const Strand *strand, int64_t diagonal, int at, int side,
                                       int count) {
    uint64_t unfit = unfit_rows(context, strand, diagonal, side ? at : at - count) & low_bits(count);
    return side ? unfit : reverse_bits(unfit) >> (64 - count);
}

/* Whether the rows beyond a junction fit its other exon no worse than they fit the intron. A micro-exon holds only the
 * first few of them. */
HOST_DEVICE bool may_cross(const Context *context, const Strand *strand, int64_t diagonal, int64_t other, int at,
                           int side) {
    int count = min_int(FLANK_BASES, side ? strand->length - at : at);
    uint64_t in_exon = mismatches_beyond(context, strand, other, at, side, count);
    int in_intron = popcount64(mismatches_beyond(context, strand, diagonal, at, side, count));
    if (4 * popcount64(in_exon) <= count)
        return popcount64(in_exon) <= in_intron;
    return !(in_exon & low_bits(MIN_EXON)) && 4 * in_intron > count;
}

/* Adds a waypoint beyond each known junction that the read may take from `diagonal`, on one side of `row`. */
HOST_DEVICE void follow_junctions(const Context *context, const Strand *strand, int64_t diagonal, int row, int side,
                                  Waypoints *list) {
    const JunctionTable *table = &context->junctions;
    const Contig *contig = &context->reference.contigs[list->contig];
    const Junction *items = table->by_side[!side].items;
    int64_t end = min_int64(diagonal + (side ? strand->length : row + 1), contig->start + contig->length);
    for (uint32_t i = first_junction_from(table, !side, max_int64(diagonal + (side ? row : 0), contig->start) + 1);
         i < table->count && junction_end(&items[i], !side) < end; i++) {
        int at = (int)(junction_end(&items[i], !side) - diagonal);
        int64_t other = diagonal + (side ? items[i].length : -items[i].length);
        if (items[i].length >= MIN_INTRON && !has_diagonal(list, other) &&
            may_cross(context, strand, diagonal, other, at, side))
            add_waypoint(list, other, at - !side, false, 1 << side);
    }
}

/* From every waypoint, those that this adds too. Returns how many it adds. */
HOST_DEVICE int add_known_exons(const Context *context, const Strand *strand, Waypoints *list) {
    const int before = list->count;
    for (int i = 0; i < list->count && context->junctions.count > 0; i++) {
        Waypoint *from = &list->items[i];
        if (!from->open_sides)
            continue;
        int side = from->open_sides >= RIGHT_SIDE;
        from->open_sides = (uint8_t)(from->open_sides - (1 << side));
        follow_junctions(context, strand, list->diagonal + from->shift, from->row, side, list);
        i = -1; /* the list is kept in order, so they may have moved */
    }
    return list->count - before;
}

/* Seeks the piece at `row` in the intron's direction from the alignment's end on `side`, nearest first, until it finds
 * an exon that begins with a motif and fits the rows around the piece. */
HOST_DEVICE bool add_new_exon(const Context *context, const Strand *strand, const Alignment *alignment, int side,
                              int row, Waypoints *list) {
    const Settings *settings = &context->settings;
    const Contig *contig = &context->reference.contigs[alignment->contig];
    int64_t own = side ? last_diagonal(alignment) : first_diagonal(alignment);
    int flank = max_int(MIN_NEW_FLANK, side ? strand->length - alignment->end : alignment->begin);
    int64_t reach = min_int64(min_int(settings->max_intron, MAX_NEW_FLANK_REACH),
                              (int64_t)1 << min_int(30, flank + NEW_FLANK_REACH_BITS));
    reach = min_int64(reach, side ? contig->start + contig->length - strand->length - own : own - contig->start);
    ReadInterval rows = {max_int(0, (side ? alignment->end : row + FILTER_PIECE) - FLANK_BASES),
                         min_int(strand->length, (side ? row : alignment->begin) + FLANK_BASES)};
    BaseWord piece = bases_from(strand->words, row);
    if (is_simple_repeat(strand, side ? row : max_int(0, rows.begin), side ? rows.end : row + FILTER_PIECE))
        return false;
    for (int nearest = MIN_INTRON, tried = 0; nearest <= reach && tried < MAX_NEIGHBOURS; nearest += FILTER_DIAGONALS) {
        int64_t first = side ? own + nearest : own - nearest - (FILTER_DIAGONALS - 1);
        BaseWord reference = bases_from(context->reference.words, first + row);
        for (uint64_t matches = piece_matches(piece, reference.low, reference.high); matches;
             matches &= matches - 1, tried++) {
            int64_t diagonal = first + lowest_bit(matches);
            int length = (int)distance(diagonal, own);
            int least = (rows.end - rows.begin) * settings->match - new_intron_cost(settings, length, MOTIF_AT_AC);
            if (length <= reach && place_intron(context, strand, side ? own : diagonal, length, rows).score >= least) {
                add_waypoint(list, diagonal, row + FILTER_PIECE / 2, false, 1 << side);
                return true;
            }
        }
    }
    return false;
}

/* For each clipped end that is too short to have had seeds of its own, if the alignment could then matter. A few of its
 * rows may have matched the intron by chance, and an error may spoil its first piece. */
HOST_DEVICE void add_new_exons(const Context *context, const Strand *strand, const Alignment *alignment,
                               Waypoints *list) {
    const Settings *settings = &context->settings;
    const int clips[2] = {alignment->begin, strand->length - alignment->end};
    const int unseeded = UNSEEDED_FLANK_SEEDS * settings->seed_length;
    int most = alignment->score;
    for (int side = 0; side < 2; side++)
        most += max_int(0, clips[side] * settings->match + strand->clips.penalty[side] * (clips[side] > 0) -
                               new_intron_cost(settings, MIN_INTRON, MOTIF_GT_AG));
    for (int side = 0; side < 2 && most >= alignment->least_useful + GAP_ALLOWANCE * settings->match; side++) {
        int clipped = clips[side] < unseeded ? clips[side] : 0;
        for (int skipped = 0;
             skipped <= FILTER_PIECE && clipped - 2 * skipped >= (skipped ? 0 : MIN_NEW_FLANK - MIN_EXON);
             skipped += FILTER_PIECE) {
            int row = side ? min_int(alignment->end + skipped, strand->length - FILTER_PIECE)
                           : max_int(0, alignment->begin - skipped - FILTER_PIECE);
            if (add_new_exon(context, strand, alignment, side, row, list))
                break;
        }
    }
}
