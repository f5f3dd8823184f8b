/* What every stage may read: the settings, the index and the reads. */
#pragma once
#include "align/modes.h"
#include "batch/placement.h"
#include "genes/junctions.h"
#include "index/haplotypes.h"
#include "index/qgroups/qgroups.h"

/* Below every score that is reported. Scores include clip penalties unless they are called raw. */
enum { NO_SCORE = -1000 };

/* A base travels as one byte: its code, and half its quality above that. A read starts at a multiple of 16. */
enum { QUALITY_SHIFT = 3, READ_ALIGNMENT = 16 };

enum { NAME_HASH_BITS = 7 };

typedef struct {
    uint32_t offset;
    uint16_t length;
    uint8_t second_mate : 1;            /* also when mates are aligned as single reads */
    uint8_t name_hash : NAME_HASH_BITS; /* in an amplicon library; else 0 */
    uint8_t head;                       /* bases cut from the 5' end: trimming moves the offset and length past them */
} ReadEntry;

typedef struct {
    uint32_t count;
    const ReadEntry *entries;
    const uint8_t *bases;
    uint32_t first_base;     /* the offset that `bases` begins at */
    const uint16_t *lengths; /* of what is aligned: a read without its trimmed 3' tail */
    const uint8_t *tails;    /* each a TailKind */
    const PolyA *poly_a;
    int strand_words;
    const BaseWord *packed;     /* [read][strand][word], and one word more */
    const uint8_t *conversions; /* each a Conversion, of the read as it was sequenced */
} ReadList;

/* All arrays, here and in the lists, are in the memory of the device that runs the stages. */
typedef struct {
    Settings settings;
    InsertModel model;
    bool paired; /* reads 2i and 2i + 1 are mates */
    Reference reference;
    FmIndex fm;
    QGroupIndex qgroups;
    ReadList reads;
    Haplotypes haplotypes;
    JunctionTable junctions;
} Context;

HOST_DEVICE uint32_t reads_a_fragment(const Context *context) {
    return context->paired ? 2 : 1;
}

/* Whether it is the contig of a panel's long insertions, which no record names. */
HOST_DEVICE bool holds_insertions(const Context *context, uint32_t contig) {
    return context->haplotypes.windows && contig + 1 == context->reference.contig_count;
}

HOST_DEVICE bool pairs_mates(const Context *context) {
    return context->paired && context->settings.pair_mates;
}
