#include "platform_units.h"

#include <stdlib.h>
#include <string.h>

#include "support/buffer.h"
#include "support/sorted_names.h"

static const char *name_of(const GroupLine *group) {
    return group->unit && *group->unit ? group->unit : group->id;
}

/* For reads in no group. Sheets often say PU:unknown. */
static const char *spare_name(const GroupTable *groups) {
    for (size_t i = 0; i < groups->count; i++)
        if (strcmp(name_of(&groups->lines[i]), "unknown") == 0)
            return "no_read_group";
    return "unknown";
}

bool platform_units_parse(PlatformUnits *units, const char *header, Error *error) {
    const GroupTable *groups = &units->groups;
    if (!group_table_parse(&units->groups, header, error) ||
        !(units->of_groups = allocate_zeroed(groups->count + 1, sizeof(size_t), error)) ||
        !(units->names = (const char **)allocate_zeroed(groups->count + 1, sizeof(char *), error)))
        return false;
    size_t named = groups->count + 1;
    const char **names = units->names, *spare = spare_name(groups);
    for (size_t i = 0; i < named; i++)
        names[i] = i < groups->count ? name_of(&groups->lines[i]) : spare;
    qsort((void *)names, named, sizeof *names, compare_strings);
    for (size_t i = 0; i < named; i++)
        if (i == 0 || strcmp(names[units->count - 1], names[i]) != 0)
            names[units->count++] = names[i];
    for (size_t i = 0; i < named; i++) {
        const char *name = i < groups->count ? name_of(&groups->lines[i]) : spare;
        const char **found = (const char **)bsearch((const void *)&name, (const void *)names, units->count,
                                                    sizeof *names, compare_strings);
        units->of_groups[i] = (size_t)(found - names);
    }
    return true;
}

void platform_units_free(PlatformUnits *units) {
    group_table_free(&units->groups);
    free(units->of_groups);
    free((void *)units->names);
}

size_t platform_unit_of(const PlatformUnits *units, const char *record) {
    return units->of_groups[group_of(&units->groups, record)];
}
