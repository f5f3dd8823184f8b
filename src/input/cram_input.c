#include "cram_input.h"

#include <htslib/cram.h>
#include <htslib/hfile.h>
#include <htslib/thread_pool.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "batch/bam_record.h"
#include "cram_fasta.h"
#include "input/bam_stream.h"
#include "source_pipe.h"

typedef struct {
    const CramSettings *settings;
    Source *source;
    SourcePipe copy;
    htsFile *file;
    htsThreadPool threads;
    int wanted_threads;
    sam_hdr_t *header;
    bam1_t *record;
    uint64_t count; /* of the records read */
    Block *block;   /* not yet published, or NULL */
} CramInput;

static bool fail_as_damaged(const CramInput *input, Error *error) {
    return FAIL(error, "%s is truncated or damaged after record %" PRIu64 "; copy it again", input->source->name,
                input->count);
}

/* htslib doesn't say whether it lacked the file's bytes or the reference's. */
static bool fail_to_decode(const CramInput *input, Error *error) {
    if (sam_hdr_nref(input->header) == 0 || input->settings->is_checked)
        return fail_as_damaged(input, error);
    return FAIL(error,
                "cannot decode %s after record %" PRIu64 "; name the FASTA file that it was written with by "
                "--cram-reference (none is ever downloaded), or else it is truncated or damaged",
                input->source->name, input->count);
}

static bool open_file(CramInput *input, Error *error) {
    int descriptor = -1;
    if (!source_pipe_start(&input->copy, input->source, &descriptor, error))
        return false;
    hts_set_log_level(HTS_LOG_OFF);
    hFILE *stream = hdopen(descriptor, "r");
    if (!stream)
        close(descriptor);
    input->file = stream ? hts_hopen(stream, "-", "r") : NULL;
    if (stream && !input->file)
        hclose_abruptly(stream);
    input->header = input->file && hts_get_format(input->file)->format == cram ? sam_hdr_read(input->file) : NULL;
    input->record = bam_init1();
    return (input->header && input->record) || fail_as_damaged(input, error);
}

void cram_input_close(void *context) {
    CramInput *input = context;
    source_cancel(input->source);
    if (input->file)
        (void)hts_close(input->file);
    source_pipe_finish(&input->copy);
    if (input->threads.pool)
        hts_tpool_destroy(input->threads.pool);
    sam_hdr_destroy(input->header);
    bam_destroy1(input->record);
    free(input);
}

void *cram_input_open(const void *settings, Source *source, int threads, Buffer *header, Error *error) {
    CramInput *input = allocate_zeroed(1, sizeof *input, error);
    if (!input)
        return NULL;
    *input = (CramInput){.settings = settings, .source = source, .wanted_threads = threads};
    if (open_file(input, error)) {
        const char *text = sam_hdr_str(input->header);
        if (buffer_append(header, text ? text : "", text ? strlen(text) + 1 : 1, error))
            return input;
    }
    cram_input_close(input);
    return NULL;
}

/* htslib searches for a contig that it lacks by these two tags of its own header, on the network too. */
static bool forbid_searches(CramInput *input, Error *error) {
    sam_hdr_t *header = cram_fd_get_header(input->file->fp.cram);
    for (int contig = 0; contig < sam_hdr_nref(header); contig++) {
        const char *name = sam_hdr_tid2name(header, contig);
        if (sam_hdr_remove_tag_id(header, "SQ", "SN", name, "M5") < 0 ||
            sam_hdr_remove_tag_id(header, "SQ", "SN", name, "UR") < 0)
            return fail_as_damaged(input, error);
    }
    return true;
}

static bool set_reference(CramInput *input, Error *error) {
    const CramSettings *settings = input->settings;
    char path[PATH_MAX];
    if (!settings->fasta || sam_hdr_nref(input->header) == 0)
        return true;
    return cram_fasta_locate(settings->fasta, path, error) &&
           (settings->is_checked || cram_fasta_check(path, input->header, input->source->name, error)) &&
           (hts_set_opt(input->file, CRAM_OPT_REFERENCE, path) == 0 ||
            FAIL(error, "cannot read %s as the reference of %s", settings->fasta, input->source->name));
}

static bool publish(CramInput *input, Error *error) {
    Block *block = input->block;
    input->block = NULL;
    block->file_position = input->source->offset;
    return block_publish(block, error);
}

static bool put_bytes(CramInput *input, BlockQueue *queue, const void *bytes, size_t size, Error *error) {
    for (const char *next = bytes; size > 0;) {
        if (!input->block && !block_queue_reserve(queue, &input->block, 1, error))
            return false;
        Block *block = input->block;
        size_t count = size < BLOCK_BYTES - block->size ? size : BLOCK_BYTES - block->size;
        memcpy(block->text + block->size, next, count);
        block->size += count;
        next += count;
        size -= count;
        if (block->size == BLOCK_BYTES && !publish(input, error))
            return false;
    }
    return true;
}

static bool put_record(CramInput *input, BlockQueue *queue, Error *error) {
    const bam1_t *record = input->record;
    const bam1_core_t *from = &record->core;
    size_t name_size = (size_t)from->l_qname - from->l_extranul, rest = (size_t)record->l_data - from->l_qname;
    if (from->n_cigar > UINT16_MAX || name_size > UINT8_MAX)
        return FAIL(error, "%s: record %" PRIu64 " has too long a name or CIGAR for a short read; remove it",
                    input->source->name, input->count);
    BamCore core = {.size = (uint32_t)(sizeof core - sizeof core.size + name_size + rest),
                    .place = {from->tid, (int32_t)from->pos},
                    .name_size = (uint8_t)name_size,
                    .mapq = from->qual,
                    .bin = from->bin,
                    .cigar_length = (uint16_t)from->n_cigar,
                    .flags = from->flag,
                    .length = (uint32_t)from->l_qseq,
                    .mate_place = {from->mtid, (int32_t)from->mpos},
                    .template_length = (int32_t)from->isize};
    return put_bytes(input, queue, &core, sizeof core, error) &&
           put_bytes(input, queue, record->data, name_size, error) &&
           put_bytes(input, queue, record->data + from->l_qname, rest, error);
}

/* htslib only warns of a missing end marker, so a file cut between two containers would pass for whole. */
static bool check_end(CramInput *input, Error *error) {
    static const uint8_t marker[] = {1, 0, 6, 6, 1, 0, 1, 0, 1, 0, 0xee, 0x63, 0x01, 0x4b};
    /* Before version 3, blocks end without the four bytes of a checksum. */
    size_t size = hts_get_format(input->file)->version.major >= 3 ? sizeof marker : sizeof marker - 4;
    (void)hts_close(input->file);
    input->file = NULL;
    source_pipe_finish(&input->copy);
    if (input->copy.failed) {
        *error = input->copy.error;
        return false;
    }
    return (input->source->ended && memcmp(input->copy.tail + PIPE_TAIL_BYTES - size, marker, size) == 0) ||
           fail_as_damaged(input, error);
}

bool cram_input_convert(void *context, BlockQueue *queue, Error *error) {
    CramInput *input = context;
    if (!forbid_searches(input, error) || !set_reference(input, error))
        return false;
    if (input->wanted_threads > 1 && (input->threads.pool = hts_tpool_init(input->wanted_threads)))
        (void)hts_set_thread_pool(input->file, &input->threads); /* a failure only costs time */
    int status = 0;
    while ((status = sam_read1(input->file, input->header, input->record)) >= 0) {
        input->count++;
        if (!put_record(input, queue, error))
            return false;
    }
    return (status == -1 || fail_to_decode(input, error)) && (!input->block || publish(input, error)) &&
           check_end(input, error);
}
