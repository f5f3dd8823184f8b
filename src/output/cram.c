#include "cram.h"

#include <errno.h>
#include <fcntl.h>
#include <htslib/hfile.h>
#include <htslib/sam.h>
#include <stdlib.h>
#include <unistd.h>

#include "cram_reference.h"
#include "fields.h"

struct Cram {
    Destination *destination;
    CramReference reference;
    int descriptor; /* htslib's own, which it closes */
    htsFile *file;
    sam_hdr_t *header;
    Buffer data; /* of the record being written */
};

static bool failed(const Cram *cram, Error *error) {
    if (errno == 0)
        errno = EIO;
    return destination_failed(cram->destination, error);
}

static bool open_file(Cram *cram) {
    cram->descriptor = dup(cram->destination->descriptor);
    hFILE *stream = cram->descriptor < 0 ? NULL : hdopen(cram->descriptor, "w");
    cram->file = stream ? hts_hopen(stream, "-", "wc") : NULL;
    if (stream && !cram->file)
        hclose_abruptly(stream);
    return cram->file != NULL;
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
    if (cram_reference_write(&cram->reference, index, error)) {
        errno = 0;
        if (open_file(cram) && start_file(cram, options, header))
            return cram;
        failed(cram, error);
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
    return true;
}

bool cram_finish(Cram *cram, Error *error) {
    errno = 0;
    int status = hts_close(cram->file);
    cram->file = NULL;
    return status == 0 || failed(cram, error);
}

void cram_release(Cram *cram) {
    if (!cram)
        return;
    if (cram->file) {
        /* Closing always writes the end marker, so it is sent nowhere. If that can't be done, nothing is closed. */
        int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
        if (nowhere >= 0 && dup2(nowhere, cram->descriptor) >= 0)
            (void)hts_close(cram->file);
        if (nowhere >= 0)
            close(nowhere);
    }
    sam_hdr_destroy(cram->header);
    cram_reference_remove(&cram->reference);
    buffer_free(&cram->data);
    free(cram);
}
