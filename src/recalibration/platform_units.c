#include "platform_units.h"

#include <stdlib.h>

#include "batch/bam_record.h"

static const UnitMember NO_GROUP = {.id = "", .name = "unknown"};

/* Cuts the line into its fields. */
static UnitMember parse_group(char *line) {
    UnitMember group = NO_GROUP;
    const char *unit = NULL;
    for (char *field; (field = strsep(&line, "\t"));) {
        if (strncmp(field, "ID:", 3) == 0)
            group.id = group.name = field + 3;
        if (strncmp(field, "PU:", 3) == 0 && field[3])
            unit = field + 3;
    }
    group.name = unit ? unit : group.name;
    return group;
}

static int compare_ids(const void *first, const void *second) {
    return strcmp(((const UnitMember *)first)->id, ((const UnitMember *)second)->id);
}

static int compare_names(const void *first, const void *second) {
    return strcmp(((const UnitMember *)first)->name, ((const UnitMember *)second)->name);
}

bool platform_units_parse(PlatformUnits *units, const char *header, Error *error) {
    size_t most = 1, size = strlen(header);
    for (const char *line = header; (line = strstr(line, "@RG\t")); line++)
        most++;
    if (!(units->text = allocate_zeroed(size + 1, 1, error)) ||
        !(units->groups = allocate_zeroed(most, sizeof(UnitMember), error)) ||
        !(units->names = (const char **)allocate_zeroed(most, sizeof(char *), error)))
        return false;
    UnitMember *groups = units->groups;
    char *rest = memcpy(units->text, header, size);
    for (char *line; (line = strsep(&rest, "\n"));)
        if (strncmp(line, "@RG\t", strlen("@RG\t")) == 0)
            groups[units->group_count++] = parse_group(line);
    if (units->group_count != 1)
        groups[units->group_count++] = NO_GROUP;
    qsort(groups, units->group_count, sizeof *groups, compare_names);
    for (size_t i = 0; i < units->group_count; i++) {
        if (i == 0 || compare_names(&groups[i - 1], &groups[i]) != 0)
            units->names[units->count++] = groups[i].name;
        groups[i].unit = units->count - 1;
    }
    qsort(groups, units->group_count, sizeof *groups, compare_ids);
    return true;
}

void platform_units_free(PlatformUnits *units) {
    free(units->text);
    free(units->groups);
    free((void *)units->names);
}

size_t platform_unit_of(const PlatformUnits *units, const char *record) {
    if (units->count == 1)
        return 0;
    const uint8_t *tag = record_tag(record, "RG");
    UnitMember wanted = {.id = tag ? bam_aux2Z(tag) : NULL};
    const UnitMember *found =
        wanted.id ? bsearch(&wanted, units->groups, units->group_count, sizeof wanted, compare_ids) : NULL;
    return (found ? found : units->groups)->unit;
}
