#include "header.h"

#include <htslib/hts.h>
#include <stdio.h>
#include <string.h>

#include "version.h"

static bool append_text(Buffer *out, const char *text, Error *error) {
    return buffer_append(out, text, strlen(text), error);
}

static bool append_count(Buffer *out, size_t count, Error *error) {
    uint32_t word = (uint32_t)count;
    return buffer_append(out, &word, sizeof word, error);
}

static bool append_contig_line(const Index *index, uint32_t number, Buffer *out, Error *error) {
    const Contig *contig = &index_reference(index)->contigs[number];
    char md5[33], fields[96];
    hts_md5_hex(md5, index_contig_md5(index, number));
    (void)snprintf(fields, sizeof fields, "\tLN:%d\tM5:%s%s\n", contig->length, md5, contig->is_alt ? "\tAH:*" : "");
    return append_text(out, "@SQ\tSN:", error) && append_text(out, index_contig_name(index, number), error) &&
           append_text(out, fields, error);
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

bool append_header_lines(const OutputOptions *options, const Index *index, Buffer *out, Error *error) {
    if (!append_text(
            out, options->sort.wanted ? "@HD\tVN:1.6\tSO:coordinate\n" : "@HD\tVN:1.6\tSO:unsorted\tGO:query\n", error))
        return false;
    for (uint32_t contig = 0; contig < index_reference(index)->contig_count; contig++)
        if (!append_contig_line(index, contig, out, error))
            return false;
    const char *group = options->read_group.line;
    return (!group || (append_text(out, group, error) && append_text(out, "\n", error))) &&
           append_text(out, "@PG\tID:aligner\tPN:aligner\tVN:" ALIGNER_VERSION "\tCL:", error) &&
           append_escaped(out, options->command_line, error) && append_text(out, "\n", error);
}

static bool append_bam_contigs(const Index *index, Buffer *out, Error *error) {
    const Reference *reference = index_reference(index);
    if (!append_count(out, reference->contig_count, error))
        return false;
    for (uint32_t contig = 0; contig < reference->contig_count; contig++) {
        const char *name = index_contig_name(index, contig);
        if (!append_count(out, strlen(name) + 1, error) || !buffer_append(out, name, strlen(name) + 1, error) ||
            !append_count(out, (size_t)reference->contigs[contig].length, error))
            return false;
    }
    return true;
}

bool append_header(const OutputOptions *options, const Index *index, Buffer *out, Error *error) {
    if (options->format != FORMAT_BAM)
        return append_header_lines(options, index, out, error);
    Buffer text = {0};
    bool done =
        append_header_lines(options, index, &text, error) &&
        (text.size <= INT32_MAX || FAIL(error, "the contigs' names are too long for BAM's header; write SAM")) &&
        append_text(out, "BAM\1", error) && append_count(out, text.size, error) &&
        buffer_append(out, text.data, text.size, error) && append_bam_contigs(index, out, error);
    buffer_free(&text);
    return done;
}
