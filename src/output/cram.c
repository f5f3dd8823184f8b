#include "cram.h"

#include <errno.h>
#include <htslib/hfile.h>
#include <htslib/sam.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "batch/bam_record.h"
#include "layout.h"
#include "output/cram_reference.h"
#include "support/descriptor.h"
#include "unpack.h"

/* htslib writes to a file in memory, which is emptied into the destination after each batch. So it never meets a full
 * disk or a closed pipe, after which it can't be closed safely, and the end marker that closing always writes goes no
 * further when the run has failed. */
struct Cram {
    Destination *destination, *index_file;
    CramReference reference;
    int spool, index_spool;
    char index_path[32]; /* htslib borrows it */
    htsFile *file;
    sam_hdr_t *header;
    Buffer data; /* the record being written, or the spool's bytes */
};

static bool failed(const Cram *cram, Error *error) {
    return FAIL(error, "cannot encode CRAM for %.700s: %s", cram->destination->name,
                errno ? strerror(errno) : "htslib refused it; write BAM");
}

static bool open_file(Cram *cram) {
    cram->spool = memfd_create("cram", MFD_CLOEXEC);
    int descriptor = cram->spool < 0 ? -1 : dup(cram->spool);
    hFILE *stream = descriptor < 0 ? NULL : hdopen(descriptor, "w");
    cram->file = stream ? hts_hopen(stream, "-", "wc") : NULL;
    if (stream && !cram->file)
        hclose_abruptly(stream);
    return cram->file != NULL;
}

/* htslib writes only on its caller's thread, and opens the index's spool anew. */
static bool move_bytes(Cram *cram, int spool, int whence, Destination *destination, Error *error) {
    off_t size = lseek(spool, 0, whence);
    if (size < 0)
        return failed(cram, error);
    if (!buffer_reserve(&cram->data, (size_t)size, error))
        return false;
    if (read_at(spool, cram->data.data, (size_t)size, 0) != size || lseek(spool, 0, SEEK_SET) != 0)
        return failed(cram, error);
    return destination_write(destination, cram->data.data, (size_t)size, error);
}

static bool empty_spool(Cram *cram, Error *error) {
    return move_bytes(cram, cram->spool, SEEK_CUR, cram->destination, error);
}

static bool start_index(Cram *cram) {
    cram->index_spool = memfd_create("crai", MFD_CLOEXEC);
    (void)snprintf(cram->index_path, sizeof cram->index_path, "/proc/self/fd/%d", cram->index_spool);
    return cram->index_spool >= 0 && sam_idx_init(cram->file, cram->header, 0, cram->index_path) == 0;
}

static bool start_file(Cram *cram, const OutputOptions *options, const Buffer *header) {
    htsFile *file = cram->file;
    int level = options->compression_level;
    cram->header = sam_hdr_parse(header->size, header->data);
    /* Reads in input order jump between contigs, so a slice must hold several. The reference is named after the header
     * is written, or its temporary path would go into every @SQ line. */
    return cram->header && hts_set_opt(file, CRAM_OPT_VERSION, "3.0") == 0 &&
           (options->sorted || hts_set_opt(file, CRAM_OPT_MULTI_SEQ_PER_SLICE, 1) == 0) &&
           (level == DEFAULT_COMPRESSION || hts_set_opt(file, HTS_OPT_COMPRESSION_LEVEL, level) == 0) &&
           sam_hdr_write(file, cram->header) == 0 &&
           hts_set_opt(file, CRAM_OPT_REFERENCE, cram->reference.fasta) == 0 &&
           hts_set_threads(file, options->threads) == 0 && (!cram->index_file || start_index(cram));
}

Cram *cram_start(Destination *destination, Destination *index_file, const OutputOptions *options, const Index *index,
                 const Buffer *header, Error *error) {
    Cram *cram = allocate_zeroed(1, sizeof *cram, error);
    if (!cram)
        return NULL;
    cram->destination = destination;
    cram->index_file = index_file;
    cram->spool = cram->index_spool = -1;
    if (cram_reference_write(&cram->reference, index, temporary_folder(options), error)) {
        errno = 0;
        if (open_file(cram) && start_file(cram, options, header) ? empty_spool(cram, error) : failed(cram, error))
            return cram;
    }
    cram_release(cram);
    return NULL;
}

bool cram_write_records(Cram *cram, const Buffer *records, Error *error) {
    for (size_t at = 0; at < records->size; at += record_size(records->data + at)) {
        bam1_t record;
        if (!unpack_record(records->data + at, &cram->data, &record, error))
            return false;
        errno = 0;
        if (sam_write1(cram->file, cram->header, &record) < 0)
            return failed(cram, error);
    }
    return empty_spool(cram, error);
}

bool cram_finish(Cram *cram, Error *error) {
    errno = 0;
    int status = hts_close(cram->file);
    cram->file = NULL;
    if (status != 0)
        return failed(cram, error);
    return (!cram->index_file || move_bytes(cram, cram->index_spool, SEEK_END, cram->index_file, error)) &&
           empty_spool(cram, error);
}

void cram_release(Cram *cram) {
    if (!cram)
        return;
    if (cram->file)
        (void)hts_close(cram->file);
    if (cram->spool >= 0)
        close(cram->spool);
    if (cram->index_spool >= 0)
        close(cram->index_spool);
    sam_hdr_destroy(cram->header);
    cram_reference_remove(&cram->reference);
    buffer_free(&cram->data);
    free(cram);
}
