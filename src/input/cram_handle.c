#include "cram_handle.h"

#include <htslib/cram.h>
#include <htslib/hfile.h>
#include <inttypes.h>
#include <unistd.h>

#include "batch/bam_record.h"

bool cram_handle_open(CramHandle *handle, int descriptor) {
    hFILE *stream = hdopen(descriptor, "r");
    if (!stream)
        close(descriptor);
    handle->file = stream ? hts_hopen(stream, "-", "r") : NULL;
    if (stream && !handle->file)
        hclose_abruptly(stream);
    handle->header = handle->file && hts_get_format(handle->file)->format == cram ? sam_hdr_read(handle->file) : NULL;
    handle->record = bam_init1();
    return handle->header && handle->record;
}

void cram_handle_close(CramHandle *handle) {
    if (handle->file)
        (void)hts_close(handle->file);
    sam_hdr_destroy(handle->header);
    bam_destroy1(handle->record);
    *handle = (CramHandle){0};
}

bool cram_fail_as_damaged(const CramDecoding *decoding, uint64_t records, Error *error) {
    return FAIL(error, "%s is truncated or damaged after record %" PRIu64 "; copy it again", decoding->source->name,
                records);
}

/* htslib doesn't say whether it lacked the file's bytes or the reference's. */
bool cram_fail_to_decode(const CramDecoding *decoding, uint64_t records, Error *error) {
    if (!decoding->doubts_reference)
        return cram_fail_as_damaged(decoding, records, error);
    return FAIL(error,
                "cannot decode %s after record %" PRIu64 "; name the FASTA file that it was written with by "
                "--cram-reference (none is ever downloaded), or else it is truncated or damaged",
                decoding->source->name, records);
}

/* htslib searches for a contig that it lacks by these two tags of its own header, on the network too. */
static bool forbid_searches(const CramHandle *handle) {
    sam_hdr_t *header = cram_fd_get_header(handle->file->fp.cram);
    for (int contig = 0; contig < sam_hdr_nref(header); contig++) {
        const char *name = sam_hdr_tid2name(header, contig);
        if (sam_hdr_remove_tag_id(header, "SQ", "SN", name, "M5") < 0 ||
            sam_hdr_remove_tag_id(header, "SQ", "SN", name, "UR") < 0)
            return false;
    }
    return true;
}

bool cram_handle_prepare(CramHandle *handle, const CramDecoding *decoding, Error *error) {
    (void)hts_set_opt(handle->file, CRAM_OPT_DECODE_MD, !decoding->needs_no_differences); /* it can't fail */
    return (forbid_searches(handle) || cram_fail_as_damaged(decoding, 0, error)) &&
           (!decoding->fasta || hts_set_opt(handle->file, CRAM_OPT_REFERENCE, decoding->fasta) == 0 ||
            FAIL(error, "cannot read %s as the reference of %s", decoding->fasta, decoding->source->name));
}

bool cram_handle_append(const CramHandle *handle, const CramDecoding *decoding, uint64_t number, Buffer *records,
                        Error *error) {
    const bam1_t *record = handle->record;
    const bam1_core_t *from = &record->core;
    size_t name_size = (size_t)from->l_qname - from->l_extranul, rest = (size_t)record->l_data - from->l_qname;
    if (from->n_cigar > UINT16_MAX || name_size > UINT8_MAX)
        return FAIL(error, "%s: record %" PRIu64 " has too long a name or CIGAR for a short read; remove it",
                    decoding->source->name, number);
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
    return buffer_append(records, &core, sizeof core, error) &&
           buffer_append(records, record->data, name_size, error) &&
           buffer_append(records, record->data + from->l_qname, rest, error);
}

bool is_cram_end_marker(const uint8_t last[CRAM_MARKER_BYTES], int major_version) {
    static const uint8_t marker[CRAM_MARKER_BYTES] = {1, 0, 6, 6, 1, 0, 1, 0, 1, 0, 0xee, 0x63, 0x01, 0x4b};
    size_t lacking = major_version >= 3 ? 0 : 4; /* before version 3, blocks end without a checksum */
    return memcmp(last + lacking, marker, sizeof marker - lacking) == 0;
}

bool reserve_record_blocks(BlockQueue *queue, const Buffer *records, Buffer *blocks, Error *error) {
    size_t count = (records->size + BLOCK_BYTES - 1) / BLOCK_BYTES;
    blocks->size = 0;
    return buffer_reserve(blocks, count * sizeof(Block *), error) &&
           block_queue_reserve(queue, (Block **)blocks->data, count, error);
}

bool publish_record_blocks(const Buffer *records, const Buffer *blocks, int64_t file_position, Error *error) {
    for (size_t at = 0; at < records->size; at += BLOCK_BYTES) {
        Block *block = ((Block **)blocks->data)[at / BLOCK_BYTES];
        block->size = records->size - at < BLOCK_BYTES ? records->size - at : BLOCK_BYTES;
        block->file_position = file_position;
        memcpy(block->text, records->data + at, block->size);
        if (!block_publish(block, error))
            return false;
    }
    return true;
}
