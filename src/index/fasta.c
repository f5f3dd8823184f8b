#include "fasta.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/limits.h"
#include "support/log.h"
#include "support/sorted_names.h"
#include "support/stream.h"

enum {
    READ_BYTES = 1 << 19, /* stays in a core's cache from being read to being parsed */
    MAX_EMPTY_WARNINGS = 5,
};

typedef uint8_t Bytes __attribute__((vector_size(16)));
typedef uint64_t Words __attribute__((vector_size(16)));

typedef enum { AT_LINE_START, IN_SEQUENCE, IN_NAME, IN_IGNORED_TEXT } Place;

typedef struct {
    Fasta *fasta;
    bool allow_any_names;
    Place place;
    uint64_t line;
    bool after_return; /* the last byte was a CR, so an LF now ends no further line */
    bool in_contig;
    int64_t contig_start;
    char name[MAX_CONTIG_NAME + 1];
    size_t name_length;
    uint64_t empty_contigs;
} Parser;

static bool refuse(const Parser *parser, const char *problem, Error *error) {
    if (parser->name_length == 0)
        return FAIL(error, "%s, line %" PRIu64 ": %s", parser->fasta->path, parser->line, problem);
    return FAIL(error, "%s, line %" PRIu64 ", contig '%.*s': %s", parser->fasta->path, parser->line,
                min_int((int)parser->name_length, 100), parser->name, problem);
}

static bool sam_allows(const char *name) {
    for (const char *c = name; *c; c++)
        if ((unsigned char)*c > '~' || strchr("\\,\"'`()[]{}<>", *c))
            return false;
    return name[0] != '*' && name[0] != '=';
}

static bool end_name(Parser *parser, Error *error) {
    parser->name[parser->name_length] = '\0';
    parser->place = IN_IGNORED_TEXT;
    if (parser->name_length == 0)
        return refuse(parser, "a contig has no name; put one straight after the '>', with no space", error);
    if (strcmp(parser->name, "*") == 0 || strcmp(parser->name, "=") == 0)
        return refuse(parser, "this name means something else in SAM; rename the contig", error);
    return parser->allow_any_names || sam_allows(parser->name) ||
           refuse(parser,
                  "SAM forbids this name (it must be ASCII, hold none of \\ , \" ' ` ( ) [ ] { } < > and not start "
                  "with * or =); rename the contig, or go on with --allow-any-names",
                  error);
}

static bool check_lengths(const Parser *parser, Error *error) {
    if (parser->fasta->end - parser->contig_start > MAX_CONTIG_LENGTH)
        return refuse(parser, "longer than SAM's limit of 2,147,483,647 bases; split the contig", error);
    if (parser->fasta->end - REFERENCE_MARGIN > MAX_GENOME_LENGTH)
        return FAIL(error, "%s: more than the limit of %" PRId64 " bases in all; index it in parts",
                    parser->fasta->path, MAX_GENOME_LENGTH);
    return true;
}

static bool end_contig(Parser *parser, Error *error) {
    Fasta *fasta = parser->fasta;
    if (!parser->in_contig)
        return true;
    if (fasta->end == parser->contig_start) {
        if (parser->empty_contigs++ < MAX_EMPTY_WARNINGS)
            log_warning("%s: contig '%s' is empty, and is left out", fasta->path, parser->name);
        return true;
    }
    if (fasta->contigs.size / sizeof(Contig) == MAX_CONTIGS)
        return FAIL(error, "%s: more than the limit of %d contigs; join or drop the smallest", fasta->path,
                    MAX_CONTIGS);
    Contig contig = {.start = parser->contig_start, .length = (int32_t)(fasta->end - parser->contig_start)};
    return check_lengths(parser, error) && buffer_append(&fasta->contigs, &contig, sizeof contig, error) &&
           buffer_append(&fasta->names, parser->name, parser->name_length + 1, error);
}

static bool start_contig(Parser *parser, Error *error) {
    if (!end_contig(parser, error))
        return false;
    parser->place = IN_NAME;
    parser->in_contig = true;
    parser->contig_start = parser->fasta->end;
    parser->name_length = 0;
    return true;
}

static bool refuse_byte(const Parser *parser, unsigned char byte, Error *error) {
    if (!parser->in_contig && (byte == 0xff || byte == 0xfe))
        return refuse(parser, "the file is UTF-16 text; save it as ASCII or UTF-8", error);
    if (!parser->in_contig && byte == '@')
        return refuse(parser, "this looks like FASTQ or SAM; give the reference's FASTA file", error);
    if (!parser->in_contig)
        return refuse(parser, "this is not FASTA, which starts with a '>name' line; give the reference's FASTA file",
                      error);
    if (byte == '>')
        return refuse(parser, "a '>' follows bases, as when files are joined without a final newline; add a line break",
                      error);
    char problem[128];
    (void)snprintf(problem, sizeof problem,
                   byte > ' ' && byte <= '~' ? "'%c' is not a base; remove it, or write N for an unknown base"
                                             : "the byte 0x%02x is not a base; remove it, and save as plain text",
                   byte);
    return refuse(parser, problem, error);
}

static bool take_name_byte(Parser *parser, unsigned char byte, Error *error) {
    if (byte == ' ' || byte == '\t')
        return end_name(parser, error);
    if (byte < ' ' || byte == 0x7f)
        return refuse(parser, "the name holds a control character; remove it, and save as ASCII or UTF-8", error);
    if (parser->name_length == MAX_CONTIG_NAME)
        return refuse(parser, "the name is longer than the limit of 1,000 characters; shorten it", error);
    parser->name[parser->name_length++] = (char)byte;
    return true;
}

/* Takes any byte but a contig's letters. */
static bool take_byte(Parser *parser, unsigned char byte, Error *error) {
    bool after_return = parser->after_return;
    parser->after_return = byte == '\r';
    if (byte == '\n' || byte == '\r') {
        if (parser->place == IN_NAME && !end_name(parser, error))
            return false;
        parser->line += byte == '\r' || !after_return;
        parser->place = AT_LINE_START;
        return true;
    }
    if (parser->place == IN_NAME)
        return take_name_byte(parser, byte, error);
    if (parser->place == IN_IGNORED_TEXT || byte == ' ' || byte == '\t')
        return true;
    if (parser->place == IN_SEQUENCE)
        return refuse_byte(parser, byte, error);
    if (byte == '>')
        return start_contig(parser, error);
    if (byte == ';') {
        parser->place = IN_IGNORED_TEXT;
        return true;
    }
    /* A UTF-8 byte-order mark may open any line, because files get joined. */
    return byte == 0xef || byte == 0xbb || byte == 0xbf || refuse_byte(parser, byte, error);
}

/* Copies letters in upper case, a vector at a time, up to the first other byte. Returns their number. Reads and writes
 * up to a vector further. */
static size_t copy_letters(const char *from, char *to) {
    for (size_t count = 0;; count += sizeof(Bytes)) {
        Bytes upper;
        memcpy(&upper, from + count, sizeof upper);
        upper &= 0xdf;
        memcpy(to + count, &upper, sizeof upper);
        Words others = (Words)(upper - 'A' > 'Z' - 'A');
        if (others[0] | others[1])
            return count + (size_t)(others[0] ? lowest_bit(others[0]) : 64 + lowest_bit(others[1])) / 8;
    }
}

/* A vector of NULs follows the bytes. */
static bool take_bytes(Parser *parser, const char *bytes, size_t count, Error *error) {
    Fasta *fasta = parser->fasta;
    size_t needed = (size_t)fasta->end + count + sizeof(Bytes);
    if (needed > fasta->letters.bytes && !pages_reserve(&fasta->letters, needed + needed / 4, error))
        return false;
    for (size_t at = 0; at < count; at++) {
        if (parser->in_contig && (parser->place == AT_LINE_START || parser->place == IN_SEQUENCE)) {
            size_t letters = copy_letters(bytes + at, (char *)fasta->letters.data + fasta->end);
            if (letters > 0) {
                parser->place = IN_SEQUENCE;
                parser->after_return = false;
            }
            fasta->end += (int64_t)letters;
            at += letters;
        }
        if (at < count && !take_byte(parser, (unsigned char)bytes[at], error))
            return false;
    }
    return check_lengths(parser, error);
}

static bool take_stream(Parser *parser, Stream *stream, Error *error) {
    char *bytes = allocate_zeroed(READ_BYTES + sizeof(Bytes), 1, error);
    bool ok = bytes != NULL;
    for (size_t count = 1; ok && count > 0;) {
        ok = stream_read(stream, bytes, READ_BYTES, &count, error);
        if (ok) {
            memset(bytes + count, 0, sizeof(Bytes));
            ok = take_bytes(parser, bytes, count, error) || stream_fail_in_text(stream, error);
        }
    }
    free(bytes);
    return ok && take_byte(parser, '\n', error) && end_contig(parser, error);
}

const char **sort_names(const char *names, size_t count, Error *error) {
    const char **sorted = (const char **)allocate_zeroed(count, sizeof *sorted, error);
    if (!sorted)
        return NULL;
    for (size_t i = 0; i < count; i++, names += strlen(names) + 1)
        sorted[i] = names;
    qsort((void *)sorted, count, sizeof *sorted, compare_strings);
    return sorted;
}

static bool check_names_differ(const Fasta *fasta, Error *error) {
    size_t count = fasta->contigs.size / sizeof(Contig);
    const char **sorted = sort_names(fasta->names.data, count, error);
    bool ok = sorted != NULL;
    for (size_t i = 1; ok && i < count; i++)
        if (strcmp(sorted[i - 1], sorted[i]) == 0)
            ok = FAIL(error, "%s: the contig name '%.100s' is repeated (a name ends at the first space); rename one",
                      fasta->path, sorted[i]);
    free((void *)sorted);
    return ok;
}

bool fasta_read(Fasta *fasta, const IndexBuildOptions *options, Error *error) {
    *fasta = (Fasta){.path = options->fasta_path, .end = REFERENCE_MARGIN};
    Parser parser = {
        .fasta = fasta, .allow_any_names = options->allow_any_names, .line = 1, .contig_start = REFERENCE_MARGIN};
    Stream *stream = stream_open(fasta->path, options->threads, error);
    bool ok = stream && take_stream(&parser, stream, error);
    stream_close(stream);
    if (!ok)
        return false;
    if (parser.empty_contigs > MAX_EMPTY_WARNINGS)
        log_warning("%s: %" PRIu64 " empty contigs are left out in all", fasta->path, parser.empty_contigs);
    if (fasta->contigs.size == 0)
        return FAIL(error, "%s holds no sequence; give the reference's FASTA file", fasta->path);
    return check_names_differ(fasta, error);
}

void fasta_free(Fasta *fasta) {
    pages_free(&fasta->letters);
    buffer_free(&fasta->contigs);
    buffer_free(&fasta->names);
}
