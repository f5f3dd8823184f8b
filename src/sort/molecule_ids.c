#include "molecule_ids.h"

#include "batch/tag_walk.h"

enum { STRAND_BIT = 1, TAKEN = 1 }; /* a slot's `from` has TAKEN where an ID has its strand */

static void put_id(uint64_t id, char *digits) {
    for (int i = MOLECULE_ID_DIGITS; i-- > 0; id >>= 4)
        digits[i] = "0123456789abcdef"[id & 15];
}

static uint64_t parse_id(const char *digits) {
    uint64_t id = 0;
    for (int i = 0; i < MOLECULE_ID_DIGITS; i++)
        id = id << 4 | (uint64_t)((digits[i] & 15) + 9 * (digits[i] >> 6 & 1));
    return id;
}

void format_molecule_tag(uint64_t id, bool is_dual, bool is_second_strand, char text[MOLECULE_TAG_SIZE]) {
    put_id(id | (!is_dual && is_second_strand ? STRAND_BIT : 0), text);
    memcpy(text + MOLECULE_ID_DIGITS, !is_dual ? "\0\0" : is_second_strand ? "/B" : "/A", sizeof "/A");
}

bool id_changes_init(IdChanges *changes, size_t count, Error *error) {
    changes->slot_count = count ? count + count / 2 + 1 : 0;
    return count == 0 || pages_reserve(&changes->slots, changes->slot_count * sizeof(IdChange), error);
}

static size_t next_slot(const IdChanges *changes, size_t slot) {
    return slot + 1 == changes->slot_count ? 0 : slot + 1;
}

void id_changes_add(IdChanges *changes, const IdChange *list, size_t count) {
    IdChange *slots = changes->slots.data;
    for (size_t i = 0; i < count; i++) {
        size_t slot = list[i].from / 2 % changes->slot_count;
        while (!__atomic_compare_exchange_n(&slots[slot].from, &(uint64_t){0}, list[i].from | TAKEN, false,
                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            slot = next_slot(changes, slot);
        slots[slot].to = list[i].to;
    }
}

void id_changes_apply(const IdChanges *changes, char *record) {
    char *tag = (char *)record_tag(record, "MI");
    if (changes->slot_count == 0 || !tag || *tag != 'Z')
        return;
    char *digits = tag + 1;
    if (strcspn(digits, "/") != MOLECULE_ID_DIGITS)
        return;
    const IdChange *slots = changes->slots.data;
    uint64_t id = parse_id(digits);
    for (size_t slot = id / 2 % changes->slot_count; slots[slot].from; slot = next_slot(changes, slot))
        if (slots[slot].from == (id | TAKEN)) {
            put_id(slots[slot].to | (id & STRAND_BIT), digits);
            return;
        }
}
