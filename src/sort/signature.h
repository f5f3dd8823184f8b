/* What duplicate marking keeps of a pair, or of a read with no mapped mate. Those with the same ends are a set. */
#pragma once
#include "bins.h"
#include "libraries.h"
#include "sort/template_ends.h"
#include "umi_code.h"

enum { READ_NUMBER_BITS = 38 }; /* 270 billion reads, whose marks alone would take 32 GiB */

typedef struct __attribute__((packed, aligned(8))) {
    uint64_t is_mate_end : 1;                            /* always 0; see mate_end_item */
    uint64_t first_end : END_LIBRARY_SHIFT + GROUP_BITS; /* the lower one */
    uint64_t second_end : END_LIBRARY_SHIFT;             /* without the library; 0 for a read that shows one end */
    uint64_t read : READ_NUMBER_BITS;                    /* the number of read 1, or of the unpaired read */
    uint64_t group : GROUP_BITS, has_location : 1, first_is_reverse : 1;
    uint64_t is_pair : 1; /* else any second end is that of a single read which shows its whole molecule */
    uint16_t score;       /* this and the next are as in TemplateEnds */
    Location location;
} Signature;
_Static_assert(sizeof(Signature) == 32, "a billion of these are kept");

/* The other kind of item is one word: an end of a mapped pair. Unpaired reads with that end are duplicates. */
static inline uint64_t mate_end_item(uint64_t end) {
    return end << 1 | 1;
}

static inline bool is_mate_end(const char *item) {
    return item_word(item) & 1;
}

static inline uint64_t mate_end_of(const char *item) {
    return item_word(item) >> 1;
}

static inline Signature signature_of(const char *item) {
    Signature signature;
    memcpy(&signature, item, sizeof signature);
    return signature;
}

static inline size_t plain_item_size(const char *item) {
    return is_mate_end(item) ? sizeof(uint64_t) : sizeof(Signature);
}

/* With UMIs, one follows each item of either kind. */
static inline size_t umi_item_size(const char *item) {
    return plain_item_size(item) + sizeof(Umi);
}

static inline Umi umi_of(const char *item) {
    Umi umi;
    memcpy(&umi, item + plain_item_size(item), sizeof umi);
    return umi;
}

extern const ItemKind SIGNATURE_ITEMS, UMI_SIGNATURE_ITEMS;

/* A bin's other items are mates' ends. `umi_size` is what follows each item. */
static inline size_t count_signatures(const Bin *bin, size_t umi_size) {
    return (bin->bytes - bin->items * (sizeof(uint64_t) + umi_size)) / (sizeof(Signature) - sizeof(uint64_t));
}

static inline uint64_t ends_hash(uint64_t first, uint64_t second) {
    return mix64(mix64(first) ^ second);
}

static inline uint32_t library_of(const Signature *signature) {
    return (uint32_t)((uint64_t)signature->first_end >> END_LIBRARY_SHIFT);
}

/* With the library, as an unpaired read there would have it. `which` is 0 or 1. */
static inline uint64_t pair_end(const Signature *signature, int which) {
    return which ? (uint64_t)library_of(signature) << END_LIBRARY_SHIFT | signature->second_end : signature->first_end;
}

/* Whether the signature has the ends the other way round. */
static inline bool ends_are_swapped(const TemplateEnds *ends) {
    return ends->other_end && ends->other_end < ends->end;
}

/* For a template with compared reads. `first_read` is the number of its first read. */
static inline Signature make_signature(const TemplateEnds *ends, uint64_t first_read, size_t group, uint64_t library) {
    bool swapped = ends_are_swapped(ends);
    return (Signature){.first_end = library << END_LIBRARY_SHIFT | (swapped ? ends->other_end : ends->end),
                       .second_end = swapped ? ends->end : ends->other_end,
                       .read = first_read + ends->first_compared,
                       .group = group,
                       .has_location = ends->has_location,
                       .first_is_reverse = ends->end & 1,
                       .is_pair = ends->compared_reads == 2,
                       .score = ends->score,
                       .location = ends->location};
}

/* A duplex's two strands read a dual UMI as A-B and as B-A. Each end has the same half in both. */
typedef struct {
    Umi of_ends[2]; /* with that end's own half first; the first is the signature's */
    bool is_dual, is_second_strand;
} SignatureUmis;

SignatureUmis orient_umi(const UmiText *text, const Signature *signature, bool read2_is_first);

/* Whether `signature` is kept rather than `other`. */
bool is_better(const Signature *signature, const Signature *other);
