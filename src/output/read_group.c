/* Checks the read group that the user gives. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "output.h"

#define EXAMPLE "as in -R '@RG\\tID:lane1\\tSM:sample'"

/* As in bwa mem, \t is a tab and \\ a backslash. */
static bool unescape(const char *text, char *line, Error *error) {
    for (; *text; text++) {
        bool escapes = text[0] == '\\';
        if (*text == '\n' || *text == '\r' || (escapes && (text[1] == 'n' || text[1] == 'r')))
            return FAIL(error, "the read group holds a line break; give one line, " EXAMPLE);
        if (*text != '\t' && iscntrl((unsigned char)*text))
            return FAIL(error, "the read group holds a control character; give plain text, " EXAMPLE);
        if (escapes && (text[1] == 't' || text[1] == '\\'))
            *line++ = *++text == 't' ? '\t' : '\\';
        else
            *line++ = *text;
    }
    return true;
}

/* `field` starts at its tab. */
static bool check_field(const char *line, const char *field, int length, Error *error) {
    if (length < (int)strlen("\tID:x") || !isalpha((unsigned char)field[1]) || !isalnum((unsigned char)field[2]) ||
        field[3] != ':')
        return FAIL(error, "the read group's field '%.*s' is not a two-letter tag, a colon and a value, " EXAMPLE,
                    length - 1, field + 1);
    const char key[] = {'\t', field[1], field[2], ':', '\0'};
    if (strstr(line, key) != field)
        return FAIL(error, "the read group has %.2s twice; give each tag once", field + 1);
    return true;
}

bool read_group_parse(const char *text, ReadGroup *group, Error *error) {
    *group = (ReadGroup){allocate_zeroed(strlen(text) + 1, 1, error), allocate_zeroed(strlen(text) + 1, 1, error)};
    if (!group->line || !group->id || !unescape(text, group->line, error))
        return false;
    if (strncmp(group->line, "@RG\t", strlen("@RG\t")) != 0)
        return FAIL(error, "the read group must start with @RG and a tab; quote it, " EXAMPLE);
    for (const char *field = group->line + strlen("@RG"); *field;) {
        size_t length = 1 + strcspn(field + 1, "\t"), key_length = strlen("\tID:");
        if (!check_field(group->line, field, (int)length, error))
            return false;
        if (strncmp(field, "\tID:", key_length) == 0)
            memcpy(group->id, field + key_length, length - key_length);
        field += length;
    }
    for (const char *letter = group->id; *letter; letter++)
        if (!isascii(*letter))
            return FAIL(error, "the read group's ID must be ASCII, as it goes into every record");
    return *group->id || FAIL(error, "the read group has no ID; give one, " EXAMPLE);
}

void read_group_free(ReadGroup *group) {
    free(group->line);
    free(group->id);
    *group = (ReadGroup){0};
}
