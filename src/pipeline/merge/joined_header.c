#include "joined_header.h"

#include "contig_lines.h"

static int line_length(const char *line) {
    return (int)strcspn(line, "\n");
}

static bool append_text(Buffer *lines, const char *text, size_t length, Error *error) {
    if (!buffer_reserve(lines, length + 1, error))
        return false;
    *(char *)mempcpy(lines->data + lines->size, text, length) = '\0';
    lines->size += length;
    return true;
}

static bool is_same_line(const char *a, const char *b) {
    return strncmp(a, b, (size_t)line_length(a) + 1) == 0;
}

static bool is_same_field(HeaderField a, HeaderField b) {
    return a.length == b.length && memcmp(a.text, b.text, (size_t)a.length) == 0;
}

/* The line of that type and ID, or NULL. `*number` counts the lines of the type before it. */
static const char *find_id(const char *lines, const char *type, HeaderField id, size_t *number) {
    *number = 0;
    for (const char *line = lines; *line; line = next_line(line)) {
        if (is_line_of(line, type) && is_same_field(header_field(line, "ID"), id))
            return line;
        *number += is_line_of(line, type);
    }
    return NULL;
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
    size_t size = header->lines.size, number = 0;
    Error problem;
    if (!header_lines_add(&header->lines, line, (size_t)line_length(line), false, &problem))
        return FAIL(error, "%.400s: %.400s; mend it with `samtools reheader`", path, problem.message);
    const char *first = find_id(header->lines.data, "RG", id, &number);
    if (first == header->lines.data + size)
        return buffer_append(&header->group_sources, (const void *)&path, sizeof path, error);
    header->lines.data[header->lines.size = size] = '\0';
    return (has_fields_of(first, line) && has_fields_of(line, first)) ||
           FAIL(error,
                "the read groups of %.300s and %.300s clash: two have the ID '%.*s', and their other fields differ; "
                "give one another ID with `samtools addreplacerg`",
                ((const char **)header->group_sources.data)[number], path, id.length, id.text);
}

/* A program whose ID another file uses gets the first free one of ID.1, ID.2 and so on. */
static bool rename_program(const JoinedHeader *header, const char *own_lines, const char *line, Adoption *adoption,
                           Error *error) {
    HeaderField id = header_field(line, "ID");
    size_t ignored = 0;
    const char *taken = find_id(header->lines.data, "PG", id, &ignored);
    if (!taken || is_same_line(taken, line))
        return true;
    Renaming renaming = {0};
    if ((size_t)id.length + sizeof ".4294967295" > sizeof renaming.from)
        return FAIL(error, "%.600s has a @PG line with a very long ID; mend it with `samtools reheader`",
                    adoption->path);
    memcpy(renaming.from, id.text, (size_t)id.length);
    for (unsigned number = 1; taken; number++) {
        HeaderField name = {renaming.to,
                            snprintf(renaming.to, sizeof renaming.to, "%.*s.%u", id.length, id.text, number)};
        taken = find_id(header->lines.data, "PG", name, &ignored);
        taken = taken ? taken : find_id(own_lines, "PG", name, &ignored);
    }
    return buffer_append(&adoption->renamings, &renaming, sizeof renaming, error);
}

static bool add_program(JoinedHeader *header, const char *line, const Adoption *adoption, Error *error) {
    Buffer *lines = &header->lines;
    HeaderField ids[] = {header_field(line, "ID"), header_field(line, "PP")};
    size_t ignored = 0;
    const char *taken = find_id(lines->data, "PG", ids[0], &ignored), *copied = line;
    if (taken && is_same_line(taken, line))
        return true;
    int first = ids[1].length > 0 && ids[0].length > 0 && ids[1].text < ids[0].text;
    for (int i = 0; i < 2; i++) {
        HeaderField id = ids[i ^ first];
        const char *name = id.length ? renamed_program(adoption, id.text, (size_t)id.length) : NULL;
        if (name && !(append_text(lines, copied, (size_t)(id.text - copied), error) &&
                      append_text(lines, name, strlen(name), error)))
            return false;
        copied = name ? id.text + id.length : copied;
    }
    return append_text(lines, copied, (size_t)(next_line(line) - copied), error);
}

static bool add_comment(JoinedHeader *header, size_t earlier_size, const char *line, Error *error) {
    for (const char *old = header->lines.data; old < header->lines.data + earlier_size; old = next_line(old))
        if (is_same_line(old, line))
            return true;
    return append_text(&header->lines, line, (size_t)line_length(line) + 1, error);
}

static bool add_lines(JoinedHeader *header, const char *text, Adoption *adoption, Error *error) {
    size_t earlier_size = header->lines.size;
    for (const char *line = text; *line; line = next_line(line))
        if (is_line_of(line, "PG") && !rename_program(header, text, line, adoption, error))
            return false;
    bool done = true;
    for (const char *line = text; done && *line; line = next_line(line))
        if (is_line_of(line, "RG"))
            done = add_read_group(header, line, adoption->path, error);
        else if (is_line_of(line, "PG"))
            done = add_program(header, line, adoption, error);
        else if (is_line_of(line, "CO"))
            done = add_comment(header, earlier_size, line, error);
    return done;
}

static bool is_our_program(const char *line) {
    return is_line_of(line, "PG") &&
           is_same_field(header_field(line, "PN"), (HeaderField){"aligner", strlen("aligner")});
}

bool joined_header_add(JoinedHeader *header, const MergeInput *input, const Index *index, const char *index_path,
                       Adoption *adoption, Error *error) {
    const char *text = input->bam.header.data;
    bool is_ours = false;
    for (const char *line = text; *line; line = next_line(line))
        is_ours |= is_our_program(line);
    ContigCheck check = {input, index, index_path, .trusts_checksums = is_ours || input->is_cram};
    adoption->path = input->path;
    adoption->reference = index_reference(index);
    return append_text(&header->lines, "", 0, error) &&
           match_contigs(&check, adoption, header->contigs.size ? NULL : &header->contigs, error) &&
           add_lines(header, text, adoption, error);
}

const char *joined_header_text(JoinedHeader *header, Error *error) {
    return append_text(&header->contigs, header->lines.data, header->lines.size, error) ? header->contigs.data : NULL;
}

void joined_header_free(JoinedHeader *header) {
    buffer_free(&header->contigs);
    buffer_free(&header->lines);
    buffer_free(&header->group_sources);
}

bool header_is_bisulfite(const char *text) {
    for (const char *line = text; *line; line = next_line(line))
        if (is_our_program(line) && memmem(line, (size_t)line_length(line), " --bisulfite", strlen(" --bisulfite")))
            return true;
    return false;
}
