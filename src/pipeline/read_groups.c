#include "read_groups.h"

#include <stdio.h>
#include <string.h>

#include "shard_note.h"

enum { FIELD_OPENING = sizeof "\tID:" - 1 };

/* The first @RG line from `line` on, or NULL. */
static const char *group_from(const char *line) {
    while (line && *line && !is_line_of(line, "RG"))
        line = next_line(line);
    return line && *line ? line : NULL;
}

static const char *next_group(const char *line) {
    return group_from(next_line(line));
}

static bool groups_differ_in(const char *file_lines, const char *tag) {
    HeaderField first = header_field(group_from(file_lines), tag);
    for (const char *line = group_from(file_lines); line; line = next_group(line)) {
        HeaderField field = header_field(line, tag);
        if (field.length != first.length || memcmp(field.text, first.text, (size_t)first.length) != 0)
            return true;
    }
    return false;
}

/* `field` starts at its tab. */
static size_t field_length(const char *field) {
    return 1 + strcspn(field + 1, "\t\n");
}

static bool add_missing_fields(Buffer *line, const char *source, Error *error) {
    for (const char *field = source + strcspn(source, "\t\n"); *field == '\t'; field += field_length(field))
        if (field_length(field) > FIELD_OPENING && !header_field(line->data, field + 1).length &&
            !buffer_append_text(line, field, field_length(field), error))
            return false;
    return true;
}

/* The row's fields that replace the file's: those in which the file's groups agree, but not a default library. */
static bool find_firm_fields(const InputOptions *row, const char *file_lines, Buffer *firm, Error *error) {
    bool ok = buffer_append_text(firm, "", 0, error);
    for (const char *field = strchr(row->read_group.line, '\t'); ok && *field; field += field_length(field))
        if (!groups_differ_in(file_lines, field + 1) && !(row->has_default_library && memcmp(field, "\tLB", 3) == 0))
            ok = buffer_append_text(firm, field, field_length(field), error);
    return ok;
}

/* A line for each of the file's groups. The only one of a file takes the row's ID. */
static bool add_joined_groups(Buffer *lines, const Input *input, const char *file_lines, Error *error) {
    const char *prefix = input->group_prefix ? input->group_prefix : "";
    Buffer firm = {0}, joined = {0};
    bool ok = find_firm_fields(input->options, file_lines, &firm, error);
    for (const char *line = group_from(file_lines); ok && line; line = next_group(line)) {
        HeaderField id = header_field(input->read_group ? input->options->read_group.line : line, "ID");
        joined.size = 0;
        ok = buffer_append_text(&joined, "@RG\tID:", strlen("@RG\tID:"), error) &&
             buffer_append_text(&joined, prefix, strlen(prefix), error) &&
             buffer_append_text(&joined, id.text, (size_t)id.length, error) &&
             add_missing_fields(&joined, firm.data, error) && add_missing_fields(&joined, line, error) &&
             add_missing_fields(&joined, input->options->read_group.line, error) &&
             header_lines_add(lines, joined.data, joined.size, false, error);
    }
    buffer_free(&firm);
    buffer_free(&joined);
    return ok;
}

/* When an earlier line or another row has one of the file's IDs, all of them get the row's ID before them. */
static bool choose_prefix(const Run *run, Input *input, const char *file_lines, Error *error) {
    GroupTable own = {0};
    bool ok = group_table_parse(&own, file_lines, error), is_taken = false;
    for (const char *line = group_from(run->header_lines.data); ok && line; line = next_group(line)) {
        HeaderField id = header_field(line, "ID");
        is_taken |= group_named(&own, id.text, (size_t)id.length) < own.count;
    }
    for (const Input *later = input + 1; ok && later < run->inputs + run->input_count; later++)
        is_taken |= group_named(&own, later->options->read_group.id, strlen(later->options->read_group.id)) < own.count;
    group_table_free(&own);
    if (!ok || !is_taken)
        return ok;
    if (asprintf(&input->group_prefix, "%s.", input->options->read_group.id) < 0)
        input->group_prefix = NULL;
    return input->group_prefix || FAIL(error, "there is no memory left for the read groups");
}

/* An old shard's note no longer holds. */
static bool add_own_lines(Buffer *lines, const char *file_lines, Error *error) {
    for (const char *line = file_lines; *line; line = next_line(line))
        if (!shard_note_parse(line, &(ShardNote){0}) &&
            !header_lines_add(lines, line, strcspn(line, "\n"), false, error))
            return false;
    return true;
}

/* `file_lines` is NULL when the file has none, or they are replaced. */
static bool add_lines(Run *run, Input *input, const char *file_lines, Error *error) {
    const ReadGroup *given = &input->options->read_group;
    const char *first = group_from(file_lines);
    Buffer *lines = &run->header_lines;
    if (!given->line)
        return !file_lines || add_own_lines(lines, file_lines, error);
    input->read_group = first && next_group(first) ? NULL : given->id;
    if (!first)
        return header_lines_add(lines, given->line, strlen(given->line), false, error);
    return (input->read_group || choose_prefix(run, input, file_lines, error)) &&
           add_joined_groups(lines, input, file_lines, error);
}

static bool gather_input(Run *run, Input *input, Error *error) {
    const InputOptions *options = input->options;
    const char *file_lines =
        options->is_sheet_row || !options->read_group.line ? reader_header_lines(input->reader) : NULL;
    Error problem;
    if (!add_lines(run, input, file_lines, &problem) || !header_lines_check(run->header_lines.data, &problem))
        return FAIL(error, "%s: %s%s", options->reader.paths[0], problem.message,
                    file_lines ? "; mend it with `samtools reheader`, or replace its read groups with -R" : "");
    const char *prefix = input->group_prefix ? input->group_prefix : "";
    if (!input->read_group)
        reader_keep_read_groups(input->reader, prefix);
    const char *groups = file_lines ? file_lines : run->options->header_lines;
    return insert_models_init(&input->models, input->read_group ? NULL : groups, strlen(prefix), error);
}

bool gather_header_lines(Run *run, Error *error) {
    const char *given = run->options->header_lines ? run->options->header_lines : "";
    bool ok = buffer_append_text(&run->header_lines, given, strlen(given), error);
    for (int i = 0; ok && i < run->input_count; i++)
        ok = gather_input(run, &run->inputs[i], error);
    return ok;
}
