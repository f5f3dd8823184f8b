#include "cram_fasta.h"

#include <ctype.h>
#include <errno.h>
#include <htslib/faidx.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { LETTERS_AT_ONCE = 1 << 20 };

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

static bool has_checksum(const faidx_t *fasta, const char *contig, hts_pos_t length, const char *expected) {
    hts_md5_context *context = hts_md5_init();
    bool is_read = context != NULL;
    for (hts_pos_t start = 0, count = 0; is_read && start < length; start += LETTERS_AT_ONCE) {
        char *letters = faidx_fetch_seq64(fasta, contig, start, start + LETTERS_AT_ONCE - 1, &count);
        is_read = letters != NULL;
        for (hts_pos_t i = 0; is_read && i < count; i++)
            letters[i] = (char)toupper((unsigned char)letters[i]);
        if (is_read)
            hts_md5_update(context, letters, (unsigned long)count);
        free(letters);
    }
    unsigned char digest[16];
    char text[2 * sizeof digest + 1] = "";
    if (is_read) {
        hts_md5_final(digest, context);
        hts_md5_hex(text, digest);
    }
    hts_md5_destroy(context);
    return strcasecmp(text, expected) == 0;
}

/* What is wrong with the contig, or NULL. */
static const char *find_fault(const faidx_t *fasta, sam_hdr_t *header, int number, kstring_t *checksum) {
    const char *contig = sam_hdr_tid2name(header, number);
    hts_pos_t length = sam_hdr_tid2len(header, number);
    if (!faidx_has_seq(fasta, contig))
        return "lacks";
    if (faidx_seq_len(fasta, contig) != length)
        return "has another length for";
    bool is_stated = sam_hdr_find_tag_id(header, "SQ", "SN", contig, "M5", checksum) == 0;
    return !is_stated || has_checksum(fasta, contig, length, checksum->s) ? NULL : "has other bases (M5) for";
}

bool cram_fasta_check(const char *path, sam_hdr_t *header, const char *name, Error *error) {
    static pthread_mutex_t indexing = PTHREAD_MUTEX_INITIALIZER; /* several lanes may all find the .fai missing */
    pthread_mutex_lock(&indexing);
    faidx_t *fasta = fai_load(path);
    pthread_mutex_unlock(&indexing);
    if (!fasta)
        return FAIL(
            error, "cannot index %.700s; give FASTA that is plain or from bgzip, and run `samtools faidx` on it", path);
    kstring_t checksum = {0};
    const char *fault = NULL;
    int contig = 0;
    while (contig < sam_hdr_nref(header) && !(fault = find_fault(fasta, header, contig, &checksum)))
        contig++;
    ks_free(&checksum);
    fai_destroy(fasta);
    return !fault ||
           FAIL(error, "%.300s %s the contig %.100s of %.300s; name that file's own reference with --cram-reference",
                path, fault, sam_hdr_tid2name(header, contig), name);
}
