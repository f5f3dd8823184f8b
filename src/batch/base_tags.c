#include "batch/base_tags.h"

#include <string.h>

#include "batch/tag_walk.h"
#include "batch/text_tags.h"

/* The SAM specification's and GATK's, then Ultima's flow tags, then those of fgbio's consensus reads. */
#define QUALITY_TAGS "OQ U2 BQ BI BD t0 aq bq"
#define LETTER_TAGS "E2 ac bc"
#define ARRAY_TAGS "tp ti cd ce ad ae bd be"

enum { OPENING = sizeof "\tOQ:Z:" - 1, TYPE_PLACE = OPENING - 2 };

static bool is_base_tag(const char *field) {
    return field[TYPE_PLACE] == 'Z' ? tag_is_among(field + 1, QUALITY_TAGS " " LETTER_TAGS)
                                    : field[TYPE_PLACE] == 'B' && tag_is_among(field + 1, ARRAY_TAGS);
}

bool has_base_tags(const char *tags, size_t size) {
    for (const char *field = tags, *end = tags + size; field < end; field = end_of_tag(field, end))
        if (is_base_tag(field))
            return true;
    return false;
}

static char complement(char letter) {
    static const char PAIRS[] = "ATCGRYKMBVDHatcg";
    const char *found = strchr(PAIRS, letter);
    return (char)(found ? PAIRS[(found - PAIRS) ^ 1] : letter);
}

/* This and the next return the end of what they wrote, or NULL when the number of values isn't the read's. */
static char *fit_text(const char *field, const char *end, BaseRange range, char *out) {
    if (end - field != OPENING + (ptrdiff_t)range.length)
        return NULL;
    const char *values = field + OPENING + range.first;
    bool complements = range.reverse && tag_is_among(field + 1, LETTER_TAGS);
    out = mempcpy(out, field, OPENING);
    for (uint32_t i = 0; i < range.count; i++) {
        char value = values[range.reverse ? range.count - 1 - i : i];
        *out++ = (char)(complements ? complement(value) : value);
    }
    return out;
}

/* After the letter of their type, each value has a comma before it. */
static char *fit_array(const char *field, const char *end, BaseRange range, char *out) {
    const char *from = end, *to = end;
    uint32_t commas = 0;
    for (const char *letter = field + OPENING; letter < end; letter++) {
        if (*letter != ',')
            continue;
        from = commas == range.first ? letter : from;
        to = commas++ == range.first + range.count ? letter : to;
    }
    if (commas != range.length)
        return NULL;
    out = mempcpy(out, field, OPENING + 1);
    while (from < to) {
        const char *last = range.reverse ? memrchr(from, ',', (size_t)(to - from)) : from;
        out = mempcpy(out, last, (size_t)(to - last));
        to = last;
    }
    return out;
}

size_t fit_base_tags(const char *tags, size_t size, BaseRange range, char *out) {
    char *start = out;
    for (const char *field = tags, *end = tags + size, *next; field < end; field = next) {
        next = end_of_tag(field, end);
        char *fitted =
            is_base_tag(field) ? (field[TYPE_PLACE] == 'Z' ? fit_text : fit_array)(field, next, range, out) : NULL;
        out = fitted ? fitted : mempcpy(out, field, (size_t)(next - field));
    }
    return (size_t)(out - start);
}
