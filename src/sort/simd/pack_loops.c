/* Packing and unpacking one record on the host. */
#include "../pack.h"
#include "device/simd.h"

__attribute__((flatten)) static char *pack(const Reference *reference, const Baseline *baseline, uint64_t word,
                                           const char *record, char *start) {
    const RecordHead heads[2] = {head_of(reference, word, record)}, *head = heads; /* the second is slack */
    char *two_bits = put_patches(start + sizeof(uint16_t), (const char *)head, baseline->head, sizeof *head);
    char *out = two_bits + two_bit_size(head);
    size_t size = body_size_of(head);
    if (size > MAX_GUESSED_BODY) {
        out = mempcpy(out, record_name(record), size);
    } else {
        char guess[MAX_GUESSED_BODY + PACK_SLACK];
        put_two_bits(two_bits, (const char *)record_codes(record), two_bit_size(head));
        guess_body(reference, baseline, head, two_bits, guess);
        out = put_patches(out, record_name(record), guess, size);
    }
    memcpy(start, &(uint16_t){(uint16_t)(out - start)}, sizeof(uint16_t));
    return out;
}

__attribute__((flatten)) static uint64_t unpack(const Reference *reference, const Baseline *baseline,
                                                const char *packed, char *record) {
    return unpack_record_part(reference, baseline, packed, ITEM_WHOLE, record);
}

const PackCode FOR_THIS_SET(pack_code) = {pack, unpack};
