/* NM and MD, as samtools calmd gives them: letters match when they are the same and not N. */
#pragma once
#include "batch/mismatches.h"
#include "output/format/record_view.h"

/* How far an alignment has been compared. */
typedef struct {
    int64_t position; /* in the Reference */
    int offset;       /* in the read, on the reference's strand */
    int matched;      /* bases since the last difference */
    int distance;
} DifferenceWalk;

/* Of `count` letters from `offset` on, which are 64 at most. Later bits mean nothing. */
HOST_DEVICE BaseWord shown_bases(const Writer *out, Sequence read, int offset, int count) {
    const char *letters = read.letters + (read.reverse ? read.length - offset - count : offset);
    (void)out; /* on a GPU, a team writes and a thread alone measures */
    BaseWord word = ON_HOST_OR(pack_on_host(letters, count),
                               out->bytes ? pack_in_team(letters, count) : pack_plainly(letters, count));
    return read.reverse ? reverse_complement_of_first(word, count) : word;
}

HOST_DEVICE void emit_mismatches(Writer *out, const FormatContext *context, Sequence read, DifferenceWalk *walk,
                                 int count) {
    const BaseWord *words = context->reference.words;
    for (int done = 0; done < count; done += LETTERS_A_WORD) {
        int size = min_int(count - done, LETTERS_A_WORD);
        uint64_t differs = low_bits(size) & differing_bases(shown_bases(out, read, walk->offset + done, size),
                                                            bases_from(words, walk->position + done));
        for (; differs; differs &= differs - 1) {
            int at = done + lowest_bit(differs);
            char letter = letter_at(&context->reference_text, words, walk->position + at);
            if (letter != 'N' && letter == shown_letter(read, walk->offset + at))
                continue;
            emit_unsigned(out, (uint32_t)(walk->matched + at));
            emit_char(out, letter);
            walk->matched = -at - 1; /* the caller adds the whole stretch */
            walk->distance++;
        }
    }
}

HOST_DEVICE void emit_deletion(Writer *out, const FormatContext *context, DifferenceWalk *walk, int count) {
    emit_unsigned(out, (uint32_t)walk->matched);
    emit_char(out, '^');
    for (int i = 0; i < count; i++)
        emit_char(out, letter_at(&context->reference_text, context->reference.words, walk->position + i));
    walk->matched = 0;
}

/* Writes MD's text, and returns NM. */
HOST_DEVICE int emit_differences(Writer *out, const RecordView *view, const Placement *placement) {
    const FormatContext *context = view->context;
    const uint32_t *cigar = cigar_of(context, placement);
    Sequence read = view->sequence;
    read.reverse = placement->reverse;
    DifferenceWalk walk = {placement_start(placement, &context->reference), 0, 0, 0};
    for (int i = 0; i < placement->cigar_length; i++) {
        int kind = cigar_kind(cigar[i]), count = cigar_count(cigar[i]);
        if (aligns_bases(kind) && !is_exact(placement))
            emit_mismatches(out, context, read, &walk, count);
        else if (kind == CIGAR_DELETION)
            emit_deletion(out, context, &walk, count);
        walk.matched += aligns_bases(kind) ? count : 0;
        walk.distance += kind == CIGAR_INSERTION || kind == CIGAR_DELETION ? count : 0;
        walk.position += spans_reference(kind) ? count : 0;
        walk.offset += spans_read(kind) ? count : 0;
    }
    emit_unsigned(out, (uint32_t)walk.matched);
    return walk.distance;
}

/* Negative unless it was found when the record was measured. */
HOST_DEVICE int known_distance(const Writer *out, const FormatContext *context, const Placement *placement) {
    return context->distances && out->bytes ? context->distances[placement - context->results.placements] : -1;
}

HOST_DEVICE int keep_distance(const Writer *out, const FormatContext *context, const Placement *placement,
                              int distance) {
    if (context->distances && !out->bytes)
        context->distances[placement - context->results.placements] = distance;
    return distance;
}

HOST_DEVICE int find_distance(const Writer *out, const RecordView *view, const Placement *placement) {
    Writer nowhere = ZEROED;
    int known = known_distance(out, view->context, placement);
    return known >= 0 ? known
                      : keep_distance(out, view->context, placement, emit_differences(&nowhere, view, placement));
}
