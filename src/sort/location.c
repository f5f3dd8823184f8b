#include "location.h"

#include <string.h>

#include "support/portable.h"

enum { OLD_FIELDS = 5, NEW_FIELDS = 7 }; /* before and since Casava 1.8 */

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

/* What follows the digits is ignored, such as an old name's #0 and UMI-tools' _ACGT. */
static bool parse_number(const char *text, int32_t *value) {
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

static int count_colons(const char *name, size_t length) {
    const uint64_t low_seven = 0x7f * EVERY_BYTE;
    uint64_t word, sums = 0;
    size_t at = 0;
    for (; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, name + at, sizeof word);
        word ^= ':' * EVERY_BYTE;
        sums += ~(((word & low_seven) + low_seven) | word) >> 7 & EVERY_BYTE;
    }
    for (; at < length; at++)
        sums += name[at] == ':';
    return (int)(sums * EVERY_BYTE >> 56);
}

/* The start of the field that ends at `end`, which is not the name's first. */
static const char *field_before(const char *name, const char *end) {
    return (const char *)memrchr(name, ':', (size_t)(end - name)) + 1;
}

bool parse_location(const char *name, Location *location) {
    size_t length = strlen(name);
    int count = count_colons(name, length) + 1;
    if (count < OLD_FIELDS)
        return false;
    const char *y = field_before(name, name + length);
    /* One field too many is a UMI, unless it is a number: then the name has some other layout. */
    if ((count == OLD_FIELDS + 1 || count == NEW_FIELDS + 1) && !is_digit(*y)) {
        y = field_before(name, y - 1);
        count--;
    }
    const char *x = field_before(name, y - 1), *tile = field_before(name, x - 1);
    return (count == OLD_FIELDS || count == NEW_FIELDS) && parse_number(tile, &location->tile) &&
           parse_number(x, &location->x) && parse_number(y, &location->y);
}
