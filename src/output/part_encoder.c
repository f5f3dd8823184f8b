#include "part_encoder.h"

#include <htslib/kstring.h>
#include <stdlib.h>

#include "batch/bam_record.h"
#include "bgzf.h"
#include "layout.h"
#include "unpack.h"

/* One thread's. */
typedef struct {
    Deflater *deflater; /* NULL unless the file is BGZF */
    Buffer plain, unpacked;
    uint64_t blocks; /* ended in this part; a card may not have deflated them yet */
    Buffer block_starts;
    kstring_t line;
} Workspace;

struct PartEncoder {
    int threads;
    sam_hdr_t *header; /* NULL unless the file is SAM */
    Workspace *workspaces;
    EncodedPart *slots;
};

static bool end_block(Workspace *workspace, EncodedPart *part, Error *error) {
    size_t size = workspace->plain.size;
    workspace->plain.size = 0;
    workspace->blocks += (size + BGZF_INPUT_SIZE - 1) / BGZF_INPUT_SIZE;
    return append_bgzf(workspace->deflater, workspace->plain.data, size, &part->bytes, error);
}

/* With the block's number for its place, until end_part. */
static uint64_t virtual_offset(const Workspace *workspace) {
    return workspace->blocks << VIRTUAL_OFFSET_SHIFT | workspace->plain.size;
}

static bool end_part(Workspace *workspace, EncodedPart *part, Error *error) {
    Buffer *starts = &workspace->block_starts;
    if (!end_block(workspace, part, error) || !flush_bgzf(workspace->deflater, &part->bytes, error) ||
        !buffer_reserve(starts, (workspace->blocks + 1) * sizeof(uint64_t), error))
        return false;
    uint64_t *start = (uint64_t *)starts->data;
    start[0] = 0;
    for (uint64_t i = 0; i < workspace->blocks; i++)
        start[i + 1] = start[i] + bgzf_stated_size(part->bytes.data + start[i]);
    bam_index_place_blocks(&part->index, start);
    return true;
}

static bool format_line(const PartEncoder *encoder, Workspace *workspace, const char *record, Error *error) {
    bam1_t unpacked;
    return unpack_record(record, &workspace->unpacked, &unpacked, error) &&
           ((sam_format1(encoder->header, &unpacked, &workspace->line) >= 0 && kputc('\n', &workspace->line) >= 0) ||
            FAIL(error, "out of host memory while writing SAM; lower --sort-memory"));
}

static bool append_record(const PartEncoder *encoder, Workspace *workspace, const char *record, EncodedPart *part,
                          Error *error) {
    if (encoder->header && !format_line(encoder, workspace, record, error))
        return false;
    const char *bytes = encoder->header ? workspace->line.s : record;
    size_t size = encoder->header ? workspace->line.l : record_size(record);
    if (!workspace->deflater)
        return buffer_append(&part->bytes, bytes, size, error);
    /* Blocks end between records, unless one is larger than a block. */
    if (workspace->plain.size + size > BGZF_INPUT_SIZE && !end_block(workspace, part, error))
        return false;
    uint64_t begin = virtual_offset(workspace);
    if (!buffer_append(&workspace->plain, bytes, size, error) ||
        (size > BGZF_INPUT_SIZE && !end_block(workspace, part, error)))
        return false;
    return encoder->header || bam_index_add(&part->index, record, begin, virtual_offset(workspace), error);
}

bool part_encoder_run(PartEncoder *encoder, const SortedPart *part, Error *error) {
    Workspace *workspace = &encoder->workspaces[part->thread];
    EncodedPart *encoded = &encoder->slots[part->slot];
    if (part->is_first)
        encoded->bytes.size = workspace->blocks = 0;
    for (size_t i = 0; i < part->count; i++)
        if (!append_record(encoder, workspace, part->records[i], encoded, error))
            return false;
    return !part->is_last || !workspace->deflater || end_part(workspace, encoded, error);
}

EncodedPart *part_encoder_result(PartEncoder *encoder, int slot) {
    return &encoder->slots[slot];
}

static bool prepare(PartEncoder *encoder, const OutputOptions *options, const Reference *reference, const char *header,
                    GpuDeflater *const *gpus, Error *error) {
    int threads = encoder->threads = options->threads;
    if (!(encoder->workspaces = allocate_zeroed((size_t)threads, sizeof(Workspace), error)) ||
        !(encoder->slots = allocate_zeroed((size_t)threads * PART_SLOTS_A_THREAD, sizeof(EncodedPart), error)))
        return false;
    BamIndex empty = bam_index_empty(reference);
    for (int slot = 0; slot < threads * PART_SLOTS_A_THREAD; slot++)
        encoder->slots[slot].index = empty;
    for (int i = 0; i < threads && file_is_bgzf(options, FILE_ALIGNMENTS); i++) {
        if (!(encoder->workspaces[i].deflater = deflater_new(options->compression_level, error)))
            return false;
        deflater_use_card(encoder->workspaces[i].deflater, gpus ? gpus[i] : NULL);
    }
    return options->format != FORMAT_SAM || (encoder->header = sam_hdr_parse(strlen(header), header)) ||
           FAIL(error, "htslib cannot read the header, so sorted SAM can't be written; write BAM");
}

PartEncoder *part_encoder_new(const OutputOptions *options, const Reference *reference, const char *header,
                              GpuDeflater *const *gpus, Error *error) {
    PartEncoder *encoder = allocate_zeroed(1, sizeof *encoder, error);
    if (!encoder)
        return NULL;
    if (prepare(encoder, options, reference, header, gpus, error))
        return encoder;
    part_encoder_free(encoder);
    return NULL;
}

void part_encoder_free(PartEncoder *encoder) {
    if (!encoder)
        return;
    for (int i = 0; encoder->workspaces && i < encoder->threads; i++) {
        deflater_free(encoder->workspaces[i].deflater);
        buffer_free(&encoder->workspaces[i].plain);
        buffer_free(&encoder->workspaces[i].block_starts);
        buffer_free(&encoder->workspaces[i].unpacked);
        ks_free(&encoder->workspaces[i].line);
    }
    for (int slot = 0; encoder->slots && slot < encoder->threads * PART_SLOTS_A_THREAD; slot++) {
        buffer_free(&encoder->slots[slot].bytes);
        bam_index_free(&encoder->slots[slot].index);
    }
    free(encoder->workspaces);
    free(encoder->slots);
    sam_hdr_destroy(encoder->header);
    free(encoder);
}
