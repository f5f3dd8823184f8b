/* An intron is a link whose cost depends on where it lies. In matches, which are two bits each, it is
 *
 *   0                                                      for an annotated junction
 *   LEARNED_JUNCTION_COST                                  for one that the first pass found
 *   NEW_JUNCTION_COST + log2(length) / 2 + the motif's     for any other
 *
 * Introns' lengths are spread about evenly over their logarithm, so each one length is as rare as it is long. */
#pragma once
#include "align/alignments/links.h"

HOST_DEVICE int new_intron_cost(const Settings *settings, int length, Motif motif) {
    int rarity = motif == MOTIF_OTHER   ? OTHER_MOTIF_COST
                 : motif >= MOTIF_AT_AC ? AT_AC_COST
                 : motif >= MOTIF_GC_AG ? GC_AG_COST
                                        : 0;
    return (NEW_JUNCTION_COST + highest_bit((uint64_t)length) / 2 + rarity) * settings->match;
}

HOST_DEVICE int known_intron_cost(const Settings *settings, const Junction *known) {
    return known->is_annotated ? 0 : LEARNED_JUNCTION_COST * settings->match;
}

/* Whether a gap of `length` reference bases is written as N, and not as D. */
HOST_DEVICE bool is_intron(const Context *context, int64_t start, int length) {
    return splices(&context->settings) && length >= MIN_INTRON &&
           (length > LONGEST_RNA_DELETION || intron_motif(&context->reference, start, length) != MOTIF_OTHER ||
            find_junction(&context->junctions, start, length));
}

/* A bit for each of 63 positions where the two bases stand. */
HOST_DEVICE uint64_t dinucleotides(BaseWord word, int first, int second) {
    return bases_equal_to(word, first) & bases_equal_to(word, second) >> 1;
}

/* A bit for each of 63 starts from `start` on at which an intron of that length has a motif. */
HOST_DEVICE uint64_t motif_starts(const Context *context, int64_t start, int length) {
    BaseWord first = bases_from(context->reference.words, start);
    BaseWord last = bases_from(context->reference.words, start + length - 2);
    uint64_t gt = dinucleotides(first, BASE_G, BASE_T), ct = dinucleotides(first, BASE_C, BASE_T);
    return ((gt | dinucleotides(first, BASE_G, BASE_C)) & dinucleotides(last, BASE_A, BASE_G)) |
           ((ct | dinucleotides(first, BASE_A, BASE_T)) & dinucleotides(last, BASE_A, BASE_C)) |
           (ct & dinucleotides(last, BASE_G, BASE_C)) | (gt & dinucleotides(last, BASE_A, BASE_T));
}

/* Makes `best` the intron before row `at`, if that scores more. */
HOST_DEVICE void try_intron(const Context *context, const Strand *strand, int64_t diagonal, int length,
                            ReadInterval rows, int at, int cost, int support, Link *best) {
    Link link = {at,
                 score_rows(context, strand, diagonal, rows.begin, at).score +
                     score_rows(context, strand, diagonal + length, at, rows.end).score - cost,
                 0, support};
    if (link.score > best->score || (link.score == best->score && link.support > best->support))
        *best = link;
}

/* As place_indel, for a gap that is long enough to be an intron. */
HOST_DEVICE Link place_intron(const Context *context, const Strand *strand, int64_t diagonal, int length,
                              ReadInterval rows) {
    const Settings *settings = &context->settings;
    const JunctionTable *table = &context->junctions;
    Link best = {0, NO_SCORE, 0, 0};
    bool may_be_shifted = false; /* an annotated intron with no motif may lie a base or two off one that has */
    for (uint32_t i = first_junction_from(table, 0, diagonal + rows.begin + 1);
         i < table->count && table->by_side[0].items[i].start < diagonal + rows.end; i++) {
        const Junction *known = &table->by_side[0].items[i];
        if (known->length != length)
            continue;
        try_intron(context, strand, diagonal, length, rows, (int)(known->start - diagonal),
                   known_intron_cost(settings, known), 1 + known->support, &best);
        may_be_shifted |= known->is_annotated && intron_motif(&context->reference, known->start, length) == MOTIF_OTHER;
    }
    int least_cost = new_intron_cost(settings, length, MOTIF_GT_AG);
    int relief = may_be_shifted ? least_cost - LEARNED_JUNCTION_COST * settings->match : 0;
    if (length > settings->max_intron || best.score > (rows.end - rows.begin) * settings->match - least_cost + relief)
        return best;
    for (int row = rows.begin + 1; row < rows.end; row += 63) {
        uint64_t starts = motif_starts(context, diagonal + row, length) & low_bits(min_int(63, rows.end - row));
        for (; starts; starts &= starts - 1) {
            int at = row + lowest_bit(starts);
            int cost = new_intron_cost(settings, length, intron_motif(&context->reference, diagonal + at, length));
            try_intron(context, strand, diagonal, length, rows, at, cost - relief, 0, &best);
        }
    }
    Link plain = place_indel(context, strand, diagonal, length, rows);
    if (length > LONGEST_RNA_DELETION && plain.score > NO_SCORE) {
        plain.score += link_cost(settings, length) - new_intron_cost(settings, length, MOTIF_OTHER);
        plain.discount = 0;
    }
    return plain.score > best.score ? plain : best;
}

/* The best place for a link of any kind among `rows`, which start on `diagonal`. */
HOST_DEVICE Link place_link(const Context *context, const Strand *strand, int64_t diagonal, int gap,
                            ReadInterval rows) {
    return splices(&context->settings) && gap >= MIN_INTRON ? place_intron(context, strand, diagonal, gap, rows)
                                                            : place_indel(context, strand, diagonal, gap, rows);
}
