/* A read as the stages see it: packed on both strands, with the scores and clips that apply to it. */
#pragma once
#include "align/lists.h"

/* Index 0 is the end that lies left on the reference, and 1 the right. */
typedef struct {
    int penalty[2], limit[2];
} Clips;

/* A read on one strand: the reverse one is its reverse complement, so both align to the forward reference. */
typedef struct {
    const BaseWord *words;
    int length;
    Clips clips;
    Conversion conversion;
} Strand;

/* Part of a read, counted from its 5' end. */
typedef struct {
    int begin, end;
} ReadInterval;

HOST_DEVICE int read_length(const Context *context, uint32_t read) {
    return context->reads.lengths[read];
}

HOST_DEVICE int tail_length(const Context *context, uint32_t read) {
    return context->reads.entries[read].length - read_length(context, read);
}

/* What was left out of the search at one end of the read. */
HOST_DEVICE int trimmed_bases(const Context *context, uint32_t read, bool at_3_prime) {
    return at_3_prime ? tail_length(context, read) : context->reads.entries[read].head;
}

HOST_DEVICE size_t strand_offset(const Context *context, uint32_t read, bool reverse) {
    return ((size_t)read * 2 + reverse) * (size_t)context->reads.strand_words;
}

HOST_DEVICE const BaseWord *strand_words(const Context *context, uint32_t read, bool reverse) {
    return context->reads.packed + strand_offset(context, read, reverse);
}

HOST_DEVICE Clips strand_clips(const Settings *settings, bool reverse) {
    Clips clips = {{settings->clip_penalty[reverse], settings->clip_penalty[!reverse]},
                   {settings->max_clip[reverse], settings->max_clip[!reverse]}};
    if (limits_mismatches(settings))
        clips.limit[0] = clips.limit[1] = 0;
    return clips;
}

HOST_DEVICE Conversion read_conversion(const Context *context, uint32_t read) {
    return converts_bases(&context->settings) ? (Conversion)context->reads.conversions[read] : CONVERSION_NONE;
}

HOST_DEVICE Strand strand_of(const Context *context, uint32_t read, bool reverse) {
    Strand strand = {strand_words(context, read, reverse), read_length(context, read),
                     strand_clips(&context->settings, reverse),
                     conversion_on_strand(read_conversion(context, read), reverse)};
    return strand;
}

HOST_DEVICE const uint8_t *read_bytes(const Context *context, uint32_t read) {
    return context->reads.bases + (context->reads.entries[read].offset - context->reads.first_base);
}

HOST_DEVICE int base_quality(const Context *context, uint32_t read, bool reverse, int position) {
    return (read_bytes(context, read)[reverse ? read_length(context, read) - 1 - position : position] >>
            QUALITY_SHIFT) *
           2;
}

HOST_DEVICE ReadInterval interval_on_strand(int begin, int end, bool reverse, int length) {
    ReadInterval interval = {reverse ? length - end : begin, reverse ? length - begin : end};
    return interval;
}

/* Whether two alignments explain the same part of a read, and so are rivals: they share half of the shorter. */
HOST_DEVICE bool same_part(ReadInterval a, ReadInterval b) {
    return 2 * (min_int(a.end, b.end) - max_int(a.begin, b.begin)) >= min_int(a.end - a.begin, b.end - b.begin);
}

/* A pseudo-random order among a read's equally good places. It goes by the place of the 5' end: copies of a repeat get
 * equal shares of fragments, and PCR copies of one fragment land together, whatever their errors. All of an amplicon's
 * reads have one 5' end, so there the name counts too. */
HOST_DEVICE uint64_t tie_breaker(const Context *context, uint32_t read, int64_t diagonal, bool reverse) {
    uint64_t name_hash = context->model.is_amplicon ? context->reads.entries[read].name_hash : 0;
    return mix64((uint64_t)(diagonal + (reverse ? read_length(context, read) : 0)) * 2 + reverse +
                 (name_hash << (64 - NAME_HASH_BITS)));
}

/* A bit for each of 64 rows from `row` on whose base doesn't fit on the diagonal. */
HOST_DEVICE uint64_t unfit_rows(const Context *context, const Strand *strand, int64_t diagonal, int row) {
    return unfitting_bases(strand->conversion, bases_from(strand->words, row),
                           bases_from(context->reference.words, diagonal + row));
}

HOST_DEVICE int count_unfit(const Context *context, const Strand *strand, int64_t diagonal, int begin, int end) {
    int count = 0;
    for (int row = begin; row < end; row += 64)
        count += popcount64(unfit_rows(context, strand, diagonal, row) & low_bits(end - row));
    return count;
}

/* The last contig whose start, moved on by `spread` for each contig before it, is at most `position`. */
HOST_DEVICE uint32_t find_contig(const Reference *reference, int64_t position, int spread) {
    uint32_t first = 0;
    for (uint32_t count = reference->contig_count; count > 1;) {
        uint32_t half = count / 2;
        first += reference->contigs[first + half].start + (int64_t)(first + half) * spread <= position ? half : 0;
        count -= half;
    }
    return first;
}

HOST_DEVICE int perfect_score(const Context *context, uint32_t read) {
    return read_length(context, read) * context->settings.match;
}

/* -T, which a fragment that was read from adapter to adapter may be too short to reach. That one must match but for one
 * base, and be longer than chance explains. */
HOST_DEVICE int least_score(const Context *context, uint32_t read) {
    const Settings *settings = &context->settings;
    int all_but_one = perfect_score(context, read) - settings->match - settings->mismatch;
    if (all_but_one >= settings->min_score || !settings->trimming.maps_short_fragments ||
        context->reads.tails[read] < TAIL_ADAPTER)
        return settings->min_score;
    int bases = max_int(settings->seed_length,
                        2 * (highest_bit(context->fm.rows) + SHORT_FRAGMENT_BITS) / half_bits_a_base(settings));
    return min_int(settings->min_score, max_int(all_but_one, bases * settings->match));
}

/* The raw score that an alignment needs on its own. */
HOST_DEVICE int score_threshold(const Context *context, uint32_t read) {
    const Settings *settings = &context->settings;
    if (limits_mismatches(settings))
        return NO_SCORE + 1;
    return max_int(max_int(1, least_score(context, read)),
                   (read_length(context, read) * settings->min_score_percent + 99) / 100);
}

HOST_DEVICE int both_clips(const Settings *settings) {
    return settings->clip_penalty[0] + settings->clip_penalty[1];
}

/* A mate in a proper pair needs only this AS, since its partner says where it belongs. */
HOST_DEVICE int least_mate_score(const Context *context, uint32_t read) {
    const Settings *settings = &context->settings;
    int raw = score_threshold(context, read);
    return settings->min_score_percent == 0 ? min_int(raw, settings->seed_length * settings->match) : raw;
}

/* The score that an alignment needs in a proper pair: that of a seed clipped at both ends. */
HOST_DEVICE int paired_threshold(const Context *context, uint32_t read) {
    return max_int(NO_SCORE + 1, least_mate_score(context, read) - both_clips(&context->settings));
}

HOST_DEVICE bool reaches_paired_threshold(const Context *context, uint32_t read, int score, int aligned_bases) {
    return score >= paired_threshold(context, read) && aligned_bases >= context->settings.seed_length &&
           context->settings.min_score_percent == 0;
}

/* The score without its clip penalties. */
HOST_DEVICE int raw_score(const Context *context, uint32_t read, bool reverse, int score, int begin, int end) {
    const int *penalty = context->settings.clip_penalty;
    return score + (begin > 0 ? penalty[reverse] : 0) + (end < read_length(context, read) ? penalty[!reverse] : 0);
}
