#include "libraries.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "batch/duplicates.h"
#include "support/buffer.h"

typedef struct {
    const char *sample, *library_name;
    size_t number;
} Group;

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
static void number_samples(Libraries *libraries, const Group *first, const Group *end, char **joined_name) {
    const char *name = first->library_name;
    bool is_shared = false;
    for (const Group *group = first; group < end; group++)
        is_shared |= group->sample && compare_names(group->sample, end[-1].sample) != 0;
    for (const Group *group = first; group < end; group++) {
        if (is_shared && group->sample && (group == first || compare_libraries(group - 1, group) != 0)) {
            libraries->names[libraries->count++] = *joined_name;
            *joined_name += sprintf(*joined_name, "%s/%s", group->sample, name ? name : UNKNOWN_LIBRARY) + 1;
        } else if (group == first && name) {
            libraries->names[libraries->count++] = name;
        }
        libraries->of_groups[group->number] = (uint32_t)libraries->count - 1;
    }
}

static bool number_libraries(Libraries *libraries, Error *error) {
    const GroupTable *table = &libraries->groups;
    Group *groups = allocate_zeroed(table->count, sizeof *groups, error);
    if (!groups)
        return false;
    for (size_t i = 0; i < table->count; i++)
        groups[i] = (Group){table->lines[i].sample, table->lines[i].library, i};
    qsort(groups, table->count, sizeof *groups, compare_libraries);
    char *joined_name = libraries->joined_names;
    libraries->count = 1;
    for (const Group *first = groups, *end = groups, *last = groups + table->count; first < last; first = end) {
        while (end < last && compare_names(first->library_name, end->library_name) == 0)
            end++;
        number_samples(libraries, first, end, &joined_name);
    }
    free(groups);
    return true;
}

bool libraries_parse(Libraries *libraries, const char *header, Error *error) {
    if (!group_table_parse(&libraries->groups, header, error))
        return false;
    size_t count = libraries->groups.count;
    if (count > MAX_READ_GROUPS)
        return FAIL(error, "--markdup takes at most %d read groups, and there are %zu", MAX_READ_GROUPS, count);
    return (libraries->joined_names = allocate_zeroed(strlen(header) + count * sizeof UNKNOWN_LIBRARY, 1, error)) &&
           (libraries->of_groups = allocate_zeroed(count + 1, sizeof(uint32_t), error)) &&
           (libraries->names = allocate_zeroed(count + 1, sizeof(char *), error)) && number_libraries(libraries, error);
}

void libraries_free(Libraries *libraries) {
    group_table_free(&libraries->groups);
    free(libraries->of_groups);
    free(libraries->names);
    free(libraries->joined_names);
}
