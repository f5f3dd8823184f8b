#include "joined_header.h"

#include "commands_run.h"
#include "contig_lines.h"
#include "support/starts_with.h"

typedef struct {
    size_t start;
    const char *path;
} GroupSource;

static int line_length(const char *line) {
    return (int)strcspn(line, "\n");
}

static bool is_same_line(const char *a, const char *b) {
    return strncmp(a, b, (size_t)line_length(a) + 1) == 0;
}

static bool is_same_field(HeaderField a, HeaderField b) {
    return a.length == b.length && memcmp(a.text, b.text, (size_t)a.length) == 0;
}

static size_t *find_id(const NameTable *table, HeaderField id) {
    return name_table_find(table, id.text, (size_t)id.length);
}

/* Of a repeated ID, the first stays. */
static bool add_id(NameTable *table, HeaderField id, size_t value, Error *error) {
    return find_id(table, id) || name_table_add(table, id.text, (size_t)id.length, value, error);
}

/* In any order. */
static bool has_fields_of(const char *line, const char *other) {
    for (const char *field = other + strcspn(other, "\t\n"); *field == '\t'; field += 1 + strcspn(field + 1, "\t\n"))
        if (!is_same_field(header_field(line, field + 1), header_field(other, field + 1)))
            return false;
    return true;
}

static bool add_read_group(JoinedHeader *header, const char *line, const char *path, Error *error) {
    HeaderField id = header_field(line, "ID");
    size_t size = header->lines.size;
    Error problem;
    if (!header_lines_add(&header->lines, line, (size_t)line_length(line), false, &problem))
        return FAIL(error, "%.400s: %.400s; mend it with `samtools reheader`", path, problem.message);
    const size_t *number = find_id(&header->group_ids, id);
    if (!number)
        return add_id(&header->group_ids, id, header->group_ids.count, error) &&
               buffer_append(&header->groups, &(GroupSource){size, path}, sizeof(GroupSource), error);
    GroupSource source = ((const GroupSource *)header->groups.data)[*number];
    const char *first = header->lines.data + source.start;
    header->lines.data[header->lines.size = size] = '\0';
    return (has_fields_of(first, line) && has_fields_of(line, first)) ||
           FAIL(error,
                "the read groups of %.300s and %.300s clash: two have the ID '%.*s', and their other fields differ; "
                "give one another ID with `samtools addreplacerg`",
                source.path, path, id.length, id.text);
}

static bool has_program_line(const JoinedHeader *header, const char *line) {
    const size_t *start = find_id(&header->program_ids, header_field(line, "ID"));
    return start && is_same_line(header->lines.data + *start, line);
}

/* A program whose ID another file uses gets the next free one of ID.1, ID.2 and so on. */
static bool rename_program(JoinedHeader *header, const NameTable *own_ids, const char *line, Adoption *adoption,
                           Error *error) {
    enum { MAX_ID_LENGTH = 250 };
    HeaderField id = header_field(line, "ID");
    if (!find_id(&header->program_ids, id) || has_program_line(header, line))
        return true;
    if (id.length > MAX_ID_LENGTH)
        return FAIL(error, "%.600s has a @PG line with a very long ID; mend it with `samtools reheader`",
                    adoption->path);
    if (!add_id(&header->last_numbers, id, 0, error))
        return false;
    size_t *number = find_id(&header->last_numbers, id);
    char text[MAX_ID_LENGTH + sizeof(IdSuffix)];
    HeaderField name = {text, 0};
    do
        name.length = snprintf(text, sizeof text, "%.*s.%zu", id.length, id.text, ++*number);
    while (find_id(&header->program_ids, name) || find_id(own_ids, name));
    return add_id(&adoption->renamed_programs, id, *number, error);
}

static bool rename_programs(JoinedHeader *header, const char *text, Adoption *adoption, Error *error) {
    NameTable own_ids = {0};
    bool done = true;
    for (const char *line = text; done && *line; line = next_line(line))
        done = !is_line_of(line, "PG") || add_id(&own_ids, header_field(line, "ID"), 0, error);
    for (const char *line = text; done && *line; line = next_line(line))
        done = !is_line_of(line, "PG") || rename_program(header, &own_ids, line, adoption, error);
    name_table_free(&own_ids);
    return done;
}

static bool add_program(JoinedHeader *header, const char *line, const Adoption *adoption, Error *error) {
    if (has_program_line(header, line))
        return true;
    Buffer *lines = &header->lines;
    size_t start = lines->size;
    for (const char *field = line, *end; field < next_line(line); field = end + 1) {
        end = field + strcspn(field, "\t\n");
        IdSuffix suffix = {""};
        if (starts_with(field, "ID:") || starts_with(field, "PP:"))
            suffix = program_suffix(adoption, field + strlen("ID:"), (size_t)(end - field) - strlen("ID:"));
        if (!buffer_append_text(lines, field, (size_t)(end - field), error) ||
            !buffer_append_text(lines, suffix.text, strlen(suffix.text), error) ||
            !buffer_append_text(lines, end, 1, error))
            return false;
    }
    return add_id(&header->program_ids, header_field(lines->data + start, "ID"), start, error);
}

/* A file may repeat its own comments. */
static bool add_comment(JoinedHeader *header, size_t earlier_size, const char *line, Error *error) {
    HeaderField whole = {line, line_length(line) + 1};
    const size_t *start = find_id(&header->comments, whole);
    return (start && *start < earlier_size) || (add_id(&header->comments, whole, header->lines.size, error) &&
                                                buffer_append_text(&header->lines, line, (size_t)whole.length, error));
}

static bool add_lines(JoinedHeader *header, const char *text, Adoption *adoption, Error *error) {
    size_t earlier_size = header->lines.size;
    bool done = rename_programs(header, text, adoption, error);
    for (const char *line = text; done && *line; line = next_line(line))
        if (is_line_of(line, "RG"))
            done = add_read_group(header, line, adoption->path, error);
        else if (is_line_of(line, "PG"))
            done = add_program(header, line, adoption, error);
        else if (is_line_of(line, "CO"))
            done = add_comment(header, earlier_size, line, error);
    return done;
}

bool joined_header_add(JoinedHeader *header, const MergeInput *input, const Index *index, const char *index_path,
                       Adoption *adoption, Error *error) {
    const char *text = input->bam.header.data;
    ContigCheck check = {input, index, index_path, .trusts_checksums = header_has_our_command(text) || input->is_cram};
    adoption->path = input->path;
    adoption->reference = index_reference(index);
    return buffer_append_text(&header->lines, "", 0, error) &&
           match_contigs(&check, adoption, header->contigs.size ? NULL : &header->contigs, error) &&
           add_lines(header, text, adoption, error);
}

const char *joined_header_text(JoinedHeader *header, Error *error) {
    return buffer_append_text(&header->contigs, header->lines.data, header->lines.size, error) ? header->contigs.data
                                                                                               : NULL;
}

void joined_header_free(JoinedHeader *header) {
    buffer_free(&header->contigs);
    buffer_free(&header->lines);
    buffer_free(&header->groups);
    name_table_free(&header->group_ids);
    name_table_free(&header->program_ids);
    name_table_free(&header->last_numbers);
    name_table_free(&header->comments);
}
