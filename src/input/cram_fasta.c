#include "cram_fasta.h"

#include <ctype.h>
#include <errno.h>
#include <htslib/bgzf.h>
#include <htslib/faidx.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "index/index.h"
#include "support/buffer.h"
#include "support/parallel.h"

enum { BYTES_AT_ONCE = 1 << 16 };

bool cram_fasta_locate(const char *fasta, char path[PATH_MAX], Error *error) {
    const char *slash = strrchr(fasta, '/');
    char folder[PATH_MAX], real[PATH_MAX];
    /* A link to the file isn't followed, as its .fai lies beside the link. */
    (void)snprintf(folder, sizeof folder, "%.*s.", slash ? (int)(slash + 1 - fasta) : 0, fasta);
    if (!realpath(fasta, real) || !realpath(folder, real))
        return FAIL(error, "cannot open %.700s: %s", fasta, strerror(errno));
    return (snprintf(path, PATH_MAX, "%s/%s", real, slash ? slash + 1 : fasta) < PATH_MAX &&
            !strstr(path, HTS_IDX_DELIM)) ||
           FAIL(error, "htslib cannot take the path %.700s; rename the file", fasta);
}

/* One of the header's contigs, and what the FASTA has for it. */
typedef struct {
    int number;
    int64_t length, offset; /* the second is of its first base, and 0 if there is none */
    bool is_stated;
    char md5[2 * MD5_BYTES + 1]; /* empty if the stated one is too long */
    const char *fault;
} CheckedContig;

typedef struct {
    const char *path;
    CheckedContig *contigs;
    BGZF **files; /* one a thread, opened when it is needed */
} Check;

/* htslib's own way to fetch bases takes them one by one, and doesn't tell where they are. So this reads the .fai. */
static bool find_contigs(const char *path, sam_hdr_t *header, CheckedContig *contigs) {
    char index_path[PATH_MAX + 4], *line = NULL;
    (void)snprintf(index_path, sizeof index_path, "%s.fai", path);
    FILE *file = fopen(index_path, "re");
    for (size_t capacity = 0; file && getline(&line, &capacity, file) > 0;) {
        char *fields = strchr(line, '\t');
        if (!fields)
            continue;
        *fields = '\0';
        int number = sam_hdr_name2tid(header, line);
        if (number < 0 || contigs[number].offset > 0 || strcmp(line, sam_hdr_tid2name(header, number)) != 0)
            continue;
        contigs[number].length = strtoll(fields + 1, &fields, 10);
        contigs[number].offset = strtoll(fields, NULL, 10);
    }
    free(line);
    return file && fclose(file) == 0;
}

static void describe_contig(CheckedContig *contig, sam_hdr_t *header, int number, kstring_t *md5) {
    contig->number = number;
    if (contig->offset <= 0 || contig->length != sam_hdr_tid2len(header, number))
        contig->fault = contig->offset <= 0 ? "lacks" : "has another length for";
    contig->is_stated = sam_hdr_find_tag_id(header, "SQ", "SN", sam_hdr_tid2name(header, number), "M5", md5) == 0;
    if (contig->is_stated && md5->l < sizeof contig->md5)
        memcpy(contig->md5, md5->s, md5->l);
}

/* Keeps the printable characters, in upper case, as M5 wants. Returns their count. */
static size_t keep_letters(char *text, size_t size) {
    size_t kept = 0;
    for (size_t at = 0; at < size;) {
        uint64_t word = 0;
        memcpy(&word, text + at, sizeof word);
        if (at + sizeof word <= size && (word & 0xc0 * EVERY_BYTE) == 0x40 * EVERY_BYTE) { /* the bytes of letters */
            uint64_t is_lower = (word + (0x80 - 'a') * EVERY_BYTE) & ~(word + (0x7f - 'z') * EVERY_BYTE);
            word ^= (is_lower & 0x80 * EVERY_BYTE) >> 2;
            memcpy(text + kept, &word, sizeof word);
            kept += sizeof word;
            at += sizeof word;
        } else if (isgraph((unsigned char)text[at++])) {
            text[kept++] = (char)toupper((unsigned char)text[at - 1]);
        }
    }
    return kept;
}

static bool has_checksum(BGZF *file, const CheckedContig *contig) {
    hts_md5_context *context = hts_md5_init();
    bool is_read = context && bgzf_useek(file, contig->offset, SEEK_SET) == 0;
    for (int64_t left = contig->length; is_read && left > 0;) {
        char text[BYTES_AT_ONCE + sizeof(uint64_t)];
        ssize_t size = bgzf_read(file, text, (size_t)min_int64(BYTES_AT_ONCE, left));
        is_read = size > 0;
        size_t count = is_read ? keep_letters(text, (size_t)size) : 0;
        hts_md5_update(context, text, count);
        left -= (int64_t)count;
    }
    unsigned char digest[MD5_BYTES];
    char text[sizeof contig->md5] = "";
    if (is_read) {
        hts_md5_final(digest, context);
        hts_md5_hex(text, digest);
    }
    hts_md5_destroy(context);
    return is_read && strcasecmp(text, contig->md5) == 0;
}

static bool check_contig(void *context, size_t item, int thread, Error *error) {
    const Check *check = context;
    CheckedContig *contig = &check->contigs[item];
    if (contig->fault || !contig->is_stated)
        return true;
    BGZF **file = &check->files[thread];
    if (!*file && (!(*file = bgzf_open(check->path, "r")) ||
                   (bgzf_compression(*file) == bgzf && bgzf_index_load(*file, check->path, ".gzi") != 0)))
        return FAIL(error, "cannot read %.700s", check->path);
    contig->fault = has_checksum(*file, contig) ? NULL : "has other bases (M5) for";
    return true;
}

static int compare_lengths(const void *first, const void *second) {
    const CheckedContig *a = first, *b = second;
    return (a->length < b->length) - (a->length > b->length);
}

static bool make_index(const char *path) {
    static pthread_mutex_t indexing = PTHREAD_MUTEX_INITIALIZER; /* several lanes may all find the .fai missing */
    pthread_mutex_lock(&indexing);
    faidx_t *fasta = fai_load(path);
    pthread_mutex_unlock(&indexing);
    fai_destroy(fasta);
    return fasta != NULL;
}

static bool check_contigs(Check *check, sam_hdr_t *header, const char *name, int threads, Error *error) {
    if (!make_index(check->path) || !find_contigs(check->path, header, check->contigs))
        return FAIL(error,
                    "cannot index %.700s; give FASTA that is plain or from bgzip, and run `samtools faidx` on it",
                    check->path);
    size_t count = (size_t)sam_hdr_nref(header);
    kstring_t md5 = {0};
    for (size_t i = 0; i < count; i++)
        describe_contig(&check->contigs[i], header, (int)i, &md5);
    ks_free(&md5);
    qsort(check->contigs, count, sizeof *check->contigs, compare_lengths); /* the longest start first */
    if (!parallel_for(threads, count, check_contig, check, error))
        return false;
    const CheckedContig *first = NULL;
    for (const CheckedContig *contig = check->contigs; contig < check->contigs + count; contig++)
        first = contig->fault && (!first || contig->number < first->number) ? contig : first;
    return !first ||
           FAIL(error, "%.300s %s the contig %.100s of %.300s; name that file's own reference with --cram-reference",
                check->path, first->fault, sam_hdr_tid2name(header, first->number), name);
}

bool cram_fasta_check(const char *path, sam_hdr_t *header, const char *name, int threads, Error *error) {
    Check check = {path, allocate_zeroed((size_t)sam_hdr_nref(header), sizeof(CheckedContig), error),
                   (BGZF **)allocate_zeroed((size_t)threads, sizeof(BGZF *), error)};
    bool done = check.contigs && check.files && check_contigs(&check, header, name, threads, error);
    for (int i = 0; check.files && i < threads; i++)
        if (check.files[i])
            (void)bgzf_close(check.files[i]);
    free(check.contigs);
    free((void *)check.files);
    return done;
}
