/* Trimming: a read's adapter or poly-G is left out of the search, and is soft-clipped in its placements. Once the read
 * is placed, a tail that turns out to be genome is aligned after all. */
#pragma once
#include "align/candidates/ungapped.h"
#include "align/reads/pack_read.h"
#include "align/reads/read_through.h"

enum {
    JUNCTION_BASES = 28,   /* around a tail's start: too many to occur by chance */
    GENOME_TAIL_GAIN = 12, /* matches that show a tail's first part to be genome, whatever follows */
    TAIL_DROP = 20,        /* in matches: an extension that has fallen this far has ended */
    DARK_READ_DIVISOR = 4, /* a read with under a quarter of other bases before its G's isn't from a genome's run */
};

/* Also when mates are aligned as single reads. 0 for a second mate, which goes with its first. */
HOST_DEVICE uint32_t reads_from(const Context *context, uint32_t read) {
    const ReadList *reads = &context->reads;
    return reads->entries[read].second_mate                                  ? 0
           : read + 1 < reads->count && reads->entries[read + 1].second_mate ? 2
                                                                             : 1;
}

HOST_DEVICE PackedRead packed_read(const Context *context, uint32_t read) {
    PackedRead packed = {strand_words(context, read, false), read_length(context, read)};
    return packed;
}

/* Whether the genome has the bases on both sides of `start`, letter for letter. It costs a search, so it is asked only
 * where a wrong cut is likely or couldn't be undone. */
HOST_DEVICE bool junction_is_genome(const Context *context, uint32_t read, int start) {
    int length = read_length(context, read), end = min_int(length, max_int(JUNCTION_BASES, start + JUNCTION_BASES / 2));
    Conversion conversion = read_conversion(context, read);
    bool reverse = conversion == CONVERSION_G_TO_A; /* a bisulfite index holds only the strand that shows C to T */
    Stretch window = stretch_of(max_int(0, end - JUNCTION_BASES), end, reverse, length);
    Interval rows = {0, context->fm.rows};
    for (int at = window.end - 1; at >= window.begin && rows.begin < rows.end; at--) {
        int base = base_at(strand_words(context, read, reverse), at);
        if (base == BASE_N)
            return false;
        rows = extend_left(&context->fm, rows, converted_base(conversion_on_strand(conversion, reverse), base));
    }
    return rows.begin < rows.end;
}

/* One mate's long overhang shows it; short ones may match by chance, so all must. */
HOST_DEVICE bool overhangs_are_genome(const Context *context, uint32_t first, int insert) {
    bool all = true;
    for (uint32_t read = first; read < first + 2; read++) {
        int overhang = read_length(context, read) - insert;
        bool is_known = overhang <= 0 || junction_is_genome(context, read, insert);
        if (is_known && 2 * overhang >= GENOME_TAIL_GAIN)
            return true;
        all &= is_known;
    }
    return all;
}

HOST_DEVICE void cut_tail(const Context *context, ReadList *reads, ReadScores *scores, uint32_t read, int end,
                          TailKind kind) {
    ReadCut cut = {(uint16_t)end, 0, (uint8_t)kind};
    cut_read(context, reads, scores, read, cut);
}

HOST_DEVICE bool cut_read_through(const Context *context, ReadList *reads, ReadScores *scores, uint32_t first) {
    uint32_t longer = first + (read_length(context, first + 1) >= read_length(context, first));
    Mates mates = {packed_read(context, 2 * first + 1 - longer), packed_read(context, longer),
                   strand_words(context, longer, true)};
    ReadThrough found = likeliest_read_through(&context->settings.trimming, &mates);
    TailKind kind = read_through_kind(&mates, &found, context->model.orientation == ORIENTATION_FR);
    if (kind == TAIL_OVERHANG && overhangs_are_genome(context, first, found.insert))
        return false;
    for (uint32_t read = first; read < first + 2 && kind != TAIL_NONE; read++)
        cut_tail(context, reads, scores, read, found.insert, kind);
    return kind != TAIL_NONE;
}

HOST_DEVICE void cut_adapter(const Context *context, ReadList *reads, ReadScores *scores, uint32_t read) {
    int kept = length_before_adapter(&context->settings.trimming, packed_read(context, read));
    if (kept < read_length(context, read) && (kept >= EARLY_ADAPTER_END || !junction_is_genome(context, read, kept)))
        cut_tail(context, reads, scores, read, kept, TAIL_ADAPTER);
}

/* A read that can only map with its G's keeps them. */
HOST_DEVICE void cut_poly_g(const Context *context, ReadList *reads, ReadScores *scores, uint32_t read, int run) {
    int length = read_length(context, read), kept = length - run;
    if (kept * context->settings.match >= context->settings.min_score || kept * DARK_READ_DIVISOR < length)
        cut_tail(context, reads, scores, read, kept, TAIL_POLY_G);
}

/* Stage, for each read; a first mate does both. Mates that don't read through have no adapter, unless one is too short
 * or too dark to show the overlap. */
HOST_DEVICE void trim_tails(const Context *context, ReadList *reads, ReadScores *scores, uint32_t first) {
    uint32_t count = reads_from(context, first);
    if (count == 0)
        return;
    bool by_overlap =
        count == 2 && min_int(read_length(context, first), read_length(context, first + 1)) >= PROBE_BASES;
    if (by_overlap && cut_read_through(context, reads, scores, first))
        return;
    int runs[2] = {0, 0};
    for (uint32_t i = 0; i < count; i++)
        runs[i] = poly_g_length(strand_words(context, first + i, true), read_length(context, first + i));
    if (by_overlap && runs[0] + runs[1] == 0)
        return;
    for (uint32_t read = first; read < first + count; read++) {
        cut_adapter(context, reads, scores, read);
        if (reads->tails[read] == TAIL_NONE)
            cut_poly_g(context, reads, scores, read, runs[read - first]);
    }
}

/* An alignment's continuation into the tail, without gaps. */
typedef struct {
    int bases, score, edits;
} TailFit;

/* The best, with the clip's penalty for stopping short. None unless the placement reaches the tail. */
HOST_DEVICE TailFit fit_tail(const Context *context, const PlacementList *placements, uint32_t read,
                             const Placement *placement) {
    const Settings *settings = &context->settings;
    const uint32_t *cigars = placements->operations;
    const Contig *contig = &context->reference.contigs[placement->contig];
    Placement local = *placement;
    local.cigar -= placements->first_operation;
    int tail = tail_length(context, read), end = local.position + placement_span(&local, cigars);
    TailFit best = {0, 0, 0}, fit = best;
    if (clip_length(cigars[local.cigar + (local.reverse ? 0U : local.cigar_length - 1U)]) != tail)
        return best;
    const uint8_t *bytes = read_bytes(context, read) + read_length(context, read);
    int room = min_int(tail, local.reverse ? local.position : contig->length - end);
    while (fit.bases < room && fit.score > best.score - TAIL_DROP * settings->match) {
        int base = bytes[fit.bases] & ((1 << QUALITY_SHIFT) - 1);
        int own = base_at(context->reference.words,
                          contig->start + (local.reverse ? local.position - 1 - fit.bases : end + fit.bases));
        bool ambiguous = base == BASE_N || own == BASE_N;
        bool fits = !ambiguous && base_fits((Conversion)local.conversion, local.reverse ? base ^ 3 : base, own);
        fit.score += fits ? settings->match : ambiguous ? (int)AMBIGUOUS_SCORE : -settings->mismatch;
        fit.edits += !fits;
        if (++fit.bases == tail ? fit.score + settings->clip_penalty[1] >= best.score : fit.score > best.score)
            best = fit;
    }
    return best;
}

/* Whether the tail is genome: the few bases that an adapter matches by chance stay clipped. */
HOST_DEVICE bool is_genome(const Context *context, uint32_t read, TailFit fit) {
    int tail = tail_length(context, read), match = context->settings.match;
    return fit.score >= GENOME_TAIL_GAIN * match || (fit.bases == tail && 2 * fit.score >= tail * match);
}

HOST_DEVICE void extend_placement(PlacementList *placements, Placement *placement, TailFit fit) {
    uint32_t *cigar = &placements->operations[placement->cigar - placements->first_operation];
    uint32_t *clip = placement->reverse ? cigar : cigar + placement->cigar_length - 1;
    *clip -= (uint32_t)fit.bases << CIGAR_SHIFT;
    clip[placement->reverse ? 1 : -1] += (uint32_t)fit.bases << CIGAR_SHIFT;
    if (cigar_count(*clip) == 0) {
        placement->cigar += placement->reverse;
        placement->cigar_length--;
    }
    placement->position -= placement->reverse ? fit.bases : 0;
    placement->edits = (uint16_t)(placement->edits + fit.edits);
    if (placement->suboptimal_score == placement->score) /* MAPQ has taken it for a tie */
        placement->suboptimal_score = (int16_t)(placement->score + fit.score);
    placement->score = (int16_t)(placement->score + fit.score);
}

/* Whether any of the read's placements shows its tail to be genome. */
HOST_DEVICE bool has_genome_tail(const Context *context, const PlacementList *placements, uint32_t read) {
    ReadResult result = placements->reads[read];
    const Placement *items = &placements->items[result.first - placements->first];
    for (int i = 0; i < result.count; i++)
        if (is_genome(context, read, fit_tail(context, placements, read, &items[i])))
            return true;
    return false;
}

/* Where a run of G begins is known only from the genome, so any bases of it that fit are aligned. */
HOST_DEVICE void restore_tail(const Context *context, PlacementList *placements, uint32_t read) {
    ReadResult *result = &placements->reads[read];
    Placement *items = &placements->items[result->first - placements->first];
    for (int i = 0; i < result->count; i++) {
        TailFit fit = fit_tail(context, placements, read, &items[i]);
        bool genome = is_genome(context, read, fit);
        if (fit.bases > 0 && (genome || context->reads.tails[read] != TAIL_ADAPTER)) {
            extend_placement(placements, &items[i], fit);
            if (items[i].kind <= PLACEMENT_SUPPLEMENTARY)
                result->tail_length = (uint16_t)(tail_length(context, read) - fit.bases);
        }
        bool is_whole = fit.bases == tail_length(context, read);
        if (items[i].kind <= PLACEMENT_SUPPLEMENTARY && (context->reads.tails[read] == TAIL_POLY_G ? is_whole : genome))
            result->tail = TAIL_NONE, result->tail_length = 0;
    }
}

/* Stage, for each read; a first mate does both. Mates' overhangs are genome together, or not at all. */
HOST_DEVICE void restore_tails(const Context *context, PlacementList *placements, uint32_t first) {
    uint32_t end = first + reads_from(context, first);
    const uint8_t *tails = context->reads.tails;
    int lead = 0; /* bases of overhang that are genome, less those that aren't */
    for (uint32_t read = first; read < end; read++)
        if (tails[read] == TAIL_OVERHANG)
            lead += has_genome_tail(context, placements, read) ? tail_length(context, read)
                                                               : -min_int(tail_length(context, read), GENOME_TAIL_GAIN);
    for (uint32_t read = first; read < end; read++)
        if (tails[read] == TAIL_ADAPTER || tails[read] == TAIL_POLY_G || (tails[read] == TAIL_OVERHANG && lead > 0))
            restore_tail(context, placements, read);
}
