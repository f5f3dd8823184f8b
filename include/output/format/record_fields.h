/* A record's eleven fixed fields, and how SAM and BAM encode them and the tags that follow. */
#pragma once
#include "batch/bam_record.h"
#include "batch/reads.h"
#include "output/format/sequence.h"

/* Borrows its arrays. */
typedef struct {
    const char *name;
    int name_length;
    int flags, mapq;
    Place place, mate_place;
    int32_t template_length;
    const uint32_t *cigar;
    int cigar_length;
    bool hard_clips;   /* the CIGAR's clips are written as H */
    int32_t span;      /* on the reference; 0 when unmapped */
    Sequence sequence; /* without what is hard-clipped */
} Fields;

HOST_DEVICE void emit_tab(Writer *out) {
    emit_char(out, '\t');
}

HOST_DEVICE void emit_number_field(Writer *out, uint32_t number) {
    emit_tab(out);
    emit_unsigned(out, number);
}

HOST_DEVICE void emit_sam_place(Writer *out, Place place, bool is_own_contig, const char *const *contig_names) {
    emit_tab(out);
    if (place.contig < 0 || is_own_contig)
        emit_char(out, place.contig < 0 ? '*' : '=');
    else
        emit_text(out, contig_names[place.contig]);
    emit_number_field(out, (uint32_t)place.position + 1);
}

HOST_DEVICE void emit_sam_fields(Writer *out, const Fields *fields, const char *const *contig_names) {
    Sequence sequence = fields->sequence;
    emit_bytes(out, fields->name, (size_t)fields->name_length);
    emit_number_field(out, (uint32_t)fields->flags);
    emit_sam_place(out, fields->place, false, contig_names);
    emit_number_field(out, (uint32_t)fields->mapq);
    emit_tab(out);
    if (fields->cigar_length)
        emit_cigar(out, fields->cigar, fields->cigar_length, fields->hard_clips);
    else
        emit_char(out, '*');
    emit_sam_place(out, fields->mate_place, fields->mate_place.contig == fields->place.contig, contig_names);
    emit_tab(out);
    emit_signed(out, fields->template_length);
    emit_tab(out);
    if (sequence.length)
        emit_letters(out, sequence);
    else
        emit_char(out, '*');
    emit_tab(out);
    if (sequence.length && sequence.qualities)
        emit_qualities(out, sequence, 0);
    else
        emit_char(out, '*');
}

/* The smallest of BAI's bins that holds the record, as section 5.3 of the SAM specification numbers them. */
HOST_DEVICE uint16_t bam_bin(const Fields *fields) {
    int64_t first = fields->place.position, last = first + max_int(fields->span, 1) - 1;
    int level = BAI_DEPTH, shift = WINDOW_SHIFT;
    for (; level > 0 && first >> shift != last >> shift; level--)
        shift += 3;
    return (uint16_t)(level ? ((1 << 3 * level) - 1) / 7 + (first >> shift) : 0);
}

HOST_DEVICE void emit_two_numbers(Writer *out, int32_t first, int32_t second) {
    emit_word(out, (uint32_t)first | (uint64_t)(uint32_t)second << 32, 8);
}

/* A BamCore, and the fields that follow it. Its size is left for end_record. */
HOST_DEVICE void emit_bam_fields(Writer *out, const Fields *fields) {
    Sequence sequence = fields->sequence;
    take_room(out, sizeof(uint32_t));
    emit_two_numbers(out, fields->place.contig, fields->place.position);
    emit_word(out, (uint32_t)(fields->name_length + 1) | (uint32_t)fields->mapq << 8 | (uint32_t)bam_bin(fields) << 16,
              4);
    emit_word(out, (uint32_t)fields->cigar_length | (uint32_t)fields->flags << 16, 4);
    emit_two_numbers(out, sequence.length, fields->mate_place.contig);
    emit_two_numbers(out, fields->mate_place.position, fields->template_length);
    emit_bytes(out, fields->name, (size_t)fields->name_length);
    emit_char(out, '\0');
    for (int i = 0; i < fields->cigar_length; i++) {
        bool is_hard = fields->hard_clips && cigar_kind(fields->cigar[i]) == CIGAR_SOFT_CLIP;
        emit_word(out, fields->cigar[i] + (is_hard ? CIGAR_HARD_CLIP - CIGAR_SOFT_CLIP : 0), sizeof(uint32_t));
    }
    emit_packed_letters(out, sequence);
    if (sequence.qualities)
        emit_qualities(out, sequence, PHRED_OFFSET);
    for (int left = sequence.qualities ? 0 : sequence.length; left > 0; left -= 8)
        emit_word(out, MISSING_QUALITY * EVERY_BYTE, min_int(left, 8));
}

/* `start` is the writer's size before the record. */
HOST_DEVICE void end_record(Writer *out, size_t start) {
    uint32_t size = (uint32_t)(out->size - start - sizeof size);
    if (!out->binary)
        emit_char(out, '\n');
    else if (out->bytes && out->size <= out->room)
        ON_HOST_OR((void)memcpy(out->bytes + start, &size, sizeof size), store_word(out->bytes + start, size, 4));
}

HOST_DEVICE void emit_tag_name(Writer *out, const char name[2], char type) {
    uint64_t letters = (uint64_t)name[0] | (uint64_t)name[1] << 8, colon = ':';
    if (out->binary)
        emit_word(out, letters | (uint64_t)type << 16, 3);
    else
        emit_word(out, '\t' | letters << 8 | colon << 24 | (uint64_t)type << 32 | colon << 40, 6);
}

/* In BAM, takes the narrowest type, as htslib does. */
HOST_DEVICE void emit_number_tag(Writer *out, const char name[2], int32_t number) {
    if (!out->binary) {
        emit_tag_name(out, name, 'i');
        emit_signed(out, number);
    } else if (number >= 0 && number <= UINT8_MAX) {
        emit_tag_name(out, name, 'C');
        emit_char(out, (char)number);
    } else {
        int size = number >= INT8_MIN && number < 0 ? 1 : number >= INT16_MIN && number <= UINT16_MAX ? 2 : 4;
        emit_tag_name(out, name, (number < 0 ? "csi" : "CSI")[size / 2]);
        emit_word(out, (uint32_t)number, size);
    }
}

HOST_DEVICE void emit_letter_tag(Writer *out, const char name[2], char letter) {
    emit_tag_name(out, name, 'A');
    emit_char(out, letter);
}

HOST_DEVICE void begin_text_tag(Writer *out, const char name[2]) {
    emit_tag_name(out, name, 'Z');
}

HOST_DEVICE void end_text_tag(Writer *out) {
    if (out->binary)
        emit_char(out, '\0');
}

HOST_DEVICE void emit_text_tag(Writer *out, const char name[2], const char *text) {
    begin_text_tag(out, name);
    emit_text(out, text);
    end_text_tag(out);
}
