#include "header.h"

#include <ctype.h>
#include <htslib/hts.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "index/file.h"
#include "output/header_lines.h"
#include "support/starts_with.h"
#include "support/version.h"

static bool append_text(Buffer *out, const char *text, Error *error) {
    return buffer_append(out, text, strlen(text), error);
}

static bool append_count(Buffer *out, size_t count, Error *error) {
    uint32_t word = (uint32_t)count;
    return buffer_append(out, &word, sizeof word, error);
}

static bool field_is(HeaderField field, const char *text, int (*compare)(const char *, const char *, size_t)) {
    return (size_t)field.length == strlen(text) && compare(field.text, text, strlen(text)) == 0;
}

/* The next line of a type from `line` on, or the text's end. */
static const char *find_line(const char *line, const char *type) {
    while (*line && !is_line_of(line, type))
        line = next_line(line);
    return line;
}

/* For CRAM's UR, by which samtools finds the reference. It is the file that index_open has held against the index.
 * Empty when there is none, or when a header can't hold its path. */
static void find_fasta(const Index *index, char path[PATH_MAX]) {
    const IndexFile *file = file_of_index(index);
    char stem[PATH_MAX];
    int length = (int)stem_length(file->path);
    (void)snprintf(stem, sizeof stem, "%.*s", length, file->path);
    struct stat status;
    bool is_known = file->header.fasta_bytes > 0 && file->path[length] && realpath(stem, path) &&
                    stat(path, &status) == 0 && (uint64_t)status.st_size == file->header.fasta_bytes;
    for (const char *letter = path; is_known && *letter; letter++)
        is_known = *letter >= ' ' && *letter <= '~';
    if (!is_known)
        *path = '\0';
}

/* Appends the line without its newline. Its M5 is put in lower case, as SAM wants. */
static bool append_given_fields(const char *line, bool keeps_location, Buffer *out, Error *error) {
    for (size_t length; *line != '\n'; line += length) {
        length = 1 + strcspn(line + 1, "\t\n");
        if (!keeps_location && starts_with(line, "\tUR:"))
            continue;
        if (!buffer_append(out, line, length, error))
            return false;
        char *field = out->data + out->size - length;
        for (size_t i = strlen("\tM5:"); starts_with(line, "\tM5:") && i < length; i++)
            field[i] = (char)tolower((unsigned char)field[i]);
    }
    return true;
}

/* A `given` line, which may be empty, keeps its fields and gains those that it lacks. `fasta`, unless it is empty,
 * replaces its UR, which may be of another machine. */
static bool append_contig_line(const Index *index, uint32_t number, const char *given, const char *fasta, Buffer *out,
                               Error *error) {
    const Contig *contig = &index_reference(index)->contigs[number];
    const char *name = index_contig_name(index, number);
    char md5[33], length[16];
    hts_md5_hex(md5, index_contig_md5(index, number));
    (void)snprintf(length, sizeof length, "%d", contig->length);
    HeaderField given_md5 = header_field(given, "M5");
    if (*given &&
        !(field_is(header_field(given, "SN"), name, strncmp) && field_is(header_field(given, "LN"), length, strncmp) &&
          (given_md5.length == 0 || field_is(given_md5, md5, strncasecmp))))
        return FAIL(error,
                    "@SQ line %u of -H is not of the index's contig %u (SN:%.200s LN:%s M5:%s); give the "
                    "dictionary of this reference",
                    number + 1, number + 1, name, length, md5);
    bool started = *given ? append_given_fields(given, !*fasta, out, error)
                          : append_text(out, "@SQ\tSN:", error) && append_text(out, name, error) &&
                                append_text(out, "\tLN:", error) && append_text(out, length, error);
    return started && (given_md5.length > 0 || (append_text(out, "\tM5:", error) && append_text(out, md5, error))) &&
           (!*fasta || (append_text(out, "\tUR:", error) && append_text(out, fasta, error))) &&
           append_text(out, contig->is_alt && header_field(given, "AH").length == 0 ? "\tAH:*\n" : "\n", error);
}

static bool append_contig_lines(const Index *index, const char *given, const char *fasta, Buffer *out, Error *error) {
    uint32_t count = index_reference(index)->contig_count, given_count = 0;
    for (const char *line = find_line(given, "SQ"); *line; line = find_line(next_line(line), "SQ"))
        given_count++;
    if (given_count > 0 && given_count != count)
        return FAIL(error, "-H has %u @SQ lines, and the index %u contigs; give a line for each, or none", given_count,
                    count);
    for (uint32_t contig = 0; contig < count; contig++) {
        given = find_line(given, "SQ");
        if (!append_contig_line(index, contig, given, fasta, out, error))
            return false;
        given = *given ? next_line(given) : given;
    }
    return true;
}

/* A given @HD line is left out, as only ours tells the records' order. */
static bool append_other_lines(const char *given, Buffer *out, Error *error) {
    for (const char *line = given; *line; line = next_line(line))
        if (!is_line_of(line, "HD") && !is_line_of(line, "SQ") &&
            !buffer_append(out, line, (size_t)(next_line(line) - line), error))
            return false;
    return true;
}

/* 0 unless a given program's ID is "aligner", and else one more than the highest N of any "aligner.N". */
static unsigned long long own_program_number(const char *given) {
    unsigned long long highest = 0;
    bool is_taken = false;
    for (const char *line = find_line(given, "PG"); *line; line = find_line(next_line(line), "PG")) {
        HeaderField id = header_field(line, "ID");
        is_taken |= field_is(id, "aligner", strncmp);
        unsigned long long number = starts_with(id.text, "aligner.") ? strtoull(strchr(id.text, '.') + 1, NULL, 10) : 0;
        highest = number > highest && number < ULLONG_MAX ? number : highest;
    }
    return is_taken ? highest + 1 : 0;
}

/* A header's values are printable ASCII, so other bytes are written as escapes. */
static bool append_escaped(Buffer *out, const char *text, Error *error) {
    for (; *text; text++) {
        char escape[8] = {*text};
        if (*text == '\t' || *text == '\n')
            (void)snprintf(escape, sizeof escape, "\\%c", *text == '\t' ? 't' : 'n');
        else if (*text < ' ' || *text > '~')
            (void)snprintf(escape, sizeof escape, "\\x%02x", (unsigned char)*text);
        if (!append_text(out, escape, error))
            return false;
    }
    return true;
}

bool append_program_line(const OutputOptions *options, const char *id, Buffer *out, Error *error) {
    return append_text(out, "@PG\tID:", error) && append_text(out, id, error) &&
           append_text(out, "\tPN:aligner\tVN:" ALIGNER_VERSION "\tCL:", error) &&
           append_escaped(out, options->command_line, error) && append_text(out, "\n", error);
}

bool append_header_lines(const OutputOptions *options, const Index *index, const char *given, Buffer *out,
                         Error *error) {
    if (!append_text(out, options->sorted ? "@HD\tVN:1.6\tSO:coordinate\n" : "@HD\tVN:1.6\tSO:unsorted\tGO:query\n",
                     error))
        return false;
    char id[32] = "aligner";
    unsigned long long number = own_program_number(given);
    if (number > 0)
        (void)snprintf(id, sizeof id, "aligner.%llu", number);
    char fasta[PATH_MAX] = "";
    if (options->format == FORMAT_CRAM)
        find_fasta(index, fasta);
    return append_contig_lines(index, given, fasta, out, error) && append_other_lines(given, out, error) &&
           append_program_line(options, id, out, error);
}

bool append_bam_opening(const Buffer *text, size_t contigs, Buffer *out, Error *error) {
    return append_text(out, "BAM\1", error) && append_count(out, text->size, error) &&
           buffer_append(out, text->data, text->size, error) && append_count(out, contigs, error);
}

bool append_bam_contig(const char *name, int32_t length, Buffer *out, Error *error) {
    return append_count(out, strlen(name) + 1, error) && buffer_append(out, name, strlen(name) + 1, error) &&
           append_count(out, (size_t)length, error);
}

bool append_header(const OutputOptions *options, const Index *index, const char *given, Buffer *out, Error *error) {
    if (options->format != FORMAT_BAM)
        return append_header_lines(options, index, given, out, error);
    const Reference *reference = index_reference(index);
    Buffer text = {0};
    bool done =
        append_header_lines(options, index, given, &text, error) &&
        (text.size <= INT32_MAX || FAIL(error, "the contigs' names are too long for BAM's header; write SAM")) &&
        append_bam_opening(&text, reference->contig_count, out, error);
    buffer_free(&text);
    for (uint32_t contig = 0; done && contig < reference->contig_count; contig++)
        done = append_bam_contig(index_contig_name(index, contig), reference->contigs[contig].length, out, error);
    return done;
}
