/* Shrinks BAM records one at a time, so that they can be sorted without being unpacked.
 *
 * A record keeps only the bytes that differ from a guess. Its bases are guessed from the reference, and its qualities
 * from its usual one. The rest is guessed from a baseline: a record of the same bin, with which much of the place, the
 * name and the tags agree. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "index/reference.h"

enum {
    PACK_SLACK = 32, /* each routine may read and scribble this far past the baseline, the input and the output */
    BASELINE_NAME = 64,
    BASELINE_FIRST_TAGS = 8,
    BASELINE_LAST_TAGS = 64,
};

/* A record's word and core. What can be foreseen from the other fields is taken away, and the fields that then still
 * vary lie together. */
typedef struct {
    uint32_t word_middle, position;
    uint32_t mate_distance; /* with the sign in its lowest bit */
    uint16_t flags, tags_size_low;

    uint32_t template_length;
    uint8_t mapq, name_size, usual_quality;
    uint8_t clip; /* where the reference's bases start in the read; or UNGUESSED */
    uint16_t cigar_length, bin;
    uint32_t length;

    uint32_t word_ends, contig, mate_contig, tags_size_high;
} RecordHead;

/* It may lie at any alignment. */
typedef struct __attribute__((packed)) {
    const Reference *reference; /* or NULL */
    RecordHead head;
    char name[BASELINE_NAME];
    char last_tags[BASELINE_LAST_TAGS], first_tags[BASELINE_FIRST_TAGS]; /* those between vary most in length */
} Baseline;

/* `word` is what a bin keeps before a record: its serial number. `reference` is NULL, or that of the records; it is
 * borrowed. */
void baseline_init(Baseline *baseline, const Reference *reference, uint64_t word, const char *record);

/* The most that a record of this size and its word can take. */
static inline size_t packed_bound(size_t size) {
    return size + size / 3 + 32;
}

/* Asks for the bases of the reference that packing the record will need. */
void pack_prefetch(const Reference *reference, const char *record);

/* Returns the end of the output. */
char *pack_item(const Baseline *baseline, uint64_t word, const char *record, char *out);

/* How much of an item is restored, after its word. */
typedef enum {
    ITEM_PLACE, /* the core */
    ITEM_NAME,  /* the core and the name */
    ITEM_WHOLE,
} ItemPart;

enum { ITEM_NAME_BYTES = 512 }; /* room for either of the first two */

/* Writes the word and the record. Returns where the next packed item starts; but only ITEM_WHOLE can tell that after
 * one of 64 KiB or more. */
const char *unpack_item(const Baseline *baseline, const char *packed, ItemPart part, char *out);

/* Restores words and records, each after its word, until they fill `size` bytes. */
void unpack_items(const Baseline *baseline, const char *packed, char *out, size_t size);
