/* A chain is a read's best way through a few diagonals on one strand of one contig.
 *
 * A waypoint is a row that is likely to lie on a certain diagonal. A chain visits any of them, in the order of their
 * rows, with one link at most from each to the next:
 *
 *   best(w) = max(the best ungapped start up to w,
 *                 best(v) + the best rows from v to w - the link's cost, for any earlier v)
 *
 * and it ends with the best ungapped end after its last. So each part of a chain pays for its link. */
#pragma once
#include "align/chains/runs.h"

enum { LEFT_SIDE = 1, RIGHT_SIDE = 2 };
enum { NO_WAYPOINT = UINT8_MAX };

typedef struct {
    int shift; /* its diagonal, less the list's */
    int16_t row;
    bool is_own;             /* it lies on the alignment being chained; once reached, the way to it visits such a one */
    uint8_t previous;        /* on the best way to it, or NO_WAYPOINT */
    int16_t entry;           /* the row from which that way is on its diagonal */
    uint8_t open_sides;      /* a bit for each side on which known junctions are still to be followed from it */
    uint8_t support;         /* of the known junctions on that way */
    int16_t score, discount; /* of that way, before its own row */
} Waypoint;

typedef struct {
    int64_t diagonal;
    uint32_t read, contig;
    bool reverse, overflowed;
    int least_score; /* the AS that long links must leave; parts that lie further apart get records of their own */
    int count;
    Waypoint items[MAX_RUNS]; /* by row */
} Waypoints;

typedef struct {
    int score; /* NO_SCORE when the best chain visits none of the own waypoints */
    int support;
    int last; /* waypoint */
    ReadInterval rows;
} Chain;

HOST_DEVICE void start_waypoints(Waypoints *list, uint32_t read, uint32_t contig, bool reverse, int64_t diagonal,
                                 int least_score) {
    list->diagonal = diagonal, list->read = read, list->contig = contig, list->reverse = reverse;
    list->least_score = least_score, list->count = 0, list->overflowed = false;
}

HOST_DEVICE void add_waypoint(Waypoints *list, int64_t diagonal, int row, bool is_own, int open_sides) {
    list->overflowed |= list->count == MAX_RUNS;
    if (list->overflowed)
        return;
    int at = list->count++;
    for (; at > 0 && list->items[at - 1].row > row; at--)
        list->items[at] = list->items[at - 1];
    Waypoint waypoint = {
        (int)(diagonal - list->diagonal), (int16_t)row, is_own, NO_WAYPOINT, 0, (uint8_t)open_sides, 0, 0, 0};
    list->items[at] = waypoint;
}

/* Both ends of an exon's run may lie in the introns beside it, where they match by chance. */
HOST_DEVICE void add_own_run(const Context *context, Waypoints *list, MatchRun run) {
    add_waypoint(list, run.diagonal, run.begin, true, RIGHT_SIDE);
    if (splices(&context->settings))
        add_waypoint(list, run.diagonal, (run.begin + run.end) / 2, true, 0);
    add_waypoint(list, run.diagonal, run.end - 1, true, LEFT_SIDE);
}

/* The best ungapped way from a waypoint's row, which it includes, to the left end (side 0) or to the right one. */
HOST_DEVICE Segment way_to_end(const Context *context, Strand strand, const Waypoints *list, const Waypoint *waypoint,
                               int side) {
    ReadInterval rows = {side ? waypoint->row : 0, side ? strand.length : waypoint->row + 1};
    strand.clips.limit[!side] = side ? rows.begin : strand.length - rows.end;
    strand.clips.penalty[!side] = 0;
    return best_segment_among(context, &strand, list->diagonal + waypoint->shift, list->contig, rows);
}

/* Of equal scores, a way that visits an own waypoint wins, and then the one whose junctions more reads cross. */
HOST_DEVICE int way_rank(int score, bool is_own, int support) {
    return (2 * score + is_own) * (UINT8_MAX + 1) + support;
}

/* Finds the best way to a waypoint, once those before it have theirs. */
HOST_DEVICE void reach_waypoint(const Context *context, const Strand *strand, Waypoints *list, int number) {
    Waypoint *to = &list->items[number];
    const bool is_own = to->is_own;
    int own_row = score_rows(context, strand, list->diagonal + to->shift, to->row, to->row + 1).score;
    Segment start = way_to_end(context, *strand, list, to, 0);
    to->score = (int16_t)(start.score > NO_SCORE ? start.score - own_row : NO_SCORE), to->entry = (int16_t)start.begin;
    for (int i = number - 1; i >= 0; i--) {
        const Waypoint *from = &list->items[i];
        int gap = to->shift - from->shift;
        ReadInterval rows = {from->row, to->row + 1};
        if (from->score == NO_SCORE || rows.end - rows.begin < 2 + max_int(0, -gap))
            continue;
        int64_t diagonal = list->diagonal + from->shift;
        Link link = {from->row, 0, 0, 0};
        if (gap)
            link = place_link(context, strand, diagonal, gap, rows);
        else
            link.score = score_rows(context, strand, diagonal, rows.begin, rows.end).score;
        int score = from->score + link.score - own_row, discount = from->discount + link.discount;
        int support = min_int(UINT8_MAX, from->support + link.support);
        if (link.score == NO_SCORE || discount > perfect_score(context, list->read) ||
            way_rank(score, is_own || from->is_own, support) <= way_rank(to->score, to->is_own, to->support))
            continue;
        to->score = (int16_t)score, to->discount = (int16_t)discount, to->support = (uint8_t)support;
        to->previous = (uint8_t)i, to->entry = (int16_t)(link.at + max_int(0, -gap));
        to->is_own = is_own || from->is_own;
    }
}

HOST_DEVICE Chain best_chain(const Context *context, const Strand *strand, Waypoints *list) {
    Chain best = {NO_SCORE, 0, 0, {0, 0}};
    for (int i = 0; i < list->count; i++) {
        reach_waypoint(context, strand, list, i);
        const Waypoint *last = &list->items[i], *first = last;
        Segment end = way_to_end(context, *strand, list, last, 1);
        while (first->previous != NO_WAYPOINT)
            first = &list->items[first->previous];
        Chain chain = {last->score + end.score, last->support, i, {first->entry, end.end}};
        int raw = raw_score(context, list->read, list->reverse, chain.score, chain.rows.begin, chain.rows.end);
        if (last->score > NO_SCORE && end.score > NO_SCORE &&
            (last->discount == 0 || raw - last->discount >= list->least_score) &&
            way_rank(chain.score, last->is_own, chain.support) >
                way_rank(best.score, list->items[best.last].is_own, best.support))
            best = chain;
    }
    best.score = list->items[best.last].is_own ? best.score : NO_SCORE;
    return best;
}

/* Returns the runs' score. It may differ from the chain's, as each gap moves to its best place, past any waypoint. */
HOST_DEVICE int list_runs(const Context *context, const Strand *strand, const Waypoints *list, Chain chain,
                          MatchRuns *runs) {
    MatchRun *run = &runs->items[MAX_RUNS];
    for (int i = chain.last, end = chain.rows.end; i != NO_WAYPOINT; i = list->items[i].previous) {
        const Waypoint *waypoint = &list->items[i];
        int gap = waypoint->previous == NO_WAYPOINT ? 0 : waypoint->shift - list->items[waypoint->previous].shift;
        if (waypoint->previous != NO_WAYPOINT && gap == 0)
            continue;
        run--;
        run->begin = waypoint->entry, run->end = end, run->diagonal = list->diagonal + waypoint->shift;
        end = waypoint->entry - max_int(0, -gap);
    }
    runs->rows = chain.rows;
    runs->count = (int)(&runs->items[MAX_RUNS] - run);
    for (int i = 0; i < runs->count; i++)
        runs->items[i] = run[i];
    int score = -raw_score(context, list->read, list->reverse, 0, chain.rows.begin, chain.rows.end);
    for (run = runs->items; run < runs->items + runs->count; run++) {
        Link link = {run->end, score_rows(context, strand, run->diagonal, run->begin, run->end).score, 0, 0};
        if (run + 1 < runs->items + runs->count) {
            ReadInterval rows = {run->begin, run[1].end};
            link = place_link(context, strand, run->diagonal, (int)(run[1].diagonal - run->diagonal), rows);
            move_gap(run, run + 1, link.at);
            link.score -= score_rows(context, strand, run[1].diagonal, run[1].begin, run[1].end).score;
        }
        score += link.score;
    }
    return score;
}
