#include "site_file.h"

#include <errno.h>
#include <fcntl.h>
#include <htslib/hfile.h>
#include <htslib/kstring.h>
#include <inttypes.h>
#include <unistd.h>

#include "support/parallel.h"
#include "support/portable.h"
#include "support/stream.h"

enum { INFLATING_THREADS = 2 }; /* as fast as one thread parses */

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_damaged(const SiteFile *sites, Error *error) {
    return FAIL(error, "%.700s is cut short or damaged; copy or download it again", sites->path);
}

static bool is_foreign(const SiteFile *sites, Error *error) {
    return FAIL(error, "%.700s is neither VCF nor BCF, which --known-sites takes; a VCF starts with ##fileformat=VCF",
                sites->path);
}

/* htslib gets a descriptor, and opens only BCF by its format, as it follows URLs both in paths and in contents. */
static bool open_file(SiteFile *sites, Error *error) {
    int descriptor = open(sites->path, O_RDONLY | O_CLOEXEC);
    bool is_open = descriptor >= 0 && file_stamp_take(&sites->stamp, descriptor, sites->path);
    hFILE *stream = is_open ? hdopen(descriptor, "r") : NULL;
    if (!stream) {
        error_set(error, "cannot open the known sites %.700s: %s", sites->path, strerror(errno));
        if (descriptor >= 0)
            close(descriptor);
        return false;
    }
    htsFormat format;
    if (hts_detect_format(stream, &format) == 0 && format.format == bcf)
        sites->bytes = (sites->binary = hts_hopen(stream, "-", "r")) ? sites->binary->fp.bgzf : NULL;
    else
        sites->bytes = bgzf_hopen(stream, "r");
    if (!sites->bytes) {
        hclose_abruptly(stream);
        return is_foreign(sites, error);
    }
    return bgzf_compression(sites->bytes) != bgzf || bgzf_check_EOF(sites->bytes) != 0 || is_damaged(sites, error);
}

/* Only the contigs are taken. Known sites that GATK reads, its own among them, have other lines that htslib refuses. */
static bool read_text_header(SiteFile *sites, Error *error) {
    kstring_t *line = &sites->line;
    if (bgzf_getline(sites->bytes, '\n', line) <= 0 ||
        !starts_with(line->s + byte_order_mark_length(line->s), "##fileformat=VCF"))
        return is_foreign(sites, error);
    bool done = (sites->header = bcf_hdr_init("w")) &&
                bcf_hdr_append(sites->header, "##INFO=<ID=END,Number=1,Type=Integer,Description=\"End\">") == 0;
    while (done && !starts_with(line->s, "#CHROM")) {
        done = bgzf_getline(sites->bytes, '\n', line) >= 0 && (line->l == 0 || *line->s == '#');
        if (done && starts_with(line->s, "##contig="))
            done = bcf_hdr_append(sites->header, line->s) == 0;
    }
    return (done && bcf_hdr_sync(sites->header) == 0) ||
           FAIL(error, "%.700s has a bad ##contig line, or no #CHROM line before its records; mend its header",
                sites->path);
}

bool site_file_open(SiteFile *sites, const char *path, int threads, Error *error) {
    *sites = (SiteFile){.path = path};
    hts_set_log_level(HTS_LOG_OFF);
    if (!open_file(sites, error))
        return false;
    if (sites->binary && !(sites->header = bcf_hdr_read(sites->binary)))
        return is_damaged(sites, error);
    if (!sites->binary && !read_text_header(sites, error))
        return false;
    if (threads > INFLATING_THREADS && bgzf_compression(sites->bytes) == bgzf && thread_can_start())
        (void)bgzf_mt(sites->bytes, INFLATING_THREADS, 0);
    sites->record = bcf_init();
    return sites->record || FAIL(error, "out of host memory while reading %.700s", path);
}

/* INFO is most of a line and of the time to parse it, and only its END bears on a site. htslib would take any text for
 * a POS. */
static bool parse_line(SiteFile *sites) {
    const char *position = strchr(sites->line.s, '\t');
    size_t digits = position ? strspn(++position, "0123456789") : 0;
    if (digits == 0 || position[digits] != '\t')
        return false;
    sites->record->max_unpack = strstr(sites->line.s, "END=") ? BCF_UN_INFO : BCF_UN_STR;
    return vcf_parse(&sites->line, sites->header, sites->record) == 0 && sites->record->n_allele > 0;
}

bool site_file_next(SiteFile *sites, Error *error) {
    bool is_text = !sites->binary;
    int status;
    do
        status = is_text ? bgzf_getline(sites->bytes, '\n', &sites->line)
                         : bcf_read(sites->binary, sites->header, sites->record);
    while (is_text && status >= 0 && sites->line.l == 0);
    if (status < 0 || sites->bytes->errcode) {
        sites->ended = true;
        return file_stamp_check(&sites->stamp, error) &&
               ((status == -1 && !sites->bytes->errcode) || is_damaged(sites, error));
    }
    const bcf1_t *record = sites->record;
    sites->count++;
    /* POS may be 0, for a telomere. */
    return ((!is_text || parse_line(sites)) && record->pos >= -1 && record->rid >= 0 &&
            record->rid < sites->header->n[BCF_DT_CTG]) ||
           FAIL(error, "%.700s: record %" PRIu64 " lacks a valid CHROM, POS, ID or REF, with tabs between; mend it",
                sites->path, sites->count);
}

void site_file_close(SiteFile *sites) {
    if (sites->binary)
        (void)hts_close(sites->binary);
    else if (sites->bytes)
        (void)bgzf_close(sites->bytes);
    if (sites->header)
        bcf_hdr_destroy(sites->header);
    if (sites->record)
        bcf_destroy(sites->record);
    ks_free(&sites->line);
    *sites = (SiteFile){0};
}
