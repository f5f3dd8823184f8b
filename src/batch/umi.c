#include "batch/umi.h"

#include <stdbool.h>
#include <string.h>

static const char LETTERS[256] = {['A'] = 'A', ['C'] = 'C', ['G'] = 'G', ['T'] = 'T', ['N'] = 'N',
                                  ['a'] = 'A', ['c'] = 'C', ['g'] = 'G', ['t'] = 'T', ['n'] = 'N',
                                  ['-'] = '-', ['+'] = '-', ['_'] = '-'};
static const char COMPLEMENTS[256] = {['A'] = 'T', ['C'] = 'G', ['G'] = 'C', ['T'] = 'A', ['N'] = 'N'};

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

static UmiText umi_after_last(char separator, const char *name, size_t length) {
    const char *before = memrchr(name, separator, length);
    return before ? umi_from_text(before + 1, (size_t)(name + length - before - 1)) : (UmiText){0};
}

UmiText umi_from_name(const char *name, size_t length) {
    if (length == 0 || !letter_of(name[length - 1]))
        return (UmiText){0};
    UmiText umi = umi_after_last(':', name, length);
    return umi.length ? umi : umi_after_last('_', name, length);
}
