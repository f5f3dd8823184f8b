#include "transcript_records.h"

#include <stdio.h>

#include "header.h"
#include "output/format/record_fields.h"

enum { RECORD_OVERHEAD = 160, NO_MAPQ = 255 };

static bool append_contig_lines(const Genes *genes, Buffer *text, Error *error) {
    static const char OPENING[] = "@HD\tVN:1.6\tSO:unsorted\tGO:query\n";
    bool ok = buffer_append(text, OPENING, strlen(OPENING), error);
    for (const Transcript *next = genes->transcripts; ok && next < genes->transcripts + genes->transcript_count;
         next++) {
        const char *name = genes->names + next->name;
        size_t room = strlen(name) + RECORD_OVERHEAD;
        if (!next->repeats_name && (ok = buffer_reserve(text, room, error)))
            text->size += (size_t)snprintf(text->data + text->size, room, "@SQ\tSN:%s\tLN:%d\n", name, next->length);
    }
    return ok;
}

bool append_transcript_header(const Genes *genes, const OutputOptions *options, Buffer *out, Error *error) {
    Buffer text = {0};
    bool ok = append_contig_lines(genes, &text, error) && append_program_line(options, "aligner", &text, error) &&
              append_bam_opening(&text, genes->name_count, out, error);
    buffer_free(&text);
    for (const Transcript *next = genes->transcripts; ok && next < genes->transcripts + genes->transcript_count; next++)
        ok = next->repeats_name || append_bam_contig(genes->names + next->name, next->length, out, error);
    return ok;
}

static void set_mate_fields(Fields *fields, const TranscriptHit *hit, const KeptBases *kept, uint32_t mate) {
    bool reverse = fields->flags & BAM_FREVERSE;
    fields->flags |= BAM_FPAIRED | BAM_FPROPER_PAIR | (mate ? BAM_FREAD2 : BAM_FREAD1) | (reverse ? 0 : BAM_FMREVERSE);
    fields->mate_place = (Place){fields->place.contig, hit->positions[!mate]};
    fields->template_length =
        hit->positions[!mate] - hit->positions[mate] + (reverse ? -kept[mate].length : kept[!mate].length);
}

bool append_transcript_records(const ReadBatch *batch, PlacedFragment fragment, const Genes *genes,
                               const Projection *projection, Buffer *out, Error *error) {
    const TranscriptHit *hits = (const TranscriptHit *)projection->hits.data;
    int count = (int)(projection->hits.size / sizeof *hits);
    for (int number = 0; number < count; number++)
        for (uint32_t mate = 0; mate < fragment.reads; mate++) {
            const TranscriptHit *hit = &hits[number];
            const Read *read = &batch_reads(batch)[fragment.first + mate];
            const char *text = read_text(batch, read);
            KeptBases kept = projection->kept[mate];
            bool reverse = hit->reverse != (mate == 1);
            uint32_t operation = cigar_operation(kept.length, CIGAR_MATCH);
            Fields fields = {
                .name = text + read->name,
                .name_length = read->name_length,
                .flags =
                    (reverse ? BAM_FREVERSE : 0) | (number ? BAM_FSECONDARY : 0) | (read->failed_qc ? BAM_FQCFAIL : 0),
                .mapq = NO_MAPQ,
                .place = {(int32_t)genes->transcripts[hit->transcript].name_number, hit->positions[mate]},
                .mate_place = {-1, -1},
                .cigar = &operation,
                .cigar_length = 1,
                .span = kept.length,
                .sequence = {text + read->bases + kept.first,
                             read->qualities == NO_QUALITIES ? NULL : text + read->qualities + kept.first, kept.length,
                             reverse},
            };
            if (fragment.reads == 2)
                set_mate_fields(&fields, hit, projection->kept, mate);
            if (!buffer_reserve(out, RECORD_OVERHEAD + read->name_length + 2 * (size_t)kept.length, error))
                return false;
            Writer writer = {out->data, out->capacity, out->size, true};
            emit_bam_fields(&writer, &fields);
            emit_number_tag(&writer, "NH", count);
            emit_number_tag(&writer, "HI", number + 1);
            end_record(&writer, out->size);
            out->size = writer.size;
        }
    return true;
}
