/* Shrinks BAM records one at a time, about as far as LZ4 does a block of them, in less than half the time.
 *
 * A record keeps only the bytes that differ from a baseline's, and a bit a byte to say which. The baseline is a record
 * of the same bin, so much of the place, the name and the tags agree. Qualities are held against the record's usual
 * one, and bases take two bits. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PACK_SLACK = 32, /* each routine may read and scribble this far past the baseline, the input and the output */
    BASELINE_FRONT = 96,
    BASELINE_BACK = 64,
};

/* The front is last, as only its vectors never reach past it, into a line that wasn't prefetched. */
typedef struct {
    char word[sizeof(uint64_t)]; /* what a bin keeps before a record: its serial number */
    char back[BASELINE_BACK];    /* the end of the tags, as the first ones vary more in length */
    char front[BASELINE_FRONT];  /* the core, the name and the CIGAR */
} Baseline;

void baseline_init(Baseline *baseline, uint64_t word, const char *record);

/* The most that a record of this size and its word can take. */
static inline size_t packed_bound(size_t size) {
    return size + size / 8 + 18;
}

/* Returns the end of the output. */
char *pack_item(const Baseline *baseline, uint64_t word, const char *record, char *out);

/* How much of an item is restored, after its word. */
typedef enum {
    ITEM_PLACE, /* the record's first PACK_SLACK bytes, with its size, place and flags */
    ITEM_NAME,  /* the core and the name */
    ITEM_WHOLE,
} ItemPart;

enum {
    ITEM_NAME_BYTES = sizeof(uint64_t) + BASELINE_FRONT + UINT8_MAX + PACK_SLACK
}; /* room for either of the first two */

/* Writes the word and the record. Returns where the next packed item starts; but only ITEM_WHOLE can tell that after
 * one of 64 KiB or more. */
const char *unpack_item(const Baseline *baseline, const char *packed, ItemPart part, char *out);

/* Starts as whether the CPU has it. It counts only with use_avx2, and changes no result. */
extern bool pack_uses_vbmi2;

/* Restores words and records, each after its word, until they fill `size` bytes. */
void unpack_items(const Baseline *baseline, const char *packed, char *out, size_t size);
