#include "read_group_numbers.h"

#include <stdlib.h>

#include "support/portable.h"
#include "text_hash.h"

static NumberedGroup *find_slot(const ReadGroupNumbers *numbers, const char *id, size_t length) {
    for (uint32_t at = text_hash(id, length, numbers->bits);; at = (at + 1) & (uint32_t)low_bits(numbers->bits)) {
        NumberedGroup *slot = &numbers->slots[at];
        if (!slot->id.text || ((size_t)slot->id.length == length && memcmp(slot->id.text, id, length) == 0))
            return slot;
    }
}

bool read_group_numbers_init(ReadGroupNumbers *numbers, const char *header, Error *error) {
    uint64_t count = 0;
    for (const char *line = header; *line; line = next_line(line))
        count += is_line_of(line, "RG");
    numbers->bits = highest_bit(count + 1) + 3;
    if (!(numbers->slots = allocate_zeroed((size_t)1 << numbers->bits, sizeof(NumberedGroup), error)))
        return false;
    int32_t number = 0;
    for (const char *line = header; *line; line = next_line(line)) {
        if (!is_line_of(line, "RG"))
            continue;
        HeaderField id = header_field(line, "ID");
        /* htslib reads the number of this one as no group at all. */
        bool is_unknown = id.length == strlen("UNKNOWN") && memcmp(id.text, "UNKNOWN", strlen("UNKNOWN")) == 0;
        *find_slot(numbers, id.text, (size_t)id.length) = (NumberedGroup){id, is_unknown ? -1 : number};
        number++;
    }
    return true;
}

void read_group_numbers_free(ReadGroupNumbers *numbers) {
    free(numbers->slots);
}

NumberedGroup find_read_group(const ReadGroupNumbers *numbers, const char *id, size_t length) {
    const NumberedGroup *slot = find_slot(numbers, id, length);
    return slot->id.text ? *slot : (NumberedGroup){.number = -1};
}
