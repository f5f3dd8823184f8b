#include "cram.h"

#include <errno.h>
#include <htslib/hfile.h>
#include <htslib/sam.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cram_reference.h"
#include "fields.h"

/* htslib writes to a file in memory, which is emptied into the destination after each batch. So it never meets a full
 * disk or a closed pipe, after which it can't be closed safely, and the end marker that closing always writes goes no
 * further when the run has failed. */
struct Cram {
    Destination *destination;
    CramReference reference;
    int spool;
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

/* htslib writes only on its caller's thread. */
static bool empty_spool(Cram *cram, Error *error) {
    off_t size = lseek(cram->spool, 0, SEEK_CUR);
    if (size < 0)
        return failed(cram, error);
    if (!buffer_reserve(&cram->data, (size_t)size, error))
        return false;
    if (pread(cram->spool, cram->data.data, (size_t)size, 0) != size || lseek(cram->spool, 0, SEEK_SET) != 0)
        return failed(cram, error);
    return destination_write(cram->destination, cram->data.data, (size_t)size, error);
}

static bool start_file(Cram *cram, const OutputOptions *options, const Buffer *header) {
    htsFile *file = cram->file;
    int level = options->compression_level;
    cram->header = sam_hdr_parse(header->size, header->data);
    /* Reads in input order jump between contigs, so a slice must hold several. The reference is named after the header
     * is written, or its temporary path would go into every @SQ line. */
    return cram->header && hts_set_opt(file, CRAM_OPT_VERSION, "3.0") == 0 &&
           hts_set_opt(file, CRAM_OPT_MULTI_SEQ_PER_SLICE, 1) == 0 &&
           (level == DEFAULT_COMPRESSION || hts_set_opt(file, HTS_OPT_COMPRESSION_LEVEL, level) == 0) &&
           sam_hdr_write(file, cram->header) == 0 &&
           hts_set_opt(file, CRAM_OPT_REFERENCE, cram->reference.fasta) == 0 &&
           hts_set_threads(file, options->threads) == 0;
}

Cram *cram_start(Destination *destination, const OutputOptions *options, const Index *index, const Buffer *header,
                 Error *error) {
    Cram *cram = allocate_zeroed(1, sizeof *cram, error);
    if (!cram)
        return NULL;
    cram->destination = destination;
    cram->spool = -1;
    if (cram_reference_write(&cram->reference, index, error)) {
        errno = 0;
        if (open_file(cram) && start_file(cram, options, header) ? empty_spool(cram, error) : failed(cram, error))
            return cram;
    }
    cram_release(cram);
    return NULL;
}

/* In memory, htslib pads the name so that the CIGAR is aligned. */
static bool unpack_record(const BamHead *head, const char *rest, Buffer *data, bam1_t *record, Error *error) {
    size_t size = head->size + sizeof head->size - sizeof *head, padding = -(size_t)head->name_size % sizeof(uint32_t);
    if (!buffer_reserve(data, size + padding, error))
        return false;
    char *end = put_bytes(put_bytes(data->data, rest, head->name_size), "\0\0\0", padding);
    put_bytes(end, rest + head->name_size, size - head->name_size);
    *record = (bam1_t){
        .core = {.tid = head->place.contig,
                 .pos = head->place.position,
                 .bin = head->bin,
                 .qual = head->mapq,
                 .flag = head->flags,
                 .l_qname = (uint16_t)(head->name_size + padding),
                 .l_extranul = (uint8_t)padding,
                 .n_cigar = head->cigar_length,
                 .l_qseq = (int32_t)head->length,
                 .mtid = head->mate_place.contig,
                 .mpos = head->mate_place.position,
                 .isize = head->template_length},
        .data = (uint8_t *)data->data,
        .l_data = (int)(size + padding),
        .m_data = (uint32_t)data->capacity,
        .mempolicy = BAM_USER_OWNS_STRUCT | BAM_USER_OWNS_DATA,
    };
    return true;
}

bool cram_write_records(Cram *cram, const Buffer *records, Error *error) {
    BamHead head;
    for (size_t at = 0; at < records->size; at += sizeof head.size + head.size) {
        memcpy(&head, records->data + at, sizeof head);
        bam1_t record;
        if (!unpack_record(&head, records->data + at + sizeof head, &cram->data, &record, error))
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
    return status == 0 ? empty_spool(cram, error) : failed(cram, error);
}

void cram_release(Cram *cram) {
    if (!cram)
        return;
    if (cram->file)
        (void)hts_close(cram->file);
    if (cram->spool >= 0)
        close(cram->spool);
    sam_hdr_destroy(cram->header);
    cram_reference_remove(&cram->reference);
    buffer_free(&cram->data);
    free(cram);
}
