#include "record_fields.h"

#include <htslib/sam.h>

#include "batch/reads.h"
#include "sequence.h"

static char *put_contig(char *out, int32_t contig, const Index *index) {
    return contig < 0 ? put_char(out, '*') : stpcpy(out, index_contig_name(index, (uint32_t)contig));
}

static char *tab(char *out) {
    return put_char(out, '\t');
}

char *put_sam_fields(char *out, const Fields *fields, const Index *index) {
    out = put_short_bytes(out, fields->name, (size_t)fields->name_length);
    out = put_unsigned(tab(out), (uint32_t)fields->flags);
    out = put_contig(tab(out), fields->place.contig, index);
    out = put_unsigned(tab(out), (uint32_t)(fields->place.position + 1));
    out = put_unsigned(tab(out), (uint32_t)fields->mapq);
    out = fields->cigar_length ? put_cigar(tab(out), fields->cigar, fields->cigar_length, fields->hard_clips)
                               : PUT_LITERAL(out, "\t*");
    bool same_contig = fields->place.contig >= 0 && fields->mate_place.contig == fields->place.contig;
    out = same_contig ? PUT_LITERAL(out, "\t=") : put_contig(tab(out), fields->mate_place.contig, index);
    out = put_unsigned(tab(out), (uint32_t)(fields->mate_place.position + 1));
    out = put_signed(tab(out), fields->template_length);
    if (fields->length == 0)
        return PUT_LITERAL(out, "\t*\t*");
    out = put_bytes(tab(out), fields->letters, (size_t)fields->length);
    return fields->qualities
               ? put_qualities(tab(out), fields->qualities, fields->length, fields->flags & BAM_FREVERSE, 0)
               : PUT_LITERAL(out, "\t*");
}

static char *put_bam_qualities(char *out, const Fields *fields) {
    if (!fields->qualities)
        return (char *)memset(out, MISSING_QUALITY, (size_t)fields->length) + fields->length;
    return put_qualities(out, fields->qualities, fields->length, fields->flags & BAM_FREVERSE, PHRED_OFFSET);
}

char *put_bam_fields(char *out, const Fields *fields) {
    int64_t start = fields->place.position;
    BamCore core = {
        .place = fields->place,
        .name_size = (uint8_t)(fields->name_length + 1),
        .mapq = (uint8_t)fields->mapq,
        .bin = (uint16_t)hts_reg2bin(start, start + max_int(fields->span, 1), WINDOW_SHIFT, BAI_DEPTH),
        .cigar_length = (uint16_t)fields->cigar_length,
        .flags = (uint16_t)fields->flags,
        .length = (uint32_t)fields->length,
        .mate_place = fields->mate_place,
        .template_length = fields->template_length,
    };
    out = put_bytes(out, &core, sizeof core);
    out = put_char(put_short_bytes(out, fields->name, (size_t)fields->name_length), '\0');
    for (int i = 0; i < fields->cigar_length; i++) {
        uint32_t operation = fields->cigar[i];
        if (fields->hard_clips && cigar_kind(operation) == CIGAR_SOFT_CLIP)
            operation += CIGAR_HARD_CLIP - CIGAR_SOFT_CLIP;
        out = put_bytes(out, &operation, sizeof operation);
    }
    return put_bam_qualities(put_packed_letters(out, fields->letters, fields->length), fields);
}
