#include "support/variant_file.h"

#include <errno.h>
#include <fcntl.h>
#include <htslib/hfile.h>
#include <htslib/kstring.h>
#include <inttypes.h>
#include <unistd.h>

#include "support/parallel.h"
#include "support/portable.h"
#include "support/starts_with.h"
#include "support/stream.h"

enum { INFLATING_THREADS = 2 }; /* as fast as one thread parses */

static bool is_damaged(const VariantFile *file, Error *error) {
    return FAIL(error, "%.700s is cut short or damaged; copy or download it again", file->path);
}

static bool is_foreign(const VariantFile *file, Error *error) {
    return FAIL(error, "%.700s is neither VCF nor BCF, which %s takes; a VCF starts with ##fileformat=VCF", file->path,
                file->use.option);
}

/* htslib gets a descriptor, and opens only BCF by its format, as it follows URLs both in paths and in contents. */
static bool open_file(VariantFile *file, Error *error) {
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    bool is_open = descriptor >= 0 && file_stamp_take(&file->stamp, descriptor, file->path);
    hFILE *stream = is_open ? hdopen(descriptor, "r") : NULL;
    if (!stream) {
        error_set(error, "cannot open %s %.700s: %s", file->use.noun, file->path, strerror(errno));
        if (descriptor >= 0)
            close(descriptor);
        return false;
    }
    htsFormat format;
    if (hts_detect_format(stream, &format) == 0 && format.format == bcf)
        file->bytes = (file->binary = hts_hopen(stream, "-", "r")) ? file->binary->fp.bgzf : NULL;
    else
        file->bytes = bgzf_hopen(stream, "r");
    if (!file->bytes) {
        hclose_abruptly(stream);
        return is_foreign(file, error);
    }
    return bgzf_compression(file->bytes) != bgzf || bgzf_check_EOF(file->bytes) != 0 || is_damaged(file, error);
}

/* Samples are numbered, as their names don't matter and may be repeated. */
static bool declare_frequencies(VariantFile *file) {
    enum { FIXED_COLUMNS = 9 };
    const char *const lines[] = {
        "##INFO=<ID=AF,Number=A,Type=Float,Description=\"Frequency\">",
        "##INFO=<ID=AC,Number=A,Type=Integer,Description=\"Count\">",
        "##INFO=<ID=AN,Number=1,Type=Integer,Description=\"Total\">",
        "##FORMAT=<ID=GT,Number=1,Type=String,Description=\"Genotype\">",
    };
    bool done = true;
    for (size_t i = 0; done && i < sizeof lines / sizeof *lines; i++)
        done = bcf_hdr_append(file->header, lines[i]) == 0;
    int column = 1;
    for (const char *tab = strchr(file->line.s, '\t'); done && tab && tab[1]; tab = strchr(tab + 1, '\t'), column++) {
        char name[16];
        (void)snprintf(name, sizeof name, "%d", column);
        done = column < FIXED_COLUMNS || bcf_hdr_add_sample(file->header, name) == 0;
    }
    return done;
}

/* Only the contigs are taken. Known sites that GATK reads, its own among them, have other lines that htslib refuses. */
static bool read_text_header(VariantFile *file, Error *error) {
    kstring_t *line = &file->line;
    if (bgzf_getline(file->bytes, '\n', line) <= 0 ||
        !starts_with(line->s + byte_order_mark_length(line->s), "##fileformat=VCF"))
        return is_foreign(file, error);
    bool done = (file->header = bcf_hdr_init("w")) &&
                bcf_hdr_append(file->header, "##INFO=<ID=END,Number=1,Type=Integer,Description=\"End\">") == 0;
    while (done && !starts_with(line->s, "#CHROM")) {
        done = bgzf_getline(file->bytes, '\n', line) >= 0 && (line->l == 0 || *line->s == '#');
        if (done && starts_with(line->s, "##contig="))
            done = bcf_hdr_append(file->header, line->s) == 0;
    }
    done = done && (!file->use.wants_frequencies || declare_frequencies(file));
    return (done && bcf_hdr_sync(file->header) == 0) ||
           FAIL(error, "%.700s has a bad ##contig line, or no #CHROM line before its records; mend its header",
                file->path);
}

bool variant_file_open(VariantFile *file, const char *path, VariantUse use, int threads, Error *error) {
    *file = (VariantFile){.path = path, .use = use};
    hts_set_log_level(HTS_LOG_OFF);
    if (!open_file(file, error))
        return false;
    if (file->binary && !(file->header = bcf_hdr_read(file->binary)))
        return is_damaged(file, error);
    if (!file->binary && !read_text_header(file, error))
        return false;
    if (threads > INFLATING_THREADS && bgzf_compression(file->bytes) == bgzf && thread_can_start())
        (void)bgzf_mt(file->bytes, INFLATING_THREADS, 0);
    file->record = bcf_init();
    return file->record || FAIL(error, "out of host memory while reading %.700s", path);
}

/* INFO is most of a line and of the time to parse it, and only its END bears on a site. htslib would take any text for
 * a POS. */
static bool parse_line(VariantFile *file) {
    const char *position = strchr(file->line.s, '\t');
    size_t digits = position ? strspn(++position, "0123456789") : 0;
    if (digits == 0 || position[digits] != '\t')
        return false;
    if (!file->use.wants_frequencies)
        file->record->max_unpack = strstr(file->line.s, "END=") ? BCF_UN_INFO : BCF_UN_STR;
    return vcf_parse(&file->line, file->header, file->record) == 0 && file->record->n_allele > 0;
}

bool variant_file_next(VariantFile *file, Error *error) {
    bool is_text = !file->binary;
    int status;
    do
        status =
            is_text ? bgzf_getline(file->bytes, '\n', &file->line) : bcf_read(file->binary, file->header, file->record);
    while (is_text && status >= 0 && file->line.l == 0);
    if (status < 0 || file->bytes->errcode) {
        file->ended = true;
        return file_stamp_check(&file->stamp, error) &&
               ((status == -1 && !file->bytes->errcode) || is_damaged(file, error));
    }
    const bcf1_t *record = file->record;
    file->count++;
    /* POS may be 0, for a telomere. */
    return ((!is_text || parse_line(file)) && record->pos >= -1 && record->rid >= 0 &&
            record->rid < file->header->n[BCF_DT_CTG]) ||
           FAIL(error, "%.700s: record %" PRIu64 " lacks a valid CHROM, POS, ID%s, with tabs between; mend it",
                file->path, file->count, file->use.wants_frequencies ? ", REF or genotype for each sample" : " or REF");
}

void variant_file_close(VariantFile *file) {
    if (file->binary)
        (void)hts_close(file->binary);
    else if (file->bytes)
        (void)bgzf_close(file->bytes);
    if (file->header)
        bcf_hdr_destroy(file->header);
    if (file->record)
        bcf_destroy(file->record);
    ks_free(&file->line);
    *file = (VariantFile){0};
}
