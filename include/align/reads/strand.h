/* A read as the stages see it: packed on both strands, with the scores and clips that apply to it. */
#pragma once
#include "align/work.h"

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
} Stretch;

HOST_DEVICE int read_length(const Work *work, uint32_t read) {
    return work->reads[read].length;
}

HOST_DEVICE BaseWord *strand_words(const Work *work, uint32_t read, bool reverse) {
    return work->packed + ((size_t)read * 2 + reverse) * (size_t)work->strand_words;
}

HOST_DEVICE Clips strand_clips(const Settings *settings, bool reverse) {
    Clips clips = {{settings->clip_penalty[reverse], settings->clip_penalty[!reverse]},
                   {settings->max_clip[reverse], settings->max_clip[!reverse]}};
    if (settings->max_mismatches >= 0)
        clips.limit[0] = clips.limit[1] = 0;
    return clips;
}

HOST_DEVICE Conversion read_conversion(const Work *work, uint32_t read) {
    return work->settings.bisulfite == BISULFITE_NONE ? CONVERSION_NONE : (Conversion)work->states[read].conversion;
}

HOST_DEVICE Strand strand_of(const Work *work, uint32_t read, bool reverse) {
    Strand strand = {strand_words(work, read, reverse), read_length(work, read), strand_clips(&work->settings, reverse),
                     conversion_on_strand(read_conversion(work, read), reverse)};
    return strand;
}

HOST_DEVICE const uint8_t *read_bytes(const Work *work, uint32_t read) {
    return work->bases + (work->reads[read].offset - work->first_base);
}

HOST_DEVICE int base_quality(const Work *work, uint32_t read, bool reverse, int position) {
    return (read_bytes(work, read)[reverse ? read_length(work, read) - 1 - position : position] >> QUALITY_SHIFT) * 2;
}

HOST_DEVICE Stretch stretch_of(int begin, int end, bool reverse, int length) {
    Stretch stretch = {reverse ? length - end : begin, reverse ? length - begin : end};
    return stretch;
}

/* Whether two alignments explain the same part of a read, and so are rivals: they share half of the shorter. */
HOST_DEVICE bool same_part(Stretch a, Stretch b) {
    return 2 * (min_int(a.end, b.end) - max_int(a.begin, b.begin)) >= min_int(a.end - a.begin, b.end - b.begin);
}

/* A pseudo-random order among a read's equally good places, so that copies of a repeat get equal shares. */
HOST_DEVICE uint64_t tie_breaker(const Work *work, uint32_t read, int64_t diagonal, bool reverse) {
    return mix64(work->states[read].hash + (uint64_t)diagonal * 2 + reverse);
}

HOST_DEVICE int perfect_score(const Work *work, uint32_t read) {
    return read_length(work, read) * work->settings.match;
}

/* The raw score that an alignment needs on its own. */
HOST_DEVICE int score_threshold(const Work *work, uint32_t read) {
    const Settings *settings = &work->settings;
    if (settings->max_mismatches >= 0)
        return NO_SCORE + 1;
    return max_int(max_int(1, settings->min_score), (read_length(work, read) * settings->min_score_percent + 99) / 100);
}

HOST_DEVICE int both_clips(const Settings *settings) {
    return settings->clip_penalty[0] + settings->clip_penalty[1];
}

/* The score that an alignment needs in a proper pair: that of a seed clipped at both ends. */
HOST_DEVICE int paired_threshold(const Work *work, uint32_t read) {
    const Settings *settings = &work->settings;
    int raw = score_threshold(work, read);
    if (settings->min_score_percent == 0)
        raw = min_int(raw, settings->seed_length * settings->match);
    return max_int(NO_SCORE + 1, raw - both_clips(settings));
}

HOST_DEVICE bool reaches_paired_threshold(const Work *work, uint32_t read, int score, int aligned_bases) {
    return score >= paired_threshold(work, read) && aligned_bases >= work->settings.seed_length &&
           work->settings.min_score_percent == 0;
}

/* The score without its clip penalties. */
HOST_DEVICE int raw_score(const Work *work, uint32_t read, bool reverse, int score, int begin, int end) {
    const int *penalty = work->settings.clip_penalty;
    return score + (begin > 0 ? penalty[reverse] : 0) + (end < read_length(work, read) ? penalty[!reverse] : 0);
}

HOST_DEVICE BaseWord pack_word(const uint64_t *bytes, int count) {
    BaseWord word = {0, 0, 0};
    for (int i = 0; i < 8 && i * 8 < count; i++) {
        word.low |= gather_plane(bytes[i], 0) << i * 8;
        word.high |= gather_plane(bytes[i], 1) << i * 8;
        word.ambiguous |= gather_plane(bytes[i], 2) << i * 8;
    }
    word.low &= low_bits(count);
    word.high &= low_bits(count);
    word.ambiguous |= ~low_bits(count);
    return word;
}

/* The reverse complement of the 64 bases before `end`, or of as many as there are. */
HOST_DEVICE BaseWord reverse_word(const BaseWord *forward, int end) {
    BaseWord none = {0, 0, UINT64_MAX};
    if (end <= 0)
        return none;
    BaseWord word = end > 64 && end % 64 ? bases_from(forward, end - 64) : forward[(end - 1) / 64];
    int missing = max_int(0, 64 - end);
    BaseWord reversed = {~reverse_bits(word.low) >> missing, ~reverse_bits(word.high) >> missing,
                         reverse_bits(word.ambiguous) >> missing | ~low_bits(end)};
    return reversed;
}

/* Sets what seeding finds out about a read to what is known before it. */
HOST_DEVICE void forget_candidates(const Work *work, uint32_t read) {
    ReadState *state = &work->states[read];
    state->best_score = state->best_hope = NO_SCORE;
    state->best_stretch = 0;
    state->pair_score = 2 * NO_SCORE;
    state->unseen = perfect_score(work, read);
}

/* Stage, for each read: packs it and starts its state. */
HOST_DEVICE void pack_read(const Work *work, uint32_t read) {
    int length = read_length(work, read);
    const uint64_t *bytes = (const uint64_t *)(const void *)read_bytes(work, read);
    BaseWord *forward = strand_words(work, read, false), *reverse = strand_words(work, read, true);
    uint64_t hash = work->reads[read].name_hash;
    for (int i = 0; i < work->strand_words; i++) {
        forward[i] = pack_word(bytes + (ptrdiff_t)i * 8, length - i * 64);
        if (i * 64 < length)
            hash = mix64(hash + forward[i].low) + forward[i].high;
    }
    for (int i = 0; i < work->strand_words; i++)
        reverse[i] = reverse_word(forward, length - i * 64);
    ReadState *state = &work->states[read]; /* zeroed */
    state->hash = mix64(hash);
    state->conversion = (uint8_t)conversion_on_strand(
        CONVERSION_C_TO_T, work->reads[read].second_mate != (work->settings.bisulfite == BISULFITE_PBAT));
    forget_candidates(work, read);
    state->best_weight[0] = state->best_weight[1] = NO_WEIGHT;
}
