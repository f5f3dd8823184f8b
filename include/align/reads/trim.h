/* Trimming: a read's adapter, poly-G and fixed clips are left out of the search, and are soft-clipped in its
 * placements.
 *
 * One stage settles the common cases, which are pairs with no sign of a tail and pairs whose overlap ends in adapter.
 * It lists the rest for a second, so that on a GPU no thread waits for a neighbour's closer look. */
#pragma once
#include "align/reads/adapter_table.h"
#include "align/reads/fixed_clips.h"
#include "align/reads/genome_tails.h"
#include "align/reads/pack_read.h"

enum {
    MAX_MATE_INDEL = 8,     /* by which a mate's own adapter may lie off the insert that the overlap shows */
    DARK_READ_DIVISOR = 4,  /* a read is dark when under a quarter of it lies before its G's, */
    DARK_NOISE_DIVISOR = 8, /* and under an eighth of those are other letters */
};

/* Also when mates are aligned as single reads. 0 for a second mate, which goes with its first. */
HOST_DEVICE uint32_t reads_from(const Context *context, uint32_t read) {
    const ReadList *reads = &context->reads;
    return reads->entries[read].second_mate                                  ? 0
           : read + 1 < reads->count && reads->entries[read + 1].second_mate ? 2
                                                                             : 1;
}

HOST_DEVICE bool can_show_overlap(const Context *context, uint32_t first, uint32_t count) {
    return count == 2 && min_int(read_length(context, first), read_length(context, first + 1)) >= PROBE_BASES;
}

HOST_DEVICE bool has_poly_g(const Context *context, uint32_t first) {
    return poly_g_length(context, first) + poly_g_length(context, first + 1) > 0;
}

/* Stage, for each single read or pair. A batch holds one kind. */
HOST_DEVICE void trim_plain_pair(const Context *context, ReadArrays *reads, ReadScores *scores, TrimList *list,
                                 uint32_t fragment) {
    const Trimming *trimming = &context->settings.trimming;
    uint32_t count = reads_from(context, 0), first = fragment * count;
    if (trimming->has_common_adapters && !has_fixed_clips(trimming) && can_show_overlap(context, first, count)) {
        Mates mates = mates_of(context, first);
        ReadThrough found = likeliest_read_through(&trimming->adapters, &mates);
        if (found.adapter_bits >= SURE_ADAPTER_BITS && found.mates_agree) {
            ReadCut cut = {(uint16_t)found.insert, 0, TAIL_READ_THROUGH, {{0, 0}}};
            for (uint32_t read = first; read < first + 2; read++)
                cut_read(context, reads, scores, read, cut);
            return;
        }
        if (found.insert < 0 && !limits_edits(&context->settings) && !has_poly_g(context, first) &&
            !may_hold_adapter(context, list, first) && !may_hold_adapter(context, list, first + 1))
            return;
    }
    list->doubtful[claim(list->count, 1)] = first;
}

/* Beside a mate that could have shown the overlap and didn't, a few bases of adapter are more often chance, and they
 * do little harm unless reads are aligned end to end. */
HOST_DEVICE AdapterMatch own_adapter(const Context *context, const TrimList *list, uint32_t read, bool has_sound_mate) {
    const Trimming *trimming = &context->settings.trimming;
    bool is_end_to_end = limits_edits(&context->settings), is_strict = has_sound_mate && !is_end_to_end;
    bool has_sign = is_end_to_end || !trimming->has_common_adapters || may_hold_adapter(context, list, read);
    AdapterMatch none = {read_length(context, read), 0, 0, 0};
    return is_strict && !has_sign
               ? none
               : find_adapter(&trimming->adapters, packed_read(context, read),
                              is_strict ? (int)SIGNED_ADAPTER_BASES : trimming->adapters.min_bases, has_sign);
}

/* One mate's long overhang shows it; short ones may match by chance, so all must. */
HOST_DEVICE bool overhangs_are_genome(const Context *context, uint32_t first, int insert) {
    Tail tail = {TAIL_OVERHANG, insert, WHOLE_ADAPTER};
    bool all = true;
    NOT_UNROLLED
    for (uint32_t read = first; read < first + 2; read++) {
        int overhang = read_length(context, read) - insert;
        bool is_known = overhang <= 0 || tail_is_genome(context, read, tail);
        if (is_known && 2 * overhang >= GENOME_TAIL_GAIN)
            return true;
        all &= is_known;
    }
    return all;
}

/* Sets both mates' ends if their overlap shows the insert, which may be where either's own adapter says. */
HOST_DEVICE bool find_read_through(const Context *context, uint32_t first, const AdapterMatch own[2],
                                   FragmentEnd ends[2]) {
    const Trimming *trimming = &context->settings.trimming;
    const AdapterList *adapters = &trimming->adapters;
    Mates mates = mates_of(context, first);
    ReadThrough found = no_read_through();
    if (can_show_overlap(context, first, 2))
        found = likeliest_read_through(adapters, &mates);
    NOT_UNROLLED
    for (uint32_t mate = 0; mate < 2; mate++)
        if (own[mate].bits > 0 && own[mate].start >= trimming->removed[!mate])
            try_insert(adapters, &mates, own[mate].start - trimming->removed[!mate], &found);
    TailKind kind = read_through_kind(&mates, &found, context->model.orientation == ORIENTATION_FR);
    if (kind == TAIL_OVERHANG && trimming->removed[0] + trimming->removed[1] > 0)
        kind = TAIL_READ_THROUGH;
    if (kind == TAIL_NONE || (kind == TAIL_OVERHANG && overhangs_are_genome(context, first, found.insert)))
        return false;
    NOT_UNROLLED
    for (uint32_t mate = 0; mate < 2; mate++) {
        int skip = trimming->removed[!mate];
        AdapterMatch match = likeliest_adapter(adapters, packed_read(context, first + mate), found.insert + skip);
        if (own[mate].bits > match.bits && distance(own[mate].start, match.start) <= MAX_MATE_INDEL)
            match = own[mate];
        ends[mate].insert = match.start - skip;
        ends[mate].lead = match.bits > 0 ? adapters->items[match.number].lead - skip : 0;
        ends[mate].kind = kind;
    }
    return true;
}

/* Whether the adapter is worth holding against the genome: a few bases after a long rest are restored if need be. */
HOST_DEVICE bool is_doubtful_adapter(const Context *context, uint32_t read, AdapterMatch match, Tail *tail) {
    int most = popcount64(context->settings.trimming.adapters.items[match.number].plain) * MATCH_BITS;
    bool is_whole = match.bits >= most - 2 * (MATCH_BITS + MISMATCH_BITS);
    Tail adapter = {TAIL_ADAPTER, match.start, is_whole ? WHOLE_ADAPTER - GENOME_TAIL_GAIN : match.bits / MATCH_BITS};
    *tail = adapter;
    return match.start < SHORT_REST || read_length(context, read) - match.start >= GENOME_TAIL_GAIN;
}

/* The same for poly-G. A read that can only map with its G's keeps them, unless it is dark. */
HOST_DEVICE bool is_doubtful_poly_g(const Context *context, uint32_t read, Tail *tail) {
    int length = read_length(context, read), kept = length - poly_g_length(context, read);
    int others = bases_besides_g(context, read, kept, length);
    bool maps = kept * context->settings.match >= context->settings.min_score;
    bool is_dark = kept * DARK_READ_DIVISOR < length && others * DARK_NOISE_DIVISOR < length - kept;
    Tail run = {kept < length && (maps || is_dark) ? TAIL_POLY_G : TAIL_NONE, kept, 0};
    *tail = run;
    return run.kind != TAIL_NONE && others + (kept < SHORT_REST ? kept : 0) >= TELLING_OTHER_BASES;
}

/* Sets a read's end from its own bases alone. `skip` is what was removed from its mate's start. */
HOST_DEVICE void find_own_tail(const Context *context, uint32_t read, AdapterMatch match, int skip, FragmentEnd *end) {
    Tail tail;
    bool is_doubtful =
        match.bits > 0 ? is_doubtful_adapter(context, read, match, &tail) : is_doubtful_poly_g(context, read, &tail);
    if (tail.kind == TAIL_NONE || (is_doubtful && tail_is_genome(context, read, tail)))
        return;
    end->kind = tail.kind == TAIL_ADAPTER && skip > 0 ? TAIL_READ_THROUGH : tail.kind;
    if (tail.kind == TAIL_POLY_G) {
        end->signal = tail.start;
    } else {
        end->insert = tail.start - skip;
        end->lead = context->settings.trimming.adapters.items[match.number].lead - skip;
    }
}

HOST_DEVICE void find_tails(const Context *context, const TrimList *list, uint32_t first, uint32_t count,
                            FragmentEnd ends[2]) {
    const int *removed = context->settings.trimming.removed;
    bool is_sound = can_show_overlap(context, first, count) && !has_poly_g(context, first);
    AdapterMatch own[2];
    NOT_UNROLLED
    for (uint32_t mate = 0; mate < count; mate++)
        own[mate] = own_adapter(context, list, first + mate, is_sound);
    if (count == 2 && find_read_through(context, first, own, ends))
        return;
    NOT_UNROLLED
    for (uint32_t mate = 0; mate < count; mate++)
        find_own_tail(context, first + mate, own[mate], count == 2 ? removed[!mate] : 0, &ends[mate]);
}

/* Stage, for each place that the list of doubtful fragments may have. */
HOST_DEVICE void trim_fragment(const Context *context, const TrimList *list, ReadArrays *reads, ReadScores *scores,
                               uint32_t item) {
    const Trimming *trimming = &context->settings.trimming;
    if (item >= *list->count)
        return;
    uint32_t first = list->doubtful[item], count = reads_from(context, first);
    const int lengths[2] = {read_length(context, first), read_length(context, first + count - 1)};
    const int clips[2] = {opening_clip(context, first, count, 0), opening_clip(context, first, count, 1)};
    FragmentEnd ends[2] = {{UNSEEN_END, 0, lengths[0], TAIL_NONE}, {UNSEEN_END, 0, lengths[1], TAIL_NONE}};
    if (trims(&context->settings))
        find_tails(context, list, first, count, ends);
    if (has_fixed_clips(trimming))
        find_clipped_ends(context, first, count, clips, ends);
    NOT_UNROLLED
    for (uint32_t mate = 0; mate < count; mate++) {
        bool mate_reaches_start = ends[!mate].insert <= lengths[!mate];
        int head = max_int(clips[mate], mate_reaches_start ? trimming->clip_3p[!mate] : 0);
        cut_read(context, reads, scores, first + mate,
                 clipped_cut(ends[mate], lengths[mate], head, trimming->clip_3p[mate], clips[!mate]));
    }
}
