/* What duplicate marking keeps of a pair, or of a read with no mapped mate. Those with the same ends are a set. */
#pragma once
#include "core/reference.h"
#include "libraries.h"
#include "piles.h"

/* An end, from the highest bits down: the library, whether bisulfite treated the bottom strand, the unclipped 5'
 * position among all contigs', the strand. */
enum { END_LIBRARY_SHIFT = 40, END_BOTTOM_SHIFT = 39 };

/* An item that is only a mate's end has this bit. It tells that unpaired reads with the same end are duplicates. */
#define MATE_END (UINT64_C(1) << 63)

/* The last three fields of an Illumina name are cut to 16 bits as Picard cuts them, and biased to keep their order. */
typedef struct {
    uint16_t tile, x, y; /* without a location, a hash of the name, which then breaks ties in their place */
    uint16_t group : GROUP_BITS, has_location : 1, first_is_reverse : 1;
} Location;

typedef struct {
    uint64_t ends[2];               /* the lower first; an unpaired read's second is 0 */
    uint64_t read : 48, score : 16; /* the number of read 1, and a sum of good base qualities */
    Location location;
} Signature;
_Static_assert(sizeof(Signature) == 32, "a billion of these are kept");

extern const ItemKind SIGNATURE_ITEMS;

static inline uint64_t ends_hash(uint64_t first, uint64_t second) {
    return mix64(mix64(first) ^ second);
}

static inline uint32_t library_of(const Signature *signature) {
    return (uint32_t)(signature->ends[0] >> END_LIBRARY_SHIFT);
}

/* What tells the molecule that a record came from. */
typedef struct {
    const Reference *reference;
    Libraries libraries;
    bool bisulfite; /* a molecule's two strands no longer match, and each is copied by itself */
} Origins;

/* `record` and `mate` are mapped primary records; `mate` is read 2, or NULL. */
Signature make_signature(const Origins *origins, const char *record, const char *mate, uint64_t read);

/* Whether `signature` is kept rather than `other`. */
bool is_better(const Signature *signature, const Signature *other);
