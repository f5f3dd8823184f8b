#include "fields.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "batch/reads.h"
#include "record.h"

/* Every 64-bit CPU has vectors of this width, and memory sets the pace before a wider one would. */
typedef int8_t Bytes __attribute__((vector_size(FIELD_SLACK)));
typedef uint64_t Words __attribute__((vector_size(FIELD_SLACK)));
enum { WIDTH = sizeof(Bytes) };

enum { PHRED64_SHIFT = 64 - PHRED_OFFSET };

static inline Bytes load(const char *text) {
    Bytes bytes;
    memcpy(&bytes, text, WIDTH);
    return bytes;
}

static inline void store(char *text, Bytes bytes) {
    memcpy(text, &bytes, WIDTH);
}

static inline bool any(Bytes flags) {
    return (((Words)flags)[0] | ((Words)flags)[1]) != 0;
}

static inline size_t first_set(Bytes flags) {
    Words words = (Words)flags;
    return (size_t)(words[0] ? __builtin_ctzll(words[0]) : 64 + __builtin_ctzll(words[1])) / 8;
}

/* `count` is at most WIDTH. */
static inline Bytes first_bytes(size_t count) {
    return (Bytes){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} < (int8_t)count;
}

typedef struct {
    char text[16];
} Shown;

static Shown show(char letter) {
    Shown shown;
    if (letter >= ' ' && letter <= '~')
        (void)snprintf(shown.text, sizeof shown.text, "'%c'", letter);
    else
        (void)snprintf(shown.text, sizeof shown.text, "byte 0x%02x", (unsigned)(uint8_t)letter);
    return shown;
}

bool copy_name(const char *header, size_t header_length, char *name, size_t *length, Error *error) {
    size_t end = 0;
    for (; end < header_length; end += WIDTH) {
        Bytes letters = load(header + end);
        store(name + end, letters);
        Bytes outside = (letters < '!') | (letters > '~') | (letters == '@');
        if (any(outside)) {
            end += first_set(outside);
            break;
        }
    }
    *length = end < header_length ? end : header_length;
    const char *return_inside = end < header_length ? memchr(header + end, '\r', header_length - end) : NULL;
    if (return_inside)
        return FAIL(error, "%s", BARE_CARRIAGE_RETURNS);
    if (end < header_length && header[end] != ' ' && header[end] != '\t')
        return FAIL(error, "the name has %s at position %zu, which SAM forbids; rename the read",
                    show(header[end]).text, end + 1);
    if (*length == 0)
        return FAIL(error, "the read has no name; put one straight after the '%c'", header[-1]);
    return true;
}

size_t name_length_in(const char *header, size_t header_length) {
    size_t end = 0;
    for (; end < header_length; end += WIDTH) {
        Bytes letters = load(header + end), blanks = (letters == ' ') | (letters == '\t');
        if (any(blanks)) {
            end += first_set(blanks);
            break;
        }
    }
    return end < header_length ? end : header_length;
}

static bool convert_bases(const char *field, size_t length, char *bases, Error *error) {
    static const char upper_case[256] = {['A'] = 'A', ['C'] = 'C', ['G'] = 'G', ['T'] = 'T', ['U'] = 'T', ['N'] = 'N',
                                         ['.'] = 'N', ['R'] = 'R', ['Y'] = 'Y', ['S'] = 'S', ['W'] = 'W', ['K'] = 'K',
                                         ['M'] = 'M', ['B'] = 'B', ['D'] = 'D', ['H'] = 'H', ['V'] = 'V'};
    for (size_t i = 0; i < length; i++) {
        uint8_t letter = (uint8_t)field[i];
        bases[i] = upper_case[letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter];
        if (!bases[i])
            return FAIL(error, "base %zu is %s, which is not an IUPAC letter; mend or remove the record", i + 1,
                        show(field[i]).text);
    }
    return true;
}

/* Copies a vector of bases, and flags those that are not A, C, G, T or N in either case. */
static inline Bytes copy_usual_bases(const char *field, char *bases) {
    Bytes letters = load(field) & ~0x20;
    store(bases, letters);
    return ~(((letters & ~2) == 'A') | (letters == 'G') | (letters == 'T') | (letters == 'N')); /* C is A + 2 */
}

bool copy_bases(const char *field, size_t length, char *bases, Error *error) {
    Bytes unusual = {0};
    size_t i = 0;
    for (; i + WIDTH < length; i += WIDTH)
        unusual |= copy_usual_bases(field + i, bases + i);
    unusual |= copy_usual_bases(field + i, bases + i) & first_bytes(length - i);
    return !any(unusual) || convert_bases(field, length, bases, error);
}

static bool report_quality(const char *field, char lowest, Error *error) {
    size_t i = 0;
    while (field[i] >= lowest && field[i] <= '~')
        i++;
    if (field[i] >= '!' && field[i] <= '~')
        return FAIL(error, "quality %zu is %s, which is below Phred+64's range; leave out --phred64", i + 1,
                    show(field[i]).text);
    return FAIL(error, "quality %zu is %s, which is outside '!' to '~'; mend or remove the record", i + 1,
                show(field[i]).text);
}

/* Copies a vector of qualities, and flags those that are out of range. */
static inline Bytes copy_shifted(const char *field, uint8_t shift, char *qualities) {
    typedef uint8_t Unsigned __attribute__((vector_size(WIDTH)));
    Unsigned letters = (Unsigned)load(field);
    store(qualities, (Bytes)(letters - shift));
    return (Bytes)(letters + 1) < (int8_t)('!' + shift + 1); /* adding 1 makes DEL negative */
}

bool copy_qualities(const char *field, size_t length, bool phred64, char *qualities, Error *error) {
    uint8_t shift = phred64 ? PHRED64_SHIFT : 0;
    Bytes outside = {0};
    size_t i = 0;
    for (; i + WIDTH < length; i += WIDTH)
        outside |= copy_shifted(field + i, shift, qualities + i);
    outside |= copy_shifted(field + i, shift, qualities + i) & first_bytes(length - i);
    return !any(outside) || report_quality(field, (char)('!' + shift), error);
}

size_t copy_printable(const char *field, size_t limit, char *text) {
    size_t end = 0;
    for (; end < limit; end += WIDTH) {
        Bytes letters = load(field + end), controls = (letters & ~(' ' - 1)) == 0;
        store(text + end, letters);
        if (any(controls)) {
            end += first_set(controls);
            break;
        }
    }
    return end < limit ? end : limit;
}

size_t length_without_mate_suffix(const char *name, size_t length) {
    bool has_suffix = length > 2 && name[length - 2] == '/' && name[length - 1] >= '0' && name[length - 1] <= '9';
    return has_suffix ? length - 2 : length;
}

size_t shared_name_length(const char *first, size_t first_length, const char *second, size_t second_length) {
    size_t length = length_without_mate_suffix(first, first_length);
    if (length != length_without_mate_suffix(second, second_length) || memcmp(first, second, length - 1) != 0)
        return 0;
    if (length < first_length && length < second_length && first[length + 1] == second[length + 1])
        return 0;
    if (first[length - 1] == second[length - 1])
        return length;
    bool numbered = length > 2 && (first[length - 2] == '.' || first[length - 2] == '_');
    return numbered && first[length - 1] == '1' && second[length - 1] == '2' ? length - 2 : 0;
}
