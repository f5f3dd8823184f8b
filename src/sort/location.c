#include "location.h"

#include <string.h>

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

bool parse_location(const char *name, Location *location) {
    const char *fields[NEW_FIELDS + 1] = {name};
    int count = 1;
    for (const char *at = name; *at && count <= NEW_FIELDS; at++) { /* no branch could predict the colons */
        fields[count] = at + 1;
        count += *at == ':';
    }
    /* One field too many is a UMI, unless it is a number: then the name has some other layout. */
    if ((count == OLD_FIELDS + 1 || count == NEW_FIELDS + 1) && !is_digit(*fields[count - 1]))
        count--;
    return (count == OLD_FIELDS || count == NEW_FIELDS) && parse_number(fields[count - 3], &location->tile) &&
           parse_number(fields[count - 2], &location->x) && parse_number(fields[count - 1], &location->y);
}
