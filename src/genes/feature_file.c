#include "feature_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "support/starts_with.h"

enum { STEP_BYTES = 1 << 18, MAX_LINE_BYTES = 1 << 24, MAX_DIGITS = 18 };
enum { CONTIG, SOURCE, TYPE, START, END, SCORE, STRAND, PHASE, ATTRIBUTES, COLUMNS };

bool feature_file_open(FeatureFile *file, const char *path, int threads, Error *error) {
    *file = (FeatureFile){.path = path, .stream = stream_open(path, threads, error)};
    return file->stream && buffer_reserve(&file->text, STEP_BYTES, error);
}

void feature_file_close(FeatureFile *file) {
    stream_close(file->stream);
    buffer_free(&file->text);
}

/* Keeps the unfinished line. The file's end counts as a newline. */
static bool read_more(FeatureFile *file, Error *error) {
    Buffer *text = &file->text;
    text->size -= file->next;
    memmove(text->data, text->data + file->next, text->size);
    file->next = 0;
    if (text->size > MAX_LINE_BYTES)
        return FAIL_AT_LINE(file, error, "%s", "the next line has no end; --genes takes GTF or GFF3");
    size_t count;
    if (!buffer_reserve(text, STEP_BYTES, error) ||
        !stream_read(file->stream, text->data + text->size, STEP_BYTES, &count, error))
        return false;
    if (memchr(text->data + text->size, '\0', count))
        return FAIL(error, "%.700s is not plain text; --genes takes GTF or GFF3, in UTF-8", file->path);
    file->is_drained = count == 0;
    text->size += count;
    return count > 0 || buffer_append(text, "\n", 1, error);
}

/* `*line` is NULL at the end. */
static bool next_line(FeatureFile *file, char **line, Error *error) {
    char *end;
    *line = NULL;
    while (!(end = memchr(file->text.data + file->next, '\n', file->text.size - file->next))) {
        if (file->is_drained)
            return true;
        if (!read_more(file, error))
            return false;
    }
    *line = file->text.data + file->next;
    file->next = (size_t)(end + 1 - file->text.data);
    while (end > *line && isspace((unsigned char)end[-1]))
        end--;
    *end = '\0';
    *line += file->line++ == 0 ? byte_order_mark_length(*line) : 0;
    return !strchr(*line, '\r') ||
           FAIL_AT_LINE(file, error, "%s", "lines end in a carriage return alone; save the file with Unix line ends");
}

static bool parse_position(const char *text, int64_t *position) {
    int digits = 0;
    for (*position = 0; digits < MAX_DIGITS && isdigit((unsigned char)text[digits]); digits++)
        *position = 10 * *position + (text[digits] - '0');
    return *position > 0 && text[digits] == '\0';
}

static bool parse_line(const FeatureFile *file, char *line, Feature *feature, Error *error) {
    char *columns[COLUMNS];
    for (int i = 0; i < COLUMNS; i++) {
        char *end = strchrnul(columns[i] = line, '\t');
        if (!*end && i < PHASE)
            return FAIL_AT_LINE(file, error,
                                "expected the nine columns of GTF or GFF3, with tabs between, and found %d", i + 1);
        line = end + (*end != '\0');
        *end = '\0';
    }
    const char *strand = columns[STRAND];
    *feature = (Feature){.contig = columns[CONTIG],
                         .type = columns[TYPE],
                         .strand = *strand == '+'   ? TRANSCRIPT_FORWARD
                                   : *strand == '-' ? TRANSCRIPT_REVERSE
                                                    : TRANSCRIPT_UNKNOWN,
                         .attributes = columns[ATTRIBUTES]};
    if (!parse_position(columns[START], &feature->start) || !parse_position(columns[END], &feature->end))
        return FAIL_AT_LINE(file, error,
                            "columns 4 and 5 of GTF or GFF3 are positions from 1, and these are '%.40s' and '%.40s'",
                            columns[START], columns[END]);
    feature->start--;
    return (strlen(strand) == 1 && strchr("+-.?", *strand)) ||
           FAIL_AT_LINE(file, error, "column 7 is the strand, +, - or a full stop, and this is '%.40s'", strand);
}

bool feature_file_next(FeatureFile *file, Feature *feature, Error *error) {
    for (;;) {
        char *line;
        if (!next_line(file, &line, error))
            return false;
        file->ended = !line || starts_with(line, "##FASTA");
        if (file->ended)
            return true;
        if (*line && *line != '#' && !starts_with(line, "track ") && !starts_with(line, "browser "))
            return parse_line(file, line, feature, error);
    }
}

bool is_gff3(const char *attributes) {
    attributes += strspn(attributes, " ");
    return attributes[strcspn(attributes, " =")] == '=';
}

bool cut_attributes(char *attributes, const char *const keys[2], char *values[2]) {
    bool has_quotes = !is_gff3(attributes);
    values[0] = values[1] = NULL;
    for (char *next = attributes; !(values[0] && values[1]) && *(next += strspn(next, "; "));) {
        const char *key = next;
        size_t key_length = strcspn(key, " =;");
        next += key_length;
        next += strspn(next, " =");
        bool is_quoted = has_quotes && *next == '"';
        char *value = next + is_quoted, *end = strchrnul(value, is_quoted ? '"' : ';');
        if (is_quoted && !*end)
            return false;
        next = end + (*end != '\0');
        while (end > value && end[-1] == ' ')
            end--;
        *end = '\0';
        for (int i = 0; i < 2; i++)
            if (*value && !values[i] && strlen(keys[i]) == key_length && memcmp(key, keys[i], key_length) == 0)
                values[i] = value;
    }
    return true;
}

void unescape(char *value) {
    char *out = value;
    for (const char *in = value; *in; in++) {
        bool is_escape = *in == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2]);
        long code = is_escape ? strtol((char[]){in[1], in[2], 0}, NULL, 16) : 0;
        if (code >= ' ') { /* a tab or a newline in a name would break the tables that hold it */
            *out++ = (char)code;
            in += 2;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
}
