#include "batch/umi.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

static const char LETTERS[256] = {['A'] = 'A', ['C'] = 'C', ['G'] = 'G', ['T'] = 'T', ['N'] = 'N',
                                  ['a'] = 'A', ['c'] = 'C', ['g'] = 'G', ['t'] = 'T', ['n'] = 'N',
                                  ['-'] = '-', ['+'] = '-', ['_'] = '-'};
static const char COMPLEMENTS[256] = {['A'] = 'T', ['C'] = 'G', ['G'] = 'C', ['T'] = 'A', ['N'] = 'N'};

/* A shorter field of a name is bases by chance: beside an underscore, and beside a colon. */
enum { MIN_PART = 2, MIN_INDEX = 4 };

static char letter_of(char character) {
    return LETTERS[(unsigned char)character];
}

/* BCL Convert puts an r before a part that it has reverse-complemented. */
static bool add_part(UmiText *umi, const char *part, const char *end) {
    bool is_reversed = part < end && *part == 'r';
    size_t length = (size_t)(end - part) - is_reversed, at = umi->length + (umi->length > 0);
    if (length == 0 || at + length > MAX_UMI_LENGTH)
        return false;
    umi->letters[umi->length] = '-';
    for (size_t i = 0; i < length; i++) {
        char letter = letter_of(is_reversed ? *--end : part[i]);
        if (!letter)
            return false;
        umi->letters[at + i] = (char)(is_reversed ? COMPLEMENTS[(int)letter] : letter);
    }
    umi->length = at + length;
    return true;
}

UmiText umi_from_text(const char *text, size_t length) {
    UmiText umi = {0};
    for (size_t start = 0, end = 0; end <= length; end++) {
        if (end < length && letter_of(text[end]) != '-')
            continue;
        if (!add_part(&umi, text + start, text + end))
            return (UmiText){0};
        start = end + 1;
    }
    return umi;
}

void umi_join_by_hyphens(char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (letter_of(text[i]) == '-')
            text[i] = '-';
}

/* Illumina's comment is a mate's number, Y or N, a control number and the index, as in 1:N:0:ACGT+TTGA. Before version
 * 1.8, its software put the index after a #, where no UMI is sought. */
static size_t length_before_comment(const char *name, size_t length) {
    const char *at = memrchr(name, ':', length);
    if (!at)
        return length;
    while (at > name && isdigit((unsigned char)at[-1]))
        at--;
    if (at - name < 4 || !isdigit((unsigned char)*at) || !isdigit((unsigned char)at[-4]) ||
        (memcmp(at - 3, ":N:", 3) != 0 && memcmp(at - 3, ":Y:", 3) != 0))
        return length;
    return at - name > 4 ? (size_t)(at - name) - 5 : 0;
}

static bool is_bases(const char *text, const char *end, long fewest) {
    return end - text >= fewest && umi_from_text(text, (size_t)(end - text)).length > 0;
}

/* Where the field that ends at `end` begins. */
static const char *field_start(const char *name, const char *end) {
    while (end > name && end[-1] != ':' && end[-1] != '_')
        end--;
    return end;
}

/* Some tools label a name's fields, and put the sample's index or the cell's barcode last. */
static bool is_other_barcode(const char *name, const char *field) {
    static const char *const LABELS[] = {":SAMPLE_", ":CELL_", "BC:Z:", "CB:Z:"};
    for (size_t i = 0; i < sizeof LABELS / sizeof *LABELS; i++) {
        size_t length = strlen(LABELS[i]);
        if ((size_t)(field - name) >= length && memcmp(field - length, LABELS[i], length) == 0)
            return true;
    }
    return false;
}

UmiText umi_from_name(const char *name, size_t length) {
    const char *end = name + length_before_comment(name, length);
    if (end == name || !letter_of(end[-1]))
        return (UmiText){0};
    const char *start = field_start(name, end);
    while (start > name) {
        const char *before = field_start(name, start - 1);
        bool has_more = before > name && is_bases(before, start - 1, start[-1] == '_' ? MIN_PART : MIN_INDEX);
        if (!has_more)
            return is_other_barcode(name, start) ? (UmiText){0} : umi_from_text(start, (size_t)(end - start));
        if (start[-1] == ':') /* either field could be a sample's index, or half of the UMI */
            break;
        start = before;
    }
    return (UmiText){0};
}
