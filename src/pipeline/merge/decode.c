#include "decode.h"

#include "batch/mates.h"

static TailKind tail_of(const char *record) {
    const uint8_t *tag = record_tag(record, "ZT");
    const char *name = tag ? bam_aux2Z(tag) : NULL;
    for (TailKind kind = TAIL_POLY_G; name && kind <= TAIL_ADAPTER; kind++) /* bowtie2 has a ZT of its own */
        if (strcmp(name, tail_name(kind)) == 0)
            return kind;
    return TAIL_NONE;
}

/* The bases come back in the order of sequencing. A tally doesn't look at those of an unmapped read. */
static bool add_read(RecordDecoder *decoder, const char *record, Error *error) {
    BamCore core = record_core(record);
    ReadBatch *batch = &decoder->batch;
    uint32_t decoded = core.flags & BAM_FUNMAP ? 0 : core.length;
    if (!buffer_reserve(&batch->text, decoded + READ_TEXT_SLACK, error))
        return false;
    const uint8_t *codes = record_qualities(record) - (core.length + 1) / 2;
    decode_bases(codes, decoded, core.flags & BAM_FREVERSE, batch->text.data + batch->text.size);
    Read read = {.bases = (uint32_t)batch->text.size,
                 .length = core.length,
                 .to_mate = (int8_t)((record_mate_number(record) == 1) - (record_mate_number(record) == 2))};
    ReadResult result = {.first = (uint32_t)(decoder->placements.size / sizeof(Placement)),
                         .proper = core.flags & BAM_FPAIRED && core.flags & BAM_FPROPER_PAIR,
                         .tail = (uint8_t)tail_of(record)};
    batch->text.size += decoded;
    batch->count++;
    return buffer_append(&batch->reads, &read, sizeof read, error) &&
           buffer_append(&decoder->results, &result, sizeof result, error);
}

static PlacementKind kind_of(const RecordDecoder *decoder, const char *record) {
    if (record_is_primary(record))
        return PLACEMENT_PRIMARY;
    bool is_part =
        decoder->split_as_secondary ? record_tag(record, "SA") != NULL : !(record_core(record).flags & BAM_FSECONDARY);
    return is_part ? PLACEMENT_SUPPLEMENTARY : PLACEMENT_SECONDARY;
}

static Conversion conversion_of(const RecordDecoder *decoder, const char *record) {
    const uint8_t *tag = decoder->bisulfite ? record_tag(record, "YD") : NULL;
    const char *strand = tag ? bam_aux2Z(tag) : NULL;
    return !strand ? CONVERSION_NONE : *strand == 'f' ? CONVERSION_C_TO_T : CONVERSION_G_TO_A;
}

/* In the four operations that alignment makes. Without its bases, a record only spans the reference. */
static bool add_cigar(Buffer *cigars, const char *record, Error *error) {
    BamCore core = record_core(record);
    size_t before = cigars->size;
    for (int i = 0; core.length > 0 && i < core.cigar_length; i++) {
        uint32_t operation = record_operation(record, i);
        int kind = cigar_kind(operation);
        if (kind == CIGAR_HARD_CLIP || kind == BAM_CPAD || cigar_count(operation) == 0)
            continue;
        kind = aligns_bases(kind) ? CIGAR_MATCH : kind == BAM_CREF_SKIP ? CIGAR_DELETION : kind;
        operation = cigar_operation(cigar_count(operation), kind);
        if (!buffer_append(cigars, &operation, sizeof operation, error))
            return false;
    }
    return cigars->size > before ||
           buffer_append(cigars, &(uint32_t){cigar_operation(record_span(record), CIGAR_DELETION)}, sizeof(uint32_t),
                         error);
}

static bool add_placement(RecordDecoder *decoder, const char *record, Error *error) {
    BamCore core = record_core(record);
    Placement placement = {
        .contig = (uint32_t)core.place.contig,
        .position = core.place.position,
        .cigar = (uint32_t)(decoder->cigars.size / sizeof(uint32_t)),
        .edits = 1, /* unknown, so the tally compares the bases */
        .mapq = core.mapq,
        .kind = (uint8_t)kind_of(decoder, record),
        .reverse = core.flags & BAM_FREVERSE,
        .conversion = (uint8_t)conversion_of(decoder, record),
    };
    if (!add_cigar(&decoder->cigars, record, error))
        return false;
    placement.cigar_length = (uint16_t)(decoder->cigars.size / sizeof(uint32_t) - placement.cigar);
    ((ReadResult *)decoder->results.data)[decoder->batch.count - 1].count++;
    return buffer_append(&decoder->placements, &placement, sizeof placement, error);
}

bool decode_records(RecordDecoder *decoder, const char *records, size_t size, bool has_mates, BatchResults *results,
                    Error *error) {
    ReadBatch *batch = &decoder->batch;
    batch->mixed = has_mates;
    batch->count = 0;
    batch->text.size = batch->reads.size = decoder->results.size = decoder->placements.size = decoder->cigars.size = 0;
    bool is_mapped = false;
    for (const char *record = records; record < records + size; record += record_size(record)) {
        if (record_is_primary(record)) {
            is_mapped = !(record_core(record).flags & BAM_FUNMAP);
            if (!add_read(decoder, record, error))
                return false;
        }
        if (is_mapped && !add_placement(decoder, record, error))
            return false;
    }
    *results = (BatchResults){(const ReadResult *)decoder->results.data, (const Placement *)decoder->placements.data,
                              (const uint32_t *)decoder->cigars.data};
    return true;
}

void record_decoder_free(RecordDecoder *decoder) {
    buffer_free(&decoder->batch.text);
    buffer_free(&decoder->batch.reads);
    buffer_free(&decoder->results);
    buffer_free(&decoder->placements);
    buffer_free(&decoder->cigars);
}
