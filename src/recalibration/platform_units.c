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

static uint32_t unit_named(const PlatformUnits *units, const char *name) {
    const char **found = (const char **)bsearch((const void *)&name, (const void *)units->names, units->count,
                                                sizeof *units->names, compare_strings);
    return (uint32_t)(found - units->names);
}

static int compare_hashes(const void *first, const void *second) {
    const GroupUnit *a = first, *b = second;
    return (a->hash > b->hash) - (a->hash < b->hash);
}

static bool make_table(PlatformUnits *units, Error *error) {
    const GroupTable *groups = &units->groups;
    GroupUnit *entries = allocate_zeroed(groups->count + 1, sizeof *entries, error);
    if (!entries)
        return false;
    for (size_t i = 0; i < groups->count; i++) {
        const GroupLine *group = &groups->lines[i];
        entries[i] = (GroupUnit){hash_bytes(group->id, strlen(group->id)), unit_named(units, name_of(group))};
    }
    qsort(entries, groups->count, sizeof *entries, compare_hashes);
    units->table =
        (UnitTable){entries, (uint32_t)groups->count, (uint32_t)units->count, unit_named(units, spare_name(groups))};
    return true;
}

bool platform_units_parse(PlatformUnits *units, const char *header, Error *error) {
    const GroupTable *groups = &units->groups;
    if (!group_table_parse(&units->groups, header, error) ||
        !(units->names = (const char **)allocate_zeroed(groups->count + 1, sizeof(char *), error)))
        return false;
    size_t named = groups->count + 1;
    const char **names = units->names;
    for (size_t i = 0; i < named; i++)
        names[i] = i < groups->count ? name_of(&groups->lines[i]) : spare_name(groups);
    qsort((void *)names, named, sizeof *names, compare_strings);
    for (size_t i = 0; i < named; i++)
        if (i == 0 || strcmp(names[units->count - 1], names[i]) != 0)
            names[units->count++] = names[i];
    return make_table(units, error);
}

void platform_units_free(PlatformUnits *units) {
    group_table_free(&units->groups);
    free((void *)units->table.groups);
    free((void *)units->names);
}
