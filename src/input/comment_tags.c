#include "comment_tags.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "batch/tag_walk.h"

enum { TAG_PREFIX_LENGTH = 5, MAX_NUMBER_LENGTH = 63 }; /* the prefix is as in "BC:Z:" */

typedef struct {
    const char *start, *end;
} Span;

static size_t span_length(Span span) {
    return (size_t)(span.end - span.start);
}

static bool all_are(Span span, int (*is_allowed)(int)) {
    for (const char *letter = span.start; letter < span.end; letter++)
        if (!is_allowed((unsigned char)*letter))
            return false;
    return true;
}

static int is_hex_digit(int letter) {
    return isdigit(letter) || (letter >= 'A' && letter <= 'F');
}

static int is_decimal_letter(int letter) {
    return isdigit(letter) || (letter && strchr("+-.eE", letter));
}

static int is_barcode_letter(int letter) {
    return letter && strchr("ACGTN+", letter);
}

/* `type` is one of a B array's, or 0 for a tag of type i. */
static bool is_number(Span span, char type) {
    static const struct {
        char type;
        int64_t least, most;
    } ranges[] = {{0, INT32_MIN, UINT32_MAX},  {'c', INT8_MIN, INT8_MAX}, {'C', 0, UINT8_MAX},
                  {'s', INT16_MIN, INT16_MAX}, {'S', 0, UINT16_MAX},      {'i', INT32_MIN, INT32_MAX},
                  {'I', 0, UINT32_MAX}};
    char text[MAX_NUMBER_LENGTH + 1] = {0}, *end;
    size_t length = span_length(span);
    if (length == 0 || length > MAX_NUMBER_LENGTH || !all_are(span, is_decimal_letter))
        return false;
    memcpy(text, span.start, length);
    if (type == 'f') {
        const char *point = strchr(text, '.');
        return isfinite(strtof(text, &end)) && !*end && (!point || isdigit((unsigned char)point[1]));
    }
    int64_t value = strtoll(text, &end, 10);
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
        if (ranges[i].type == type)
            return !*end && value >= ranges[i].least && value <= ranges[i].most;
    return false;
}

static bool is_array(Span value) {
    if (span_length(value) == 0 || !*value.start || !strchr("cCsSiIf", *value.start))
        return false;
    for (const char *comma = value.start + 1; comma < value.end;) {
        const char *next = memchr(comma + 1, ',', (size_t)(value.end - comma - 1));
        Span element = {comma + 1, next ? next : value.end};
        if (*comma != ',' || !is_number(element, *value.start))
            return false;
        comma = element.end;
    }
    return true;
}

static bool starts_like_tag(Span span) {
    const unsigned char *text = (const unsigned char *)span.start;
    return span_length(span) >= TAG_PREFIX_LENGTH && isalpha(text[0]) && isalnum(text[1]) && text[2] == ':' &&
           isalpha(text[3]) && text[4] == ':';
}

static bool has_valid_value(Span tag) {
    Span value = {tag.start + TAG_PREFIX_LENGTH, tag.end};
    switch (tag.start[3]) {
    case 'A':
        return span_length(value) == 1 && all_are(value, isgraph);
    case 'i':
        return is_number(value, 0);
    case 'f':
        return is_number(value, 'f');
    case 'Z':
        return all_are(value, isprint);
    case 'H':
        return span_length(value) % 2 == 0 && all_are(value, is_hex_digit);
    case 'B':
        return is_array(value);
    default:
        return false;
    }
}

/* A word, or a text tag, which runs on over spaces until a tab or another tag. */
static Span next_field(Span rest) {
    bool is_text = starts_like_tag(rest) && rest.start[3] == 'Z';
    const char *end = rest.start;
    while (end < rest.end && *end != '\t' && (*end != ' ' || (is_text && !starts_like_tag((Span){end + 1, rest.end}))))
        end++;
    return (Span){rest.start, end};
}

/* Where the barcode starts in an Illumina comment such as 1:N:0:ACGT+TTGA, or NULL for any other word. */
static const char *casava_last_field(Span word) {
    const char *text = word.start;
    if (span_length(word) < 6 || !isdigit((unsigned char)text[0]) || text[1] != ':' ||
        (text[2] != 'N' && text[2] != 'Y') || text[3] != ':')
        return NULL;
    const char *colon = memchr(text + 5, ':', span_length(word) - 5);
    return colon && all_are((Span){text + 4, colon}, isdigit) ? colon + 1 : NULL;
}

bool tag_may_be_copied(const char name[2], unsigned groups) {
#define OR_WRITTEN(names, group, emit) || (((groups | TAGS_USUAL) & (group)) && tag_is_among(name, names))
    /* PG would need a header line, and CG is BAM's own. */
    return !(tag_is_among(name, "PG CG") FOR_EACH_TAG(OR_WRITTEN));
#undef OR_WRITTEN
}

static bool is_new(const char *name, const char *tags, size_t length) {
    const char start[] = {'\t', name[0], name[1]};
    return !memmem(tags, length, start, sizeof start);
}

size_t comment_to_tags(const char *comment, size_t length, unsigned groups, char *tags, bool *failed_filter) {
    const char *end = comment + length;
    Span barcode = {comment, comment};
    size_t size = 0;
    *failed_filter = false;
    for (Span field = barcode; field.end < end;) {
        field = next_field((Span){field.end + 1, end});
        Span last = {casava_last_field(field), field.end};
        *failed_filter |= last.start && field.start[2] == 'Y';
        if (last.start && span_length(barcode) == 0 && all_are(last, is_barcode_letter))
            barcode = last;
        if (starts_like_tag(field) && has_valid_value(field) && tag_may_be_copied(field.start, groups) &&
            is_new(field.start, tags, size)) {
            tags[size++] = '\t';
            memcpy(tags + size, field.start, span_length(field));
            size += span_length(field);
        }
    }
    if (span_length(barcode) > 0 && is_new("BC", tags, size)) {
        for (const char *letter = "\tBC:Z:"; *letter; letter++)
            tags[size++] = *letter;
        for (const char *letter = barcode.start; letter < barcode.end; letter++)
            tags[size++] = (char)(*letter == '+' ? '-' : *letter); /* SAM joins barcodes with a hyphen */
    }
    return size;
}
