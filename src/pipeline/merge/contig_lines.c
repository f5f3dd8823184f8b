#include "contig_lines.h"

#include <htslib/hts.h>
#include <stdlib.h>

#include "support/log.h"

/* An @SQ line. */
typedef struct {
    HeaderField name;
    const char *text;
    uint32_t number; /* in its file */
    bool is_matched;
} ContigLine;

static int compare_names(const void *first, const void *second) {
    HeaderField a = ((const ContigLine *)first)->name, b = ((const ContigLine *)second)->name;
    return a.length != b.length ? a.length - b.length : memcmp(a.text, b.text, (size_t)a.length);
}

static bool fail_at(const ContigCheck *check, const char *fault, HeaderField name, Error *error) {
    return FAIL(error,
                "%.300s was aligned to another reference than %.300s: it %s the contig %.*s; name its own with -x, or "
                "realign it with `aligner pair`",
                check->input->path, check->index_path, fault, min_int(name.length, 100), name.text);
}

static bool has_checksum(const Index *index, uint32_t contig, const char *line) {
    char md5[2 * MD5_BYTES + 1];
    hts_md5_hex(md5, index_contig_md5(index, contig));
    HeaderField stated = header_field(line, "M5");
    return stated.length == 0 || (stated.length == 2 * MD5_BYTES && strncasecmp(stated.text, md5, 2 * MD5_BYTES) == 0);
}

/* Without an M5 that is in doubt. */
static bool append_line(Buffer *lines, const char *line, bool is_doubted, Error *error) {
    HeaderField md5 = header_field(line, "M5");
    const char *gap = is_doubted ? md5.text - strlen("\tM5:") : line, *rest = is_doubted ? md5.text + md5.length : line;
    return (gap == line || buffer_append(lines, line, (size_t)(gap - line), error)) &&
           buffer_append(lines, rest, (size_t)(next_line(line) - rest), error);
}

static bool match_contig(const ContigCheck *check, uint32_t contig, ContigLine *sorted, Adoption *adoption,
                         Buffer *lines, Error *error) {
    const char *name = index_contig_name(check->index, contig);
    ContigLine wanted = {.name = {name, (int)strlen(name)}};
    ContigLine *line = bsearch(&wanted, sorted, adoption->contig_count, sizeof wanted, compare_names);
    if (!line)
        return fail_at(check, "lacks", wanted.name, error);
    if (strtoll(header_field(line->text, "LN").text, NULL, 10) != adoption->reference->contigs[contig].length)
        return fail_at(check, "has another length for", wanted.name, error);
    bool is_doubted = !has_checksum(check->index, contig, line->text);
    if (is_doubted && check->trusts_checksums)
        return fail_at(check, "has other bases (M5) for", wanted.name, error);
    line->is_matched = true;
    adoption->contigs[line->number] = (AdoptedContig){(int32_t)contig, is_doubted};
    return !lines || append_line(lines, line->text, is_doubted, error);
}

static bool match_all(const ContigCheck *check, ContigLine *sorted, Adoption *adoption, Buffer *lines, Error *error) {
    uint32_t count = 0, doubted = 0;
    for (const char *line = check->input->bam.header.data; *line; line = next_line(line))
        if (is_line_of(line, "SQ")) {
            sorted[count] = (ContigLine){header_field(line, "SN"), line, count, false};
            count++;
        }
    qsort(sorted, count, sizeof *sorted, compare_names);
    for (uint32_t contig = 0; contig < adoption->reference->contig_count; contig++)
        if (!match_contig(check, contig, sorted, adoption, lines, error))
            return false;
    for (uint32_t i = 0; i < count; i++) {
        if (!sorted[i].is_matched)
            return fail_at(check, "also has", sorted[i].name, error);
        doubted += adoption->contigs[i].is_doubted;
    }
    if (doubted)
        log_warning("%s states another M5 than the index's for %u contig%s; it is merged only if the NM tags there "
                    "agree with the index's bases",
                    check->input->path, doubted, plural(doubted));
    return true;
}

bool match_contigs(const ContigCheck *check, Adoption *adoption, Buffer *lines, Error *error) {
    uint32_t count = adoption->contig_count = check->input->bam.contig_count;
    if (count == 0)
        return FAIL(error, "%.700s is not aligned, as it has no @SQ lines; align it with `aligner pair` or `single`",
                    check->input->path);
    ContigLine *sorted = allocate_zeroed(count, sizeof *sorted, error);
    bool done = sorted && (adoption->contigs = allocate_zeroed(count, sizeof(AdoptedContig), error)) &&
                match_all(check, sorted, adoption, lines, error);
    free(sorted);
    return done;
}
