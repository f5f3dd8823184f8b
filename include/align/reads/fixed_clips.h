/* From what is known of a fragment's end to what is left of each read, once the fixed clips are taken off too. */
#pragma once
#include "align/reads/read_through.h"

enum {
    FILLED_IN_BASES = 2,              /* MspI leaves CG on one strand, and end repair adds it to the other */
    UNSEEN_END = 4 * MAX_READ_LENGTH, /* beyond the reach of any clip */
};

/* What one read shows of its fragment's far end. */
typedef struct {
    int insert;    /* where the mate's first base lies in this read, or UNSEEN_END */
    int lead;      /* the bases before that which the adapter's opening N's stand for */
    int signal;    /* where poly-G begins, or the read's length */
    TailKind kind; /* of what follows the insert or the signal */
} FragmentEnd;

/* The clip at the end of the fragment where `mate` begins. A single read's fragment has no --clip-5p at its far end.
 * The treated strand of RRBS ends in the filled-in bases. It opens with CGG or TGG, and its complement with CAA or CGA.
 */
HOST_DEVICE int opening_clip(const Context *context, uint32_t first, uint32_t count, uint32_t mate) {
    const Settings *settings = &context->settings;
    int clip = mate < count ? settings->trimming.clip_5p[mate] : 0;
    if (!settings->trimming.is_rrbs)
        return clip;
    bool first_is_complement = tries_conversions(settings) ? base_at(strand_words(context, first, false), 2) == BASE_A
                                                           : swaps_conversions(settings);
    return max_int(clip, first_is_complement == (mate == 0) ? FILLED_IN_BASES : 0);
}

/* A single RRBS read may end with its fragment, or too soon after it to show an adapter. Either form of the filled-in
 * CG counts, or the clip would favour methylation. */
HOST_DEVICE int unseen_rrbs_insert(const AdapterList *adapters, PackedRead read) {
    for (int end = max_int(FILLED_IN_BASES, read.length - adapters->min_bases + 1); end <= read.length; end++) {
        int before = base_at(read.words, end - 2);
        if ((before == BASE_C || before == BASE_T) && base_at(read.words, end - 1) == BASE_G &&
            likeliest_adapter(adapters, read, end).bits == (read.length - end) * MATCH_BITS)
            return end;
    }
    return UNSEEN_END;
}

/* Where neither mate passes the other's start, one may still read into a clip there. */
HOST_DEVICE int insert_within_reach(const Mates *mates, int reach) {
    for (int insert = max_int(MIN_BARE_OVERLAP, mates->shorter.length); insert < mates->longer.length + reach;
         insert++) {
        Overlap overlap = overlap_at(mates, insert);
        if (overlap.bases >= MIN_BARE_OVERLAP && overlap.mismatches * RIVAL_OVERLAP_DIVISOR <= overlap.bases)
            return insert;
    }
    return UNSEEN_END;
}

/* Fills in the inserts that only matter to a fixed clip. `clips` are opening_clip's. */
HOST_DEVICE void find_clipped_ends(const Context *context, uint32_t first, uint32_t count, const int clips[2],
                                   FragmentEnd ends[2]) {
    const Trimming *trimming = &context->settings.trimming;
    if (ends[0].kind != TAIL_NONE || ends[1].kind != TAIL_NONE)
        return;
    if (count == 2) {
        Mates mates = mates_of(context, first);
        ends[0].insert = ends[1].insert = insert_within_reach(&mates, max_int(1, max_int(clips[0], clips[1])));
    } else if (clips[1] > 0) {
        ends[0].insert = unseen_rrbs_insert(&trimming->adapters, packed_read(context, first));
    }
}

/* `mate_clip` is the opening clip at the fragment's far end. A tail that a clip lies before is never restored. */
HOST_DEVICE ReadCut clipped_cut(FragmentEnd own, int length, int head, int clip_3p, int mate_clip) {
    int shown = min_int(length, own.insert);
    int end = min_int(shown - clip_3p, own.insert - max_int(own.lead, mate_clip));
    TailKind kind = own.kind;
    if (kind == TAIL_POLY_G)
        kind = own.signal <= end ? kind : TAIL_NONE;
    else if (shown == length)
        kind = TAIL_NONE;
    else if (end < shown && kind != TAIL_NONE)
        kind = TAIL_READ_THROUGH;
    end = max_int(0, min_int(end, own.signal));
    ReadCut cut = {(uint16_t)end, (uint8_t)min_int(head, end), (uint8_t)kind, {{0, 0}}};
    return cut;
}
