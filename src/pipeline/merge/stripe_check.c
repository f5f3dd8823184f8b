#include "stripe_check.h"

static bool is_on_reference(const Reference *reference, Place place, int64_t span) {
    if (place.contig < 0)
        return place.contig == -1 && span == 0;
    return (uint32_t)place.contig < reference->contig_count && place.position >= 0 &&
           place.position + max_int64(span, 1) <= reference->contigs[place.contig].length;
}

static bool is_sound(const Reference *reference, const char *record) {
    BamCore core = record_core(record);
    if (core.length > (core.flags & BAM_FUNMAP ? MAX_INPUT_READ_LENGTH : MAX_READ_LENGTH))
        return false;
    int64_t bases = 0, span = 0;
    for (int i = 0; i < core.cigar_length; i++) {
        uint32_t operation = record_operation(record, i), kind = bam_cigar_op(operation);
        if (kind > BAM_CDIFF || kind == BAM_CPAD || (kind == BAM_CHARD_CLIP && record_is_primary(record)))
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

static bool fail_order(const Stripe *stripe, const char *record, Error *error) {
    return FAIL(error, "%.600s: a record of read %s is missing or out of place; " ALIGN_AGAIN, stripe->input->path,
                record_name(record));
}

bool check_stripe(const Stripe *stripe, const Reference *reference, Error *error) {
    const char *last = NULL, *end = stripe->records.data + stripe->records.size;
    for (const char *record = stripe->records.data; record < end; record += record_size(record)) {
        if (!is_sound(reference, record))
            return FAIL(error, "%.700s has a damaged record; " ALIGN_AGAIN, stripe->input->path);
        if (!is_in_order(last, record))
            return fail_order(stripe, last && record_core(last).flags & BAM_FREAD1 ? last : record, error);
        last = record_is_primary(record) ? record : last;
    }
    return !last || !(record_core(last).flags & BAM_FREAD1) || fail_order(stripe, last, error);
}
