/* Where on the flow cell a read was, as its name tells. */
#pragma once
#include "support/portable.h"

typedef struct {
    int32_t tile, x, y;
} Location;

enum { OLD_FIELDS = 5, NEW_FIELDS = 7 }; /* before and since Casava 1.8 */

HOST_DEVICE bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

/* What follows the digits is ignored, such as an old name's #0 and UMI-tools' _ACGT. */
HOST_DEVICE bool parse_coordinate(const char *text, int32_t *value) {
    bool negative = *text == '-';
    const char *digits = text + negative;
    int64_t number = 0;
    for (text = digits; is_digit(*text) && number <= INT32_MAX; text++)
        number = 10 * number + (*text - '0');
    if (text == digits || number > INT32_MAX)
        return false;
    *value = (int32_t)(negative ? -number : number);
    return true;
}

HOST_DEVICE int count_colons(const char *name, size_t length) {
    const uint64_t low_seven = 0x7f * EVERY_BYTE;
    uint64_t sums = 0;
    size_t at = 0;
    for (; at + sizeof sums <= length; at += sizeof sums) {
        uint64_t word = load_eight_bytes(name + at) ^ ':' * EVERY_BYTE;
        sums += ~(((word & low_seven) + low_seven) | word) >> 7 & EVERY_BYTE;
    }
    for (; at < length; at++)
        sums += name[at] == ':';
    return (int)(sums * EVERY_BYTE >> 56);
}

/* The start of the field that ends at `end`, which is not the name's first. */
HOST_DEVICE const char *field_before(const char *end) {
    while (end[-1] != ':')
        end--;
    return end;
}

/* The name has at most 254 letters, as in BAM, and a NUL after them.
 *
 * Illumina's names have five or seven fields between colons, of which these are the last three. A UMI may follow, in a
 * field of its own or joined to y. False for any other name, and for a number that doesn't fit. */
HOST_DEVICE bool parse_location(const char *name, size_t length, Location *location) {
    int count = count_colons(name, length) + 1;
    if (count < OLD_FIELDS)
        return false;
    const char *y = field_before(name + length);
    /* One field too many is a UMI, unless it is a number: then the name has some other layout. */
    if ((count == OLD_FIELDS + 1 || count == NEW_FIELDS + 1) && !is_digit(*y)) {
        y = field_before(y - 1);
        count--;
    }
    const char *x = field_before(y - 1), *tile = field_before(x - 1);
    return (count == OLD_FIELDS || count == NEW_FIELDS) && parse_coordinate(tile, &location->tile) &&
           parse_coordinate(x, &location->x) && parse_coordinate(y, &location->y);
}
