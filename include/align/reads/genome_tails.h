/* Whether a tail is genome that only looks like adapter or poly-G. A wrong cut can be undone once the read is placed,
 * but what it leaves may be too short to place. So the index is asked first: a few seeds that reach into the tail, and
 * the whole read on their diagonals. A true tail's seeds end within a few steps, mostly those of the read before. */
#pragma once
#include "align/reads/end_runs.h"
#include "align/reads/ungapped.h"

enum {
    GENOME_TAIL_GAIN = 12, /* matches that chance doesn't explain, on either side of a tail's start */
    TAIL_SEED_LENGTH = 20,
    TAIL_SEED_HITS = 4,
    SEED_INTO_TAIL = 6,      /* bases of the tail in the seed that lies furthest before it */
    SHORT_REST = 40,         /* what is left of a read may not map, up to about this many bases */
    WHOLE_ADAPTER = 70,      /* with its index. Some assemblies hold one by mistake */
    TELLING_OTHER_BASES = 4, /* letters besides G that the genome must share with a run of G */
};

typedef struct {
    TailKind kind;
    int start;
    int explained; /* the bases from `start` on that could be an adapter's */
} Tail;

/* The read's best stretch on a diagonal, counted from its 5' end. */
HOST_DEVICE Segment best_stretch_on(const Context *context, uint32_t read, bool reverse, int64_t diagonal) {
    Strand strand = with_cheap_clips(&context->settings, strand_of(context, read, reverse));
    Segment best =
        best_segment(context, &strand, diagonal, find_contig(&context->reference, diagonal + strand.length / 2, 0));
    ReadInterval own = interval_on_strand(best.begin, best.end, reverse, strand.length);
    best.begin = own.begin, best.end = own.end;
    return best;
}

/* An adapter is genome when the genome has what lies before it too, past an indel if need be, or more after it than an
 * adapter has. */
HOST_DEVICE bool diagonal_shows_genome(const Context *context, uint32_t read, Tail tail, bool reverse,
                                       int64_t diagonal) {
    Segment best = best_stretch_on(context, read, reverse, diagonal);
    int length = read_length(context, read), first = max_int(best.begin, tail.start);
    bool is_whole = best.end - best.begin == length && best.score > 0;
    if (tail.kind == TAIL_POLY_G)
        return 2 * (best.end - best.begin) >= length &&
               bases_besides_g(context, read, is_whole ? 0 : first, best.end) - best.edits >= TELLING_OTHER_BASES;
    if (first > tail.start + TAIL_SEED_LENGTH) /* only what follows the adapter, such as its poly-G */
        return false;
    if (is_whole || best.end - first >= tail.explained + GENOME_TAIL_GAIN)
        return true;
    NOT_UNROLLED
    for (int shift = -BAND_REACH; shift <= BAND_REACH && best.end >= min_int(length, first + GENOME_TAIL_GAIN);
         shift++) {
        Segment before = best_stretch_on(context, read, reverse, diagonal + shift);
        int matches = min_int(before.end, tail.start) - before.begin - 2 * before.edits;
        if (matches >= GENOME_TAIL_GAIN)
            return true;
    }
    return false;
}

/* Searches leftwards from `seed->end` on a strand, as long as the seed is short, or is frequent and can grow. */
HOST_DEVICE Interval search_tail_seed(const Context *context, const Strand *strand, ReadInterval *seed) {
    Interval rows = {0, context->fm.rows};
    for (seed->begin = seed->end; seed->begin > 0; seed->begin--) {
        bool is_long = seed->end - seed->begin >= TAIL_SEED_LENGTH;
        if (is_long && rows.end - rows.begin <= TAIL_SEED_HITS)
            break;
        int base = base_at(strand->words, seed->begin - 1);
        Interval longer = {0, 0};
        if (base != BASE_N)
            longer = extend_left(&context->fm, rows, converted_base(strand->conversion, base));
        if (longer.begin == longer.end)
            return is_long ? rows : longer;
        rows = longer;
    }
    return rows;
}

/* Tries the seed that starts at the read's base `begin`. A bisulfite index holds only the strand that shows C to T. */
HOST_DEVICE bool seed_shows_genome(const Context *context, uint32_t read, Tail tail, int begin) {
    const Reference *reference = &context->reference;
    int length = read_length(context, read), end = min_int(length, begin + TAIL_SEED_LENGTH);
    Conversion conversion = read_conversion(context, read);
    bool reverse = conversion == CONVERSION_NONE ? begin + end < length : conversion == CONVERSION_G_TO_A;
    Strand searched = strand_of(context, read, reverse);
    ReadInterval seed = interval_on_strand(begin, end, reverse, length);
    Interval rows = search_tail_seed(context, &searched, &seed);
    for (uint64_t row = rows.begin; row < rows.end && row < rows.begin + TAIL_SEED_HITS; row++) {
        int64_t diagonal = locate_row(&context->fm, row) - seed.begin;
        bool flipped = diagonal >= reference->length;
        diagonal = flipped ? 2 * reference->length - diagonal - length : diagonal;
        if (diagonal_shows_genome(context, read, tail, reverse != flipped, diagonal))
            return true;
    }
    return false;
}

/* The first seed opens the tail. Where the cut could unmap the read, more make up for a variant in that one. */
HOST_DEVICE bool tail_is_genome(const Context *context, uint32_t read, Tail tail) {
    int last = max_int(0, read_length(context, read) - TAIL_SEED_LENGTH), first = min_int(tail.start, last);
    int earliest = min_int(last, max_int(0, tail.start + SEED_INTO_TAIL - TAIL_SEED_LENGTH));
    NOT_UNROLLED
    for (int i = 0; i < (tail.start < SHORT_REST ? 4 : 1); i++) {
        int begin = i == 0 ? first : i == 1 ? earliest : i == 2 ? last : (first + last) / 2;
        if ((i == 0 || begin != first) && seed_shows_genome(context, read, tail, begin))
            return true;
    }
    return false;
}
