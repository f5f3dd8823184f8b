/* The MI tag. An ID is a hash of a molecule's ends and UMI, so it doesn't depend on the order of the input.
 *
 * A record enters the sort with the ID of its own UMI. Only those UMIs that are later joined to another are remembered,
 * and their records are corrected on the way out. */
#pragma once
#include "signature.h"

enum {
    MOLECULE_ID_DIGITS = 16,
    MOLECULE_TAG_SIZE = MOLECULE_ID_DIGITS + sizeof "/A",
};

/* Its lowest bit is 0. */
static inline uint64_t molecule_id(uint64_t first_end, uint64_t second_end, Umi umi) {
    return umi_hash(umi, ends_hash(first_end, second_end)) << 1;
}

/* MI's value. The two strands of a duplex end in /A and /B. Without a dual UMI they get neighbouring IDs, as a
 * consensus must not mix one's read 1 with the other's. */
void format_molecule_tag(uint64_t id, bool is_dual, bool is_second_strand, char text[MOLECULE_TAG_SIZE]);

typedef struct {
    uint64_t from, to;
} IdChange;

/* Zeroed, it is empty. */
typedef struct {
    Pages slots; /* of IdChange, with linear probing; a free one changes nothing */
    size_t slot_count;
} IdChanges;

/* Makes room for all that will be added. */
MUST_CHECK bool id_changes_init(IdChanges *changes, size_t count, Error *error);

/* Threads may add at once. */
void id_changes_add(IdChanges *changes, const IdChange *list, size_t count);

/* Corrects MI, if the record has one that format_molecule_tag wrote. */
void id_changes_apply(const IdChanges *changes, char *record);
