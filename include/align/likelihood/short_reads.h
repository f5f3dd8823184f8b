/* Under an edit limit: which alignments count, and their MAPQ. */
#pragma once
#include "align/alignments/alignment.h"

/* The search sees rivals up to one edit behind, and none past the limit, which bounds MAPQ. The values are those by
 * which users of bwa aln filter. */
enum { SEEN_RIVALS_MAPQ = 37, UNSEEN_RIVALS_MAPQ = 25 };

enum { FOREIGN_READ_PHRED = 20 }; /* the prior against a read that fits being from elsewhere */

/* The edits, but for damage. A base past a contig's end counts as one. */
HOST_DEVICE int counted_edits(const Context *context, const Alignment *alignment) {
    const BaseWord *words = strand_words(context, alignment->read, alignment->reverse);
    int length = read_length(context, alignment->read), edits = alignment->edits;
    for (int side = 0; side < 2 && edits > 0; side++) {
        int run =
            alignment->cigar ? cigar_count(alignment->cigar[side ? alignment->cigar_length - 1 : 0]) : alignment->span;
        int64_t diagonal = side ? last_diagonal(alignment) : first_diagonal(alignment);
        for (int i = 0; i < min_int(run, DAMAGED_BASES); i++) {
            int at = side ? alignment->end - 1 - i : alignment->begin + i;
            edits -= is_damage(context->settings.edit_limit, length, at, base_at(words, at),
                               base_at(context->reference.words, diagonal + at));
        }
    }
    bool has_given_clips = context->settings.max_clip[0] > 0 || context->settings.max_clip[1] > 0;
    return edits + (has_given_clips ? 0 : length - (alignment->end - alignment->begin));
}

HOST_DEVICE bool is_within_edit_limit(const Context *context, const Alignment *alignment) {
    int length = read_length(context, alignment->read);
    return !limits_edits(&context->settings) || (length >= context->settings.edit_limit.shortest_read &&
                                                 counted_edits(context, alignment) <= allowed_edits(length));
}

/* How much rarer than once in the genome so good a fit is by chance. */
HOST_DEVICE int lead_over_chance_hit(const Context *context, const Alignment *alignment) {
    int length = alignment->end - alignment->begin, lead = length * MATCH_LIKELIHOOD - log_of(context->fm.rows);
    for (int edit = 1; edit <= alignment->edits && edit < length; edit++)
        lead -= log_of(3 * (uint64_t)(length - edit + 1)) - log_of((uint64_t)edit);
    return lead;
}

HOST_DEVICE int short_read_quality(const Context *context, const Alignment *alignment, int over_rivals) {
    bool at_limit = counted_edits(context, alignment) >= allowed_edits(read_length(context, alignment->read));
    int quality = min_int(over_rivals * MAPQ_PER_100_UNITS / 100,
                          lead_over_chance_hit(context, alignment) * MAPQ_PER_100_UNITS / 100 + FOREIGN_READ_PHRED);
    return max_int(0, min_int(quality, at_limit ? UNSEEN_RIVALS_MAPQ : SEEN_RIVALS_MAPQ));
}
