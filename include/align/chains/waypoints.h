/* Where a chain's waypoints come from: the read's other candidates, and pieces of the read that match nearby. */
#pragma once
#include "align/candidates/candidates.h"
#include "align/candidates/filter.h"
#include "align/chains/chain.h"

/* How far apart an indel may put a chain's diagonals. */
HOST_DEVICE int link_reach(const Context *context, const Waypoints *list) {
    return gap_reach(context, list->read, list->least_score);
}

/* Whether enough is clipped at either end to pay for a link. */
HOST_DEVICE bool has_room_for_link(const Settings *settings, const Strand *strand, ReadInterval rows) {
    if (splices(settings))
        return rows.end - rows.begin < strand->length;
    int before = rows.begin * settings->match, after = (strand->length - rows.end) * settings->match;
    return max_int(before ? before + strand->clips.penalty[0] : 0, after ? after + strand->clips.penalty[1] : 0) >
           least_link_cost(settings);
}

/* Whether the first of these rows mostly repeat one or two bases, as a poly-A tail does. Within an intron's reach, such
 * rows fit somewhere by chance. */
HOST_DEVICE bool is_simple_repeat(const Strand *strand, int begin, int end) {
    BaseWord bases = bases_from(strand->words, begin);
    int count = min_int(end - begin, 64) - 2;
    return 4 * popcount64(((bases.low ^ bases.low >> 2) | (bases.high ^ bases.high >> 2)) & low_bits(count)) < count;
}

/* Adds the nearest candidates that carry the read on beyond `rows`, at one end. They are sought on both sides of the
 * read's candidate `middle`. Returns about the most that they could add to the score. */
HOST_DEVICE int add_seeded_waypoints(const Context *context, const CandidateList *candidates, uint32_t middle,
                                     ReadInterval rows, Waypoints *list) {
    const Settings *settings = &context->settings;
    const ReadCandidates *read = &candidates->reads[list->read];
    const Strand strand = strand_of(context, list->read, list->reverse);
    int reach = link_reach(context, list), gain = 0;
    for (int step = -1; step <= 1; step += 2) {
        uint32_t i = middle - (step < 0);
        for (int seen = 0, taken = 0; i < read->count && seen < MAX_NEIGHBOURS && taken < MAX_SEEDED_WAYPOINTS;
             i += (uint32_t)step, seen++) {
            const Candidate *other = &candidates->items[read->first + i];
            if (other->reverse != list->reverse || other->contig != list->contig ||
                distance(other->diagonal, list->diagonal) > max_int(reach, settings->max_intron))
                break;
            bool is_before = other->begin < rows.begin;
            int begin = is_before ? other->begin : max_int(other->begin, rows.end);
            int end = is_before ? min_int(other->end, rows.begin) : other->end;
            if (end - begin < FILTER_PIECE || (is_before && other->end > rows.end))
                continue;
            /* Beyond an intron, the rest of the read lies further on, and shares few rows with this part. */
            if (distance(other->diagonal, list->diagonal) > reach &&
                (is_before != (step < 0) || other->end - other->begin > end - begin + settings->seed_length ||
                 is_simple_repeat(&strand, begin, end)))
                continue;
            add_waypoint(list, other->diagonal, (begin + end) / 2, false, is_before ? LEFT_SIDE : RIGHT_SIDE);
            gain += max_int(0, min_int(other->score + both_clips(settings), (end - begin) * settings->match) +
                                   both_clips(settings) / 2 - (splices(settings) ? 0 : least_gap_cost(settings)));
            taken++;
        }
    }
    return gain;
}

/* A bit for each row from which on a piece has two mismatches or more. The last FILTER_PIECE - 1 bits mean nothing. */
HOST_DEVICE uint64_t poor_pieces(uint64_t mismatches) {
    uint64_t one = mismatches, two = 0;
    for (int width = 1; width < FILTER_PIECE; width *= 2) {
        two |= two >> width | (one & one >> width);
        one |= one >> width;
    }
    return two;
}

/* The same for FILTER_DIAGONALS rows from `row` on, of an alignment. A piece that no one run holds is poor too. */
HOST_DEVICE uint64_t unexplained_pieces(const Context *context, const Strand *strand, const Alignment *alignment,
                                        int row) {
    uint64_t explained = 0;
    for (RunWalk walk = ZEROED; next_run(alignment, &walk);)
        explained |= ~poor_pieces(unfit_rows(context, strand, walk.run.diagonal, row)) &
                     low_bits(walk.run.end - FILTER_PIECE + 1 - row) & ~low_bits(walk.run.begin - row);
    return ~explained & low_bits(min_int(FILTER_DIAGONALS, strand->length - FILTER_PIECE + 1 - row));
}

/* Among the diagonals near `centre` on which the piece at `row` matches, the one that fits best around it, and then the
 * nearest. */
HOST_DEVICE int64_t best_piece_diagonal(const Context *context, const Strand *strand, uint32_t contig, int row,
                                        int64_t centre, int reach, bool *found) {
    const Contig *bounds = &context->reference.contigs[contig];
    int64_t first = max_int64(centre - reach, bounds->start - row), best = centre;
    int64_t last = min_int64(centre + reach, bounds->start + bounds->length - FILTER_PIECE - row);
    int begin = max_int(0, row - FLANK_BASES), end = min_int(strand->length, row + FILTER_PIECE + FLANK_BASES);
    int fewest = INT16_MAX;
    for (; first <= last; first += FILTER_DIAGONALS) {
        uint64_t matches = piece_diagonals(context, strand, row, first) & low_bits((int)(last + 1 - first));
        for (; matches; matches &= matches - 1) {
            int64_t diagonal = first + lowest_bit(matches);
            int unfit = count_unfit(context, strand, diagonal, begin, end);
            if (unfit < fewest || (unfit == fewest && distance(diagonal, centre) < distance(best, centre)))
                fewest = unfit, best = diagonal;
        }
    }
    *found = fewest < INT16_MAX;
    return best;
}

/* That of the last run which begins by `row`, or of the first. */
HOST_DEVICE int64_t diagonal_near(const Alignment *alignment, int row) {
    int64_t diagonal = first_diagonal(alignment);
    for (RunWalk walk = ZEROED; alignment->cigar && next_run(alignment, &walk) && walk.run.begin <= row;)
        diagonal = walk.run.diagonal;
    return diagonal;
}

/* A short flank has no seed. So the pieces that the alignment doesn't explain are sought near it. They are counted
 * from the read's 5' end, so that both strands try the same ones. */
HOST_DEVICE void add_piece_waypoints(const Context *context, const Strand *strand, const Alignment *alignment,
                                     Waypoints *list) {
    int reach = min_int(link_reach(context, list), MAX_PIECE_REACH), last_row = strand->length - FILTER_PIECE;
    int phase = alignment->reverse ? last_row % PIECE_SPACING : 0;
    int64_t latest = 0; /* the diagonal that was added last */
    for (int first = 0; first <= last_row; first += FILTER_DIAGONALS) {
        for (uint64_t open = unexplained_pieces(context, strand, alignment, first); open; open &= open - 1) {
            int row = first + lowest_bit(open);
            if ((row % PIECE_SPACING != phase && row != 0 && row != last_row) ||
                (latest && !(poor_pieces(unfit_rows(context, strand, latest, row)) & 1)))
                continue;
            bool found;
            int64_t centre = diagonal_near(alignment, row + FILTER_PIECE / 2);
            int64_t diagonal = best_piece_diagonal(context, strand, alignment->contig, row, centre, reach, &found);
            if (found)
                add_waypoint(list, latest = diagonal, row + FILTER_PIECE / 2, false, 0);
        }
    }
}
