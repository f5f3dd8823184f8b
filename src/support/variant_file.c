#include "support/variant_file.h"

#include <errno.h>
#include <fcntl.h>
#include <htslib/hfile.h>
#include <htslib/kstring.h>
#include <inttypes.h>
#include <stdlib.h>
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

/* Only the version and the contigs are taken. Known sites that GATK reads, its own among them, have other lines that
 * htslib refuses. */
static bool read_text_header(VariantFile *file, Error *error) {
    kstring_t *line = &file->line;
    if (bgzf_getline(file->bytes, '\n', line) <= 0 ||
        !starts_with(line->s + byte_order_mark_length(line->s), "##fileformat=VCF"))
        return is_foreign(file, error);
    bool done = (file->header = bcf_hdr_init("w")) &&
                bcf_hdr_set_version(file->header, strchr(line->s, '=') + 1) == 0 &&
                bcf_hdr_append(file->header, "##INFO=<ID=END,Number=1,Type=Integer,Description=\"End\">") == 0 &&
                bcf_hdr_append(file->header, "##INFO=<ID=SVLEN,Number=A,Type=Integer,Description=\"Length\">") == 0;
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

static bool note_contig(VariantFile *file, const char *name, size_t length, Error *error) {
    Buffer *contig = &file->contig;
    file->starts_contig = contig->size != length + 1 || memcmp(contig->data, name, length) != 0;
    contig->size = file->starts_contig ? 0 : contig->size;
    return !file->starts_contig || (buffer_append(contig, name, length, error) && buffer_append(contig, "", 1, error));
}

/* Since VCF 4.4 a genotype may open with its first allele's phase. Older versions of htslib refuse that. */
static void drop_leading_phases(kstring_t *line) {
    enum { TABS_BEFORE_SAMPLES = 9 };
    if (!strstr(line->s, "\t|") && !strstr(line->s, "\t/"))
        return;
    char *kept = line->s, before = 0;
    int tabs = 0;
    for (const char *letter = line->s; letter <= line->s + line->l; before = *letter++) {
        tabs += *letter == '\t';
        if (tabs < TABS_BEFORE_SAMPLES || before != '\t' || (*letter != '|' && *letter != '/'))
            *kept++ = *letter;
    }
    line->l = (size_t)(kept - 1 - line->s);
}

/* htslib rebuilds its header for each contig that it doesn't know yet, so every line gives it the same one. It would
 * take any text for a POS. INFO is most of a line and of the time to parse it, and seldom bears on a site. */
static bool parse_line(VariantFile *file) {
    kstring_t *line = &file->line;
    const char *tab = line->s + file->contig.size - 1;
    size_t digits = tab > line->s && *tab ? strspn(tab + 1, "0123456789") : 0;
    if (digits == 0 || tab[1 + digits] != '\t')
        return false;
    line->l -= (size_t)(tab - line->s) - 1;
    memmove(line->s + 1, tab, line->l);
    *line->s = '_';
    if (file->use.wants_frequencies)
        drop_leading_phases(line);
    else
        file->record->max_unpack = strchr(line->s, '<') || strstr(line->s, "END=") ? BCF_UN_INFO : BCF_UN_STR;
    return vcf_parse(line, file->header, file->record) == 0 && file->record->n_allele > 0;
}

/* The end of a pipe can't be looked at beforehand. */
static bool ends_whole(const VariantFile *file) {
    return !file->bytes->errcode && !(bgzf_compression(file->bytes) == bgzf && file->bytes->no_eof_block);
}

bool variant_file_next(VariantFile *file, Error *error) {
    bool is_text = !file->binary;
    int status;
    do
        status =
            is_text ? bgzf_getline(file->bytes, '\n', &file->line) : bcf_read(file->binary, file->header, file->record);
    while (is_text && status >= 0 && file->line.l == 0);
    if (status < 0 || !ends_whole(file)) {
        file->ended = true;
        return file_stamp_check(&file->stamp, error) && ((status == -1 && ends_whole(file)) || is_damaged(file, error));
    }
    const bcf1_t *record = file->record;
    file->count++;
    const char *name = is_text ? file->line.s : bcf_seqname(file->header, record);
    if (name && !note_contig(file, name, strcspn(name, "\t"), error))
        return false;
    /* POS may be 0, for a telomere. */
    return (name && (!is_text || parse_line(file)) && record->pos >= -1) ||
           FAIL(error,
                "%.700s: record %" PRIu64 " lacks 8 columns with tabs between, or a valid CHROM, POS, ID%s; mend it",
                file->path, file->count, file->use.wants_frequencies ? ", REF or genotype for each sample" : " or REF");
}

/* Those whose SVLEN counts bases of the reference, with any subtype. */
static bool spans_its_length(const char *allele) {
    return starts_with(allele, "<DEL") || starts_with(allele, "<DUP") || starts_with(allele, "<INV") ||
           starts_with(allele, "<CNV");
}

/* Not htslib's rlen, which in newer versions lets SVLEN overrule END. */
int64_t variant_length(VariantFile *file) {
    bcf1_t *record = file->record;
    int64_t length = max_int64(record->rlen, 1);
    if (record->max_unpack == BCF_UN_STR || bcf_unpack(record, BCF_UN_STR) != 0)
        return length;
    char *const *alleles = record->d.allele;
    if (record->n_allele == 2 && (strcmp(alleles[1], "<NON_REF>") == 0 || strcmp(alleles[1], "<*>") == 0))
        return 0;
    length = max_int64((int64_t)strlen(alleles[0]), 1);
    const bcf_info_t *end = bcf_get_info(file->header, record, "END");
    if (end && end->len == 1 && end->type != BCF_BT_FLOAT && end->type != BCF_BT_CHAR && end->v1.i > record->pos)
        return max_int64(length, end->v1.i - record->pos);
    for (int i = 1; i < record->n_allele; i++) {
        if (!spans_its_length(alleles[i]))
            continue;
        int count = bcf_get_info_int32(file->header, record, "SVLEN", &file->values, &file->value_room);
        int32_t stated = count > 0 ? file->values[min_int(i, count) - 1] : bcf_int32_missing;
        if (stated > bcf_int32_vector_end) /* before VCF 4.4, a deletion's is negative */
            length = max_int64(length, 1 + llabs(stated));
    }
    return length;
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
    buffer_free(&file->contig);
    free(file->values);
    *file = (VariantFile){0};
}
