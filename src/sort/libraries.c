#include "libraries.h"

#include <stdlib.h>

#include "bam_record.h"
#include "buffer.h"

/* Cuts the line into its fields. */
static Group parse_line(char *line) {
    Group group = {.id = ""};
    for (char *field; (field = strsep(&line, "\t"));) {
        if (strncmp(field, "ID:", 3) == 0)
            group.id = field + 3;
        if (strncmp(field, "LB:", 3) == 0)
            group.library_name = field + 3;
    }
    return group;
}

static int compare_ids(const void *first, const void *second) {
    return strcmp(((const Group *)first)->id, ((const Group *)second)->id);
}

static int compare_library_names(const void *first, const void *second) {
    const char *a = ((const Group *)first)->library_name, *b = ((const Group *)second)->library_name;
    return a && b ? strcmp(a, b) : !!a - !!b;
}

static void number_libraries(Libraries *libraries) {
    qsort(libraries->groups, libraries->group_count, sizeof(Group), compare_library_names);
    libraries->count = 1;
    for (Group *group = libraries->groups; group < libraries->groups + libraries->group_count; group++) {
        if (group->library_name && (group == libraries->groups || compare_library_names(group - 1, group) != 0))
            libraries->names[libraries->count++] = group->library_name;
        group->library = (uint32_t)libraries->count - 1;
    }
    qsort(libraries->groups, libraries->group_count, sizeof(Group), compare_ids);
}

bool libraries_parse(Libraries *libraries, const char *header, Error *error) {
    static const char OPENING[] = "\n@RG\t";
    size_t count = 0;
    const char *first = strstr(header, OPENING);
    for (const char *line = first; line; line = strstr(line + 1, OPENING))
        count++;
    if (count > MAX_READ_GROUPS)
        return FAIL(error, "--markdup takes at most %d read groups, and there are %zu", MAX_READ_GROUPS, count);
    size_t size = first ? strlen(first) : 0;
    if (!(libraries->text = allocate_zeroed(size + 1, 1, error)) ||
        !(libraries->groups = allocate_zeroed(count + 1, sizeof(Group), error)) ||
        !(libraries->names = allocate_zeroed(count + 1, sizeof(char *), error)))
        return false;
    char *rest = memcpy(libraries->text, first ? first : "", size);
    for (char *line; (line = strsep(&rest, "\n"));)
        if (strncmp(line, "@RG\t", strlen("@RG\t")) == 0)
            libraries->groups[libraries->group_count++] = parse_line(line);
    number_libraries(libraries);
    return true;
}

void libraries_free(Libraries *libraries) {
    free(libraries->text);
    free(libraries->groups);
    free(libraries->names);
}

size_t group_of(const Libraries *libraries, const char *record) {
    if (libraries->group_count == 0)
        return 0;
    const uint8_t *tag = record_tag(record, "RG");
    Group wanted = {.id = tag ? bam_aux2Z(tag) : NULL};
    const Group *found =
        wanted.id ? bsearch(&wanted, libraries->groups, libraries->group_count, sizeof wanted, compare_ids) : NULL;
    return found ? (size_t)(found - libraries->groups) : libraries->group_count;
}
