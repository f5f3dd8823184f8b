#include "output/header_lines.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define EXAMPLE "as in '@RG\\tID:lane1\\tSM:sample'"

enum { TYPE_LENGTH = 3, KEY_LENGTH = 4 }; /* as in "@RG" and "\tID:" */

/* As in bwa mem, \t is a tab and \\ a backslash. `what` is the line's name in messages. */
static bool unescape(const char *what, const char *text, char *line, Error *error) {
    for (; *text; text++) {
        bool escapes = text[0] == '\\';
        if (*text == '\n' || *text == '\r' || (escapes && (text[1] == 'n' || text[1] == 'r')))
            return FAIL(error, "%s holds a line break; give one line, " EXAMPLE, what);
        if (*text != '\t' && iscntrl((unsigned char)*text))
            return FAIL(error, "%s holds a control character; give plain text, " EXAMPLE, what);
        if (escapes && (text[1] == 't' || text[1] == '\\'))
            *line++ = *++text == 't' ? '\t' : '\\';
        else
            *line++ = *text;
    }
    *line = '\0';
    return true;
}

HeaderField header_field(const char *line, const char *tag) {
    const char key[] = {'\t', tag[0], tag[1], ':'};
    const char *found = memmem(line, strcspn(line, "\n"), key, sizeof key);
    return found ? (HeaderField){found + KEY_LENGTH, (int)strcspn(found + KEY_LENGTH, "\t\n")} : (HeaderField){"", 0};
}

static bool check_fields(const char *what, const char *line, Error *error) {
    for (const char *field = line + TYPE_LENGTH; *field;) {
        int length = 1 + (int)strcspn(field + 1, "\t");
        if (length <= KEY_LENGTH || !isalpha((unsigned char)field[1]) || !isalnum((unsigned char)field[2]) ||
            field[3] != ':')
            return FAIL(error, "%s's field '%.*s' is not a two-letter tag, a colon and a value, " EXAMPLE, what,
                        length - 1, field + 1);
        if (header_field(line, field + 1).text != field + KEY_LENGTH)
            return FAIL(error, "%s has %.2s twice; give each tag once", what, field + 1);
        field += length;
    }
    HeaderField id = header_field(line, "ID");
    for (int i = 0; i < id.length; i++)
        if (!isascii(id.text[i]))
            return FAIL(error, "%s's ID must be ASCII, as it goes into records", what);
    return id.length > 0 || !(is_line_of(line, "RG") || is_line_of(line, "PG")) ||
           FAIL(error, "%s has no ID; give one, " EXAMPLE, what);
}

bool read_group_parse(const char *text, ReadGroup *group, Error *error) {
    static const char what[] = "the read group";
    *group = (ReadGroup){allocate_zeroed(strlen(text) + 1, 1, error), allocate_zeroed(strlen(text) + 1, 1, error)};
    if (!group->line || !group->id || !unescape(what, text, group->line, error))
        return false;
    if (!is_line_of(group->line, "RG"))
        return FAIL(error, "the read group must start with @RG and a tab; quote it, " EXAMPLE);
    HeaderField id = header_field(group->line, "ID");
    memcpy(group->id, id.text, (size_t)id.length);
    return check_fields(what, group->line, error);
}

void read_group_free(ReadGroup *group) {
    free(group->line);
    free(group->id);
    *group = (ReadGroup){0};
}

bool header_lines_add(Buffer *lines, const char *text, size_t length, bool is_escaped, Error *error) {
    static const char what[] = "the header line";
    if (!buffer_reserve(lines, length + sizeof "\n", error))
        return false;
    char *line = lines->data + lines->size;
    *(char *)mempcpy(line, text, length) = '\0';
    if (is_escaped && !unescape(what, line, line, error))
        return false;
    bool has_fields =
        is_line_of(line, "HD") || is_line_of(line, "SQ") || is_line_of(line, "RG") || is_line_of(line, "PG");
    if (!has_fields && !is_line_of(line, "CO"))
        return FAIL(error, "%s '%.40s' must start with @HD, @SQ, @RG, @PG or @CO, and a tab", what, line);
    if (has_fields && !check_fields(what, line, error))
        return false;
    lines->size = (size_t)(stpcpy(line + strlen(line), "\n") - lines->data);
    return true;
}

static int compare_ids(const void *first, const void *second) {
    const char *a = *(const char *const *)first, *b = *(const char *const *)second;
    HeaderField x = header_field(a, "ID"), y = header_field(b, "ID");
    return a[1] != b[1]           ? a[1] - b[1]
           : x.length != y.length ? x.length - y.length
                                  : memcmp(x.text, y.text, (size_t)x.length);
}

bool header_lines_check(const char *lines, Error *error) {
    Buffer list = {0};
    bool ok = true;
    for (const char *line = lines; ok && *line; line = next_line(line))
        if (is_line_of(line, "RG") || is_line_of(line, "PG"))
            ok = buffer_append(&list, (const void *)&line, sizeof line, error);
    const char **sorted = (const char **)list.data;
    size_t count = list.size / sizeof *sorted;
    if (count > 1)
        qsort((void *)sorted, count, sizeof *sorted, compare_ids);
    for (size_t i = 1; ok && i < count; i++) {
        HeaderField id = header_field(sorted[i], "ID");
        ok = compare_ids((const void *)&sorted[i - 1], (const void *)&sorted[i]) != 0 ||
             FAIL(error, "two %.3s lines have the ID '%.*s'; give each its own", sorted[i], id.length, id.text);
    }
    buffer_free(&list);
    return ok;
}
