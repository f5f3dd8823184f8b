/* A CIGAR operation in BAM's encoding: its count of bases, above its kind. */
#pragma once
#include "support/portable.h"

/* Alignment makes only the first five. The others are ways in which a record may write them. */
enum {
    CIGAR_MATCH = 0,
    CIGAR_INSERTION = 1,
    CIGAR_DELETION = 2,
    CIGAR_SKIP = 3, /* an intron */
    CIGAR_SOFT_CLIP = 4,
    CIGAR_HARD_CLIP = 5,
    CIGAR_EQUAL = 7,
    CIGAR_DIFFERENT = 8,
};

enum { CIGAR_SHIFT = 4 };

HOST_DEVICE uint32_t cigar_operation(int count, int kind) {
    return (uint32_t)count << CIGAR_SHIFT | (uint32_t)kind;
}

HOST_DEVICE int cigar_kind(uint32_t operation) {
    return (int)(operation & ((1 << CIGAR_SHIFT) - 1));
}

HOST_DEVICE int cigar_count(uint32_t operation) {
    return (int)(operation >> CIGAR_SHIFT);
}

/* The bases that the operation clips, softly or hard. */
HOST_DEVICE int clip_length(uint32_t operation) {
    int kind = cigar_kind(operation);
    return kind == CIGAR_SOFT_CLIP || kind == CIGAR_HARD_CLIP ? cigar_count(operation) : 0;
}

HOST_DEVICE bool aligns_bases(int kind) {
    return kind == CIGAR_MATCH || kind >= CIGAR_EQUAL;
}

HOST_DEVICE bool spans_reference(int kind) {
    return aligns_bases(kind) || kind == CIGAR_DELETION || kind == CIGAR_SKIP;
}

HOST_DEVICE bool spans_read(int kind) {
    return aligns_bases(kind) || kind == CIGAR_INSERTION || kind == CIGAR_SOFT_CLIP;
}
