/* A read's letters and qualities as records hold them. Letters are upper-case IUPAC ones. */
#pragma once
#include "output/format/record_writer.h"

/* Some of a read's bases, and the strand that they are to be shown on. READ_TEXT_SLACK bytes may be read past them. */
typedef struct {
    const char *letters, *qualities; /* as sequenced; the latter may be NULL */
    int length;
    bool reverse; /* only for a read that can be aligned, and so has MAX_READ_LENGTH at most */
} Sequence;

/* Both tables go by a letter's low five bits. */
enum { LETTER_BITS = 31 };
#define COMPLEMENTS "NTVGHNNCDNNMNKNNNNYSAABWNRNNNNNN"
#define BAM_CODES "\17\1\16\2\15\17\17\4\13\17\17\14\17\3\17\17\17\17\5\6\10\17\7\11\17\12\17\17\17\17\17\17"

#ifdef __cplusplus
extern "C" {
#endif
/* The host's SIMD forms of the three loops below. Each returns how many bases it has done, which may be none. */
int turn_letters_in_vectors(char *to, const char *letters, int count);
int pack_letters_in_vectors(char *to, const char *letters, int count, bool reverse);
int copy_qualities_in_vectors(char *to, const char *qualities, int count, bool reverse, char offset);
#ifdef __cplusplus
}
#endif

HOST_DEVICE char shown_letter(Sequence sequence, int place) {
    return sequence.reverse ? COMPLEMENTS[sequence.letters[sequence.length - 1 - place] & LETTER_BITS]
                            : sequence.letters[place];
}

HOST_DEVICE void emit_letters(Writer *out, Sequence sequence) {
    if (!sequence.reverse) {
        emit_bytes(out, sequence.letters, (size_t)sequence.length);
        return;
    }
    char *to = take_room(out, (size_t)sequence.length);
    if (!to)
        return;
    int done = ON_HOST_OR(turn_letters_in_vectors(to, sequence.letters, sequence.length), 0);
    for (int i = done + team_member(); i < sequence.length; i += TEAM_SIZE)
        to[i] = shown_letter(sequence, i);
}

HOST_DEVICE int bam_code(Sequence sequence, int place) {
    return place < sequence.length ? BAM_CODES[shown_letter(sequence, place) & LETTER_BITS] : 0;
}

/* In BAM's four bits each. */
HOST_DEVICE void emit_packed_letters(Writer *out, Sequence sequence) {
    char *to = take_room(out, (size_t)(sequence.length + 1) / 2);
    if (!to)
        return;
    int done = ON_HOST_OR(pack_letters_in_vectors(to, sequence.letters, sequence.length, sequence.reverse), 0);
    for (int i = done + 2 * team_member(); i < sequence.length; i += 2 * TEAM_SIZE)
        to[i / 2] = (char)(bam_code(sequence, i) << 4 | bam_code(sequence, i + 1));
}

/* Each less `offset`. */
HOST_DEVICE void emit_qualities(Writer *out, Sequence sequence, char offset) {
    char *to = take_room(out, (size_t)sequence.length);
    if (!to)
        return;
    int count = sequence.length;
    int done = ON_HOST_OR(copy_qualities_in_vectors(to, sequence.qualities, count, sequence.reverse, offset), 0);
    for (int i = done + team_member(); i < count; i += TEAM_SIZE)
        to[i] = (char)(sequence.qualities[sequence.reverse ? count - 1 - i : i] - offset);
}
