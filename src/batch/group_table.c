#include "batch/group_table.h"

#include <stdlib.h>

#include "batch/tag_walk.h"
#include "batch/text_tags.h"
#include "support/starts_with.h"

static const char OPENING[] = "@RG\t";

/* Cuts the line into its fields. */
static GroupLine parse_line(char *line) {
    GroupLine group = {.id = ""};
    for (char *field; (field = strsep(&line, "\t"));) {
        const char **value = strncmp(field, "ID:", 3) == 0   ? &group.id
                             : strncmp(field, "SM:", 3) == 0 ? &group.sample
                             : strncmp(field, "LB:", 3) == 0 ? &group.library
                             : strncmp(field, "PU:", 3) == 0 ? &group.unit
                                                             : NULL;
        if (value)
            *value = field + 3;
    }
    return group;
}

static int compare_ids(const void *first, const void *second) {
    return strcmp(((const GroupLine *)first)->id, ((const GroupLine *)second)->id);
}

bool group_table_parse(GroupTable *table, const char *header, Error *error) {
    const char *first = starts_with(header, OPENING) ? header : strstr(header, "\n@RG\t");
    size_t most = 0, size = first ? strlen(first) : 0;
    for (const char *line = first; line && (line = strstr(line, OPENING)); line++)
        most++;
    if (!(table->text = allocate_zeroed(size + 1, 1, error)) ||
        !(table->lines = allocate_zeroed(most + 1, sizeof(GroupLine), error)))
        return false;
    char *rest = memcpy(table->text, first ? first : "", size);
    for (char *line; (line = strsep(&rest, "\n"));)
        if (starts_with(line, OPENING))
            table->lines[table->count++] = parse_line(line);
    qsort(table->lines, table->count, sizeof(GroupLine), compare_ids);
    return true;
}

void group_table_free(GroupTable *table) {
    free(table->text);
    free(table->lines);
}

size_t group_named(const GroupTable *table, const char *id, size_t length) {
    for (size_t low = 0, high = table->count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = strncmp(table->lines[middle].id, id, length);
        if (order == 0 && table->lines[middle].id[length] == '\0')
            return middle;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return table->count;
}

size_t group_in_batch(const GroupTable *table, const ReadBatch *batch, uint32_t number) {
    size_t length = batch->read_group ? strlen(batch->read_group) : 0;
    const char *id =
        batch->read_group ? batch->read_group : own_read_group(batch, &batch_reads(batch)[number], &length);
    return id ? group_named(table, id, length) : table->count;
}

size_t group_of(const GroupTable *table, const char *record) {
    const char *tag = table->count ? (const char *)record_tag(record, "RG") : NULL;
    return tag && *tag == 'Z' ? group_named(table, tag + 1, strlen(tag + 1)) : table->count;
}
