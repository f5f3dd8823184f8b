#include "decode.h"

static bool is_on_reference(const Reference *reference, Place place, int64_t span) {
    if (place.contig < 0)
        return place.contig == -1 && span == 0;
    return (uint32_t)place.contig < reference->contig_count && place.position >= 0 &&
           place.position + max_int64(span, 1) <= reference->contigs[place.contig].length;
}

static bool is_sound(const Reference *reference, const char *record) {
    BamCore core = record_core(record);
    if (core.length > (core.flags & BAM_FUNMAP ? MAX_INPUT_READ_LENGTH : MAX_READ_LENGTH) || core.name_size == 0 ||
        (size_t)((const char *)record_qualities(record) - record) + core.length > record_size(record) ||
        record_name(record)[core.name_size - 1] != '\0')
        return false;
    int64_t bases = 0, span = 0;
    for (int i = 0; i < core.cigar_length; i++) {
        uint32_t operation = record_operation(record, i), kind = bam_cigar_op(operation);
        if (kind > BAM_CDIFF || kind == BAM_CREF_SKIP || kind == BAM_CPAD ||
            (kind == BAM_CHARD_CLIP && record_is_primary(record)))
            return false;
        bases += bam_cigar_type(kind) & 1 ? bam_cigar_oplen(operation) : 0;
        span += bam_cigar_type(kind) & 2 ? bam_cigar_oplen(operation) : 0;
    }
    return (core.flags & BAM_FUNMAP ? core.cigar_length == 0 : span > 0 && bases == core.length) &&
           is_on_reference(reference, core.place, span) && is_on_reference(reference, core.mate_place, 0);
}

/* Whether a record may follow `last`, the latest primary one, which is NULL at a stripe's start. */
static bool is_in_order(const char *last, const char *record) {
    int last_flags = last ? record_core(last).flags : 0, flags = record_core(record).flags;
    if (!record_is_primary(record))
        return last && !((last_flags | flags) & BAM_FUNMAP);
    if (!(last_flags & BAM_FREAD1))
        return !(flags & BAM_FREAD2) && !(flags & BAM_FPAIRED) == !(flags & BAM_FREAD1);
    return (flags & (BAM_FPAIRED | BAM_FREAD1 | BAM_FREAD2)) == (BAM_FPAIRED | BAM_FREAD2) &&
           !(flags & BAM_FUNMAP) == !(last_flags & BAM_FMUNMAP) &&
           !(last_flags & BAM_FUNMAP) == !(flags & BAM_FMUNMAP) && strcmp(record_name(last), record_name(record)) == 0;
}

/* The bases come back in the order of sequencing. A tally doesn't look at those of an unmapped read. */
static bool add_read(StripeDecoder *decoder, const char *record, Error *error) {
    BamCore core = record_core(record);
    ReadBatch *batch = &decoder->batch;
    uint32_t decoded = core.flags & BAM_FUNMAP ? 0 : core.length;
    if (!buffer_reserve(&batch->text, decoded + READ_TEXT_SLACK, error))
        return false;
    const uint8_t *codes = record_qualities(record) - (core.length + 1) / 2;
    decode_bases(codes, decoded, core.flags & BAM_FREVERSE, batch->text.data + batch->text.size);
    Read read = {.bases = (uint32_t)batch->text.size,
                 .length = core.length,
                 .to_mate = (int8_t)(!!(core.flags & BAM_FREAD1) - !!(core.flags & BAM_FREAD2))};
    ReadResult result = {.first = (uint32_t)(decoder->placements.size / sizeof(Placement)),
                         .proper = core.flags & BAM_FPROPER_PAIR};
    batch->text.size += decoded;
    batch->count++;
    return buffer_append(&batch->reads, &read, sizeof read, error) &&
           buffer_append(&decoder->results, &result, sizeof result, error);
}

static PlacementKind kind_of(const ShardNote *note, const char *record) {
    if (record_is_primary(record))
        return PLACEMENT_PRIMARY;
    bool is_part =
        note->split_as_secondary ? record_tag(record, "SA") != NULL : record_core(record).flags & BAM_FSUPPLEMENTARY;
    return is_part ? PLACEMENT_SUPPLEMENTARY : PLACEMENT_SECONDARY;
}

static Conversion conversion_of(const ShardNote *note, const char *record) {
    const uint8_t *tag = note->bisulfite ? record_tag(record, "YD") : NULL;
    const char *strand = tag ? bam_aux2Z(tag) : NULL;
    return !strand ? CONVERSION_NONE : *strand == 'f' ? CONVERSION_C_TO_T : CONVERSION_G_TO_A;
}

static bool add_placement(StripeDecoder *decoder, const char *record, Error *error) {
    BamCore core = record_core(record);
    Placement placement = {
        .contig = (uint32_t)core.place.contig,
        .position = core.place.position,
        .cigar = (uint32_t)(decoder->cigars.size / sizeof(uint32_t)),
        .cigar_length = core.cigar_length,
        .edits = 1, /* unknown, so the tally compares the bases */
        .mapq = core.mapq,
        .kind = (uint8_t)kind_of(decoder->note, record),
        .reverse = core.flags & BAM_FREVERSE,
        .conversion = (uint8_t)conversion_of(decoder->note, record),
    };
    for (int i = 0; i < core.cigar_length; i++) {
        uint32_t operation = record_operation(record, i);
        if (aligns_bases(cigar_kind(operation)))
            operation = cigar_operation(cigar_count(operation), CIGAR_MATCH);
        if (!buffer_append(&decoder->cigars, &operation, sizeof operation, error))
            return false;
    }
    ((ReadResult *)decoder->results.data)[decoder->batch.count - 1].count++;
    return buffer_append(&decoder->placements, &placement, sizeof placement, error);
}

static bool fail_order(const Stripe *stripe, const char *record, Error *error) {
    return FAIL(error, "%.600s: a record of read %s is missing or out of place; " ALIGN_AGAIN, stripe->path,
                record_name(record));
}

bool decode_stripe(StripeDecoder *decoder, const Stripe *stripe, BatchResults *results, Error *error) {
    ReadBatch *batch = &decoder->batch;
    batch->mixed = true;
    batch->count = 0;
    batch->text.size = batch->reads.size = decoder->results.size = decoder->placements.size = decoder->cigars.size = 0;
    const char *last = NULL, *end = stripe->records.data + stripe->records.size;
    for (const char *record = stripe->records.data; record < end; record += record_size(record)) {
        if (!is_sound(decoder->reference, record))
            return FAIL(error, "%.700s has a damaged record; " ALIGN_AGAIN, stripe->path);
        if (!is_in_order(last, record))
            return fail_order(stripe, last && record_core(last).flags & BAM_FREAD1 ? last : record, error);
        last = record_is_primary(record) ? record : last;
        if ((last == record && !add_read(decoder, record, error)) ||
            (!(record_core(record).flags & BAM_FUNMAP) && !add_placement(decoder, record, error)))
            return false;
    }
    *results = (BatchResults){(const ReadResult *)decoder->results.data, (const Placement *)decoder->placements.data,
                              (const uint32_t *)decoder->cigars.data};
    return !last || !(record_core(last).flags & BAM_FREAD1) || fail_order(stripe, last, error);
}

void stripe_decoder_free(StripeDecoder *decoder) {
    buffer_free(&decoder->batch.text);
    buffer_free(&decoder->batch.reads);
    buffer_free(&decoder->results);
    buffer_free(&decoder->placements);
    buffer_free(&decoder->cigars);
}
