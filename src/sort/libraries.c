#include "libraries.h"

#include <stdlib.h>

#include "batch/bam_record.h"
#include "batch/duplicates.h"
#include "support/buffer.h"

/* Cuts the line into its fields. */
static Group parse_line(char *line) {
    Group group = {.id = ""};
    for (char *field; (field = strsep(&line, "\t"));) {
        if (strncmp(field, "ID:", 3) == 0)
            group.id = field + 3;
        if (strncmp(field, "SM:", 3) == 0)
            group.sample = field + 3;
        if (strncmp(field, "LB:", 3) == 0)
            group.library_name = field + 3;
    }
    return group;
}

static int compare_ids(const void *first, const void *second) {
    return strcmp(((const Group *)first)->id, ((const Group *)second)->id);
}

/* NULL comes first. */
static int compare_names(const char *a, const char *b) {
    return a && b ? strcmp(a, b) : !!a - !!b;
}

static int compare_libraries(const void *first, const void *second) {
    const Group *a = first, *b = second;
    int order = compare_names(a->library_name, b->library_name);
    return order ? order : compare_names(a->sample, b->sample);
}

/* Takes the groups of one LB, in the order of SM. Those with no SM join the others if these are all one sample's. */
static void number_samples(Libraries *libraries, Group *first, Group *end, char **joined_name) {
    const char *name = first->library_name;
    bool is_shared = false;
    for (const Group *group = first; group < end; group++)
        is_shared |= group->sample && compare_names(group->sample, end[-1].sample) != 0;
    for (Group *group = first; group < end; group++) {
        if (is_shared && group->sample && (group == first || compare_libraries(group - 1, group) != 0)) {
            libraries->names[libraries->count++] = *joined_name;
            *joined_name += sprintf(*joined_name, "%s/%s", group->sample, name ? name : UNKNOWN_LIBRARY) + 1;
        } else if (group == first && name) {
            libraries->names[libraries->count++] = name;
        }
        group->library = (uint32_t)libraries->count - 1;
    }
}

static void number_libraries(Libraries *libraries) {
    Group *groups = libraries->groups, *last = groups + libraries->group_count;
    char *joined_name = libraries->joined_names;
    qsort(groups, libraries->group_count, sizeof(Group), compare_libraries);
    libraries->count = 1;
    for (Group *first = groups, *end = groups; first < last; first = end) {
        while (end < last && compare_names(first->library_name, end->library_name) == 0)
            end++;
        number_samples(libraries, first, end, &joined_name);
    }
    qsort(groups, libraries->group_count, sizeof(Group), compare_ids);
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
        !(libraries->joined_names = allocate_zeroed(size + count * sizeof UNKNOWN_LIBRARY, 1, error)) ||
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
    free(libraries->joined_names);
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
