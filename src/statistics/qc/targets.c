#include "targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/sorted_names.h"
#include "support/stream.h"

enum { MAX_FILE_BYTES = 1 << 30, MAX_FIELDS = 5, MAX_DIGITS = 18, SHOWN_NAME = 100 };

typedef struct {
    const char *path;
    const Index *index;
    SortedNames contigs;
    size_t line;
    bool is_interval_list; /* which counts from 1, and has a strand before the name */
    Buffer rows;
} Parser;

#define FAIL_AT(parser, error, format, ...)                                                                            \
    FAIL(error, "%.500s, line %zu: " format, (parser)->path, (parser)->line, __VA_ARGS__)

static bool fail_contig(const Parser *parser, const char *name, Error *error) {
    char prefixed[SHOWN_NAME];
    (void)snprintf(prefixed, sizeof prefixed, "chr%s", name);
    const NumberedName *other = sorted_names_find(&parser->contigs, strncmp(name, "chr", 3) == 0 ? name + 3 : prefixed);
    if (other)
        return FAIL_AT(parser, error,
                       "the reference has no contig '%.100s', but has '%.100s'; rename the file's contigs", name,
                       other->name);
    return FAIL_AT(parser, error,
                   "the reference has no contig '%.100s' (its first is '%.100s'); use this reference's targets, or "
                   "remove the line",
                   name, index_contig_name(parser->index, 0));
}

/* An interval list's header tells another assembly by its lengths. */
static bool check_header_line(const Parser *parser, char *line, Error *error) {
    const NumberedName *contig = NULL;
    const char *length = NULL;
    bool is_contig = strcmp(strsep(&line, "\t"), "@SQ") == 0;
    for (char *field; is_contig && (field = strsep(&line, "\t"));) {
        contig = strncmp(field, "SN:", 3) == 0 ? sorted_names_find(&parser->contigs, field + 3) : contig;
        length = strncmp(field, "LN:", 3) == 0 ? field + 3 : length;
    }
    if (!contig || !length)
        return true;
    int32_t expected = index_reference(parser->index)->contigs[contig->number].length;
    return strtoll(length, NULL, 10) == expected ||
           FAIL_AT(parser, error, "%.100s has %.20s bases, but %d in the reference; use this reference's targets",
                   contig->name, length, expected);
}

static char *trim(char *field) {
    field += strspn(field, " ");
    for (char *end = field + strlen(field); end > field && end[-1] == ' ';)
        *--end = '\0';
    return field;
}

/* Columns are parted by tabs, or else by spaces. Those that the line lacks are empty. */
static void split_fields(char *line, const char *fields[MAX_FIELDS]) {
    const char *separator = strchr(line, '\t') ? "\t" : " ";
    for (int i = 0; i < MAX_FIELDS; i++) {
        line = line ? line + strspn(line, " ") : NULL;
        fields[i] = line ? trim(strsep(&line, separator)) : "";
    }
}

static bool parse_position(const char *text, int64_t *position) {
    size_t digits = strspn(text, "0123456789");
    *position = strtoll(text, NULL, 10);
    return digits > 0 && digits <= MAX_DIGITS && text[digits] == '\0';
}

static bool opens_with_word(const char *line, const char *word) {
    size_t length = strlen(word);
    return strncmp(line, word, length) == 0 && strchr(" \t", line[length]);
}

/* A first row such as "chrom start end". */
static bool names_columns(const Parser *parser, const char *const fields[MAX_FIELDS]) {
    return parser->rows.size == 0 && *fields[2] && !strpbrk(fields[1], "0123456789") &&
           !strpbrk(fields[2], "0123456789") && !sorted_names_find(&parser->contigs, fields[0]);
}

static bool parse_row(Parser *parser, char *line, Error *error) {
    const char *fields[MAX_FIELDS];
    int64_t start, end;
    split_fields(line, fields);
    if (!parse_position(fields[1], &start) || !parse_position(fields[2], &end))
        return names_columns(parser, fields) ||
               FAIL_AT(parser, error, "%s",
                       "expected a contig, a start and an end, with tabs between; give BED or Picard's interval list");
    const NumberedName *named = sorted_names_find(&parser->contigs, fields[0]);
    if (!named)
        return fail_contig(parser, fields[0], error);
    const Contig *contig = &index_reference(parser->index)->contigs[named->number];
    start -= parser->is_interval_list;
    if (start < 0)
        return FAIL_AT(parser, error, "%s", "the start is 0, but an interval list counts from 1; is it BED?");
    if (start > end)
        return FAIL_AT(parser, error, "the start %s is past the end %s; swap them", fields[1], fields[2]);
    if (end > contig->length)
        return FAIL_AT(parser, error, "the end %s is past the %d bases of %.100s; use this reference's targets",
                       fields[2], contig->length, named->name);
    const char *name = fields[parser->is_interval_list ? 4 : 3];
    Target target = {
        {contig->start + start, contig->start + end}, named->number, *name && strcmp(name, ".") != 0 ? name : NULL};
    return buffer_append(&parser->rows, &target, sizeof target, error);
}

static bool parse_lines(Parser *parser, char *text, Error *error) {
    for (char *line; (line = strsep(&text, "\n"));) {
        parser->line++;
        line += strspn(line, " \t");
        if (!*line || *line == '#' || opens_with_word(line, "track") || opens_with_word(line, "browser"))
            continue;
        parser->is_interval_list |= *line == '@';
        if (!(*line == '@' ? check_header_line(parser, line, error) : parse_row(parser, line, error)))
            return false;
    }
    return true;
}

/* Segments are the stretches where the targets' own depth isn't 0. */
static bool cut_segments(Targets *targets, Error *error) {
    Buffer steps = {0}, spare = {0};
    bool done = true;
    for (size_t i = 0; done && i < targets->count; i++)
        done = steps_add(&steps, targets->rows[i].region, 1, error);
    done = done && steps_sort(&steps, 0, &spare, error) &&
           (targets->segments = allocate_zeroed(step_count(&steps) + 1, sizeof(Region), error)) &&
           (targets->is_shared = allocate_zeroed(step_count(&steps) + 1, sizeof(bool), error));
    int64_t depth = 0;
    for (size_t i = 0; done && i + 1 < step_count(&steps); i++) {
        const DepthStep *step = steps_of(&steps) + i;
        depth += step_change(*step);
        targets->overlap |= targets->is_shared[targets->segment_count] = depth > 1;
        if (depth > 0)
            targets->segments[targets->segment_count++] = (Region){step_position(step[0]), step_position(step[1])};
    }
    buffer_free(&steps);
    buffer_free(&spare);
    return done;
}

static bool is_named_as_interval_list(const char *path) {
    const char *ending = strstr(path, ".interval_list");
    return ending && (strcmp(ending, ".interval_list") == 0 || strcmp(ending, ".interval_list.gz") == 0);
}

bool targets_read(Targets *targets, const char *path, const Index *index, Error *error) {
    Parser parser = {.path = path, .index = index, .is_interval_list = is_named_as_interval_list(path)};
    bool done =
        read_text_file(path, MAX_FILE_BYTES, &targets->text, error) &&
        sorted_names_init(&parser.contigs, index_contig_names(index), index_reference(index)->contig_count, error) &&
        parse_lines(&parser, targets->text.data, error);
    sorted_names_free(&parser.contigs);
    targets->rows = (Target *)parser.rows.data;
    targets->count = parser.rows.size / sizeof(Target);
    return done && cut_segments(targets, error) &&
           (targets->segment_count > 0 ||
            FAIL(error, "%.700s has no target with any bases; give BED or Picard's interval list", path));
}

void targets_free(Targets *targets) {
    buffer_free(&targets->text);
    free(targets->rows);
    free(targets->segments);
    free(targets->is_shared);
}

size_t find_segment(const Targets *targets, int64_t position) {
    size_t low = 0, high = targets->segment_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (targets->segments[middle].end <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
