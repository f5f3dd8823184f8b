/* htslib learns which codec suits each kind of data from a file's first containers, at several times the usual cost, so
 * a thread keeps one file open throughout. That file is in memory: htslib never meets a full disk or a closed pipe,
 * after which it can't be closed safely.
 *
 * Up to version 1.16, cram_flush leaves its container to be written again. So a container is ended by the record that
 * starts the next, and a part's last container by a filler, whose own container is thrown away. */
#include "cram_encoder.h"

#include <errno.h>
#include <htslib/cram.h>
#include <htslib/hfile.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/descriptor.h"
#include "support/portable.h"
#include "unpack.h"

enum {
    DEFAULT_LEVEL = 5, /* samtools'; lower ones can cost more than 3% in size */
    MAX_RECORDS = CONTAINER_RECORDS * 3 / 2,
    FEW_RECORDS = CONTAINER_RECORDS / 4, /* a contig with fewer shares a container */
    MAX_CONTAINER_BYTES = 16 << 20,      /* of BAM records; long reads reach it first */
};

struct CramEncoder {
    const OutputOptions *options;
    sam_hdr_t *header;
    htsFile *file;
    int spool; /* the file's */
    int level;
    CramHolders *holders;   /* NULL if it is one of them */
    Buffer unpacked, batch; /* the record being written; of pointers to records */
    size_t containers;      /* of the part so far */
};

static bool failed(const CramEncoder *encoder, Error *error) {
    const char *path = encoder->options->path;
    return FAIL(error, "cannot encode CRAM for %.700s: %s", path ? path : "standard output",
                errno ? strerror(errno) : "htslib refused a record; write BAM");
}

static bool set(CramEncoder *encoder, enum hts_fmt_option option, int value) {
    return hts_set_opt(encoder->file, option, value) == 0;
}

/* Empties the spool, into `bytes` unless that is NULL. */
static bool take_spool(CramEncoder *encoder, Buffer *bytes, Error *error) {
    off_t size = hflush(cram_fd_get_fp(encoder->file->fp.cram)) == 0 ? lseek(encoder->spool, 0, SEEK_CUR) : -1;
    if (size < 0 || lseek(encoder->spool, 0, SEEK_SET) < 0)
        return failed(encoder, error);
    if (!bytes)
        return true;
    bytes->size = 0;
    if (!buffer_reserve(bytes, (size_t)size, error))
        return false;
    bytes->size = (size_t)size;
    errno = 0;
    return read_at(encoder->spool, bytes->data, bytes->size, 0) == size || failed(encoder, error);
}

static bool open_file(CramEncoder *encoder) {
    encoder->spool = memfd_create("cram", MFD_CLOEXEC);
    hFILE *stream = encoder->spool < 0 ? NULL : hdopen(encoder->spool, "w");
    encoder->file = stream ? hts_hopen(stream, "-", "wc") : NULL;
    int cause = encoder->file ? 0 : errno;
    if (stream && !encoder->file)
        hclose_abruptly(stream);
    else if (!stream && encoder->spool >= 0)
        close(encoder->spool);
    errno = cause;
    return encoder->file != NULL;
}

/* The reference is named after the header is written, or its temporary path would go into every @SQ line. */
static bool start_file(CramEncoder *encoder, const char *fasta) {
    htsFile *file = encoder->file;
    return hts_set_opt(file, CRAM_OPT_VERSION, "3.0") == 0 && set(encoder, CRAM_OPT_SEQS_PER_SLICE, MAX_RECORDS) &&
           set(encoder, HTS_OPT_COMPRESSION_LEVEL, encoder->level) && sam_hdr_write(file, encoder->header) == 0 &&
           (!fasta || hts_set_opt(file, CRAM_OPT_REFERENCE, fasta) == 0);
}

CramEncoder *cram_encoder_new(const OutputOptions *options, sam_hdr_t *header, const char *fasta, Buffer *opening,
                              Error *error) {
    CramEncoder *encoder = allocate_zeroed(1, sizeof *encoder, error);
    if (!encoder)
        return NULL;
    int level = options->compression_level;
    *encoder = (CramEncoder){options, header, .level = level == DEFAULT_COMPRESSION ? DEFAULT_LEVEL : level};
    errno = 0;
    if (open_file(encoder) && start_file(encoder, fasta) ? take_spool(encoder, opening, error) : failed(encoder, error))
        return encoder;
    cram_encoder_free(encoder);
    return NULL;
}

/* For the open container, which htslib encodes only when it ends. */
static bool borrow_reference(CramEncoder *encoder, int32_t contig, Error *error) {
    CramHolders *holders = encoder->holders;
    if (!holders || contig < 0)
        return true;
    htsFile *holder = holders->encoders[cram_holder_of(holders, contig)]->file;
    pthread_mutex_lock(&holders->lock);
    bool done = hts_set_opt(encoder->file, CRAM_OPT_SHARED_REF, cram_get_refs(holder)) == 0;
    pthread_mutex_unlock(&holders->lock);
    return done || failed(encoder, error);
}

bool cram_encoder_share(CramEncoder *encoder, CramHolders *holders, Error *error) {
    encoder->holders = holders;
    return borrow_reference(encoder, 0, error);
}

void cram_encoder_free(CramEncoder *encoder) {
    if (!encoder)
        return;
    if (encoder->file)
        (void)hts_close(encoder->file);
    buffer_free(&encoder->unpacked);
    buffer_free(&encoder->batch);
    free(encoder);
}

static bool put_record(CramEncoder *encoder, const char *record, Error *error) {
    bam1_t unpacked;
    if (!unpack_record(record, &encoder->unpacked, &unpacked, error))
        return false;
    errno = 0;
    return sam_write1(encoder->file, encoder->header, &unpacked) >= 0 || failed(encoder, error);
}

/* Writes the open container, at `level`, and starts another with the record. */
static bool start_container(CramEncoder *encoder, const char *record, bool mixes_contigs, int level, Error *error) {
    if (!set(encoder, HTS_OPT_COMPRESSION_LEVEL, level) || !set(encoder, CRAM_OPT_MULTI_SEQ_PER_SLICE, mixes_contigs) ||
        !set(encoder, CRAM_OPT_BASES_PER_SLICE, 0))
        return failed(encoder, error);
    return put_record(encoder, record, error) &&
           (set(encoder, CRAM_OPT_BASES_PER_SLICE, INT_MAX) || failed(encoder, error));
}

static int32_t contig_of(char *const *record) {
    return record_core(*record).place.contig;
}

/* How many of the sorted records, at most `count`, share the first one's contig. */
static size_t count_on_contig(char *const *records, size_t count) {
    size_t low = 1, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (contig_of(&records[middle]) == contig_of(records))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Of the sorted records, those of one contig, or of several small ones in a row. Unplaced reads stay apart. */
static size_t count_in_stretch(char *const *records, size_t count) {
    size_t end = count_on_contig(records, count);
    for (size_t run = end;
         run < FEW_RECORDS && end < count && end < CONTAINER_RECORDS && contig_of(&records[end]) >= 0;) {
        run = count_on_contig(records + end, count - end);
        end += run < FEW_RECORDS ? run : 0;
    }
    return end;
}

/* The next container's share, so that the last isn't left with a few. */
static size_t even_share(size_t count) {
    size_t containers = (count + CONTAINER_RECORDS / 2) / CONTAINER_RECORDS;
    return containers > 1 ? (count + containers - 1) / containers : count;
}

static bool note_span(Buffer *spans, size_t container, const char *record, Error *error) {
    Place place = record_core(record).place;
    CramSpan span = {container, place.contig, place.position,
                     (int64_t)place.position + max_int(record_span(record), 1)};
    CramSpan *last = spans->size ? (CramSpan *)(spans->data + spans->size) - 1 : NULL;
    if (!last || last->container != container || last->contig != span.contig)
        return buffer_append(spans, &span, sizeof span, error);
    last->end = max_int64(last->end, span.end);
    return true;
}

/* Puts up to `*count` records into the container of this number, and leaves there how many it took. */
static bool fill_container(CramEncoder *encoder, size_t number, char *const *records, size_t *count, Buffer *spans,
                           Error *error) {
    bool mixes_contigs = !encoder->options->sorted || contig_of(records) != contig_of(&records[*count - 1]);
    /* The first ends the last part's filler. At level 0, that teaches htslib nothing about codecs. */
    if (!start_container(encoder, *records, mixes_contigs, number ? encoder->level : 0, error) ||
        (number == 0 && !take_spool(encoder, NULL, error)) || !borrow_reference(encoder, contig_of(records), error))
        return false;
    size_t taken = 0;
    for (size_t bytes = 0; taken < *count && bytes < MAX_CONTAINER_BYTES; taken++) {
        const char *record = records[taken];
        if ((taken > 0 && !put_record(encoder, record, error)) || (spans && !note_span(spans, number, record, error)))
            return false;
        bytes += record_size(record);
    }
    *count = taken;
    return true;
}

bool cram_encode(CramEncoder *encoder, const SortedPart *slice, Buffer *containers, Buffer *spans, Error *error) {
    if (slice->is_first)
        encoder->containers = 0;
    if (slice->is_first && spans)
        spans->size = 0;
    for (size_t done = 0, share; done < slice->count; done += share) {
        size_t left = slice->count - done;
        share = even_share(encoder->options->sorted ? count_in_stretch(slice->records + done, left) : left);
        if (!fill_container(encoder, encoder->containers++, slice->records + done, &share, spans, error))
            return false;
    }
    CramFiller filler = cram_filler(-1); /* on no contig, so that none is loaded for it */
    return !slice->is_last || (start_container(encoder, (const char *)&filler, false, encoder->level, error) &&
                               take_spool(encoder, containers, error));
}

bool cram_encode_in_place(CramEncoder *encoder, Buffer *bytes, Error *error) {
    Buffer *batch = &encoder->batch;
    batch->size = 0;
    for (char *record = bytes->data; record < bytes->data + bytes->size; record += record_size(record))
        if (!buffer_append(batch, (const void *)&record, sizeof record, error))
            return false;
    SortedPart all = {
        .records = (char **)batch->data, .count = batch->size / sizeof(char *), .is_first = true, .is_last = true};
    return all.count == 0 || cram_encode(encoder, &all, bytes, NULL, error);
}
