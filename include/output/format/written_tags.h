/* The tags of a record. emit_tags lists them all, in their order. */
#pragma once
#include "batch/mate_score.h"
#include "output/format/differences.h"
#include "output/format/record_fields.h"

/* NM stands before MD, whose walk gives it. The host spares a walk by trying the placement's edits, which are NM but
 * for bisulfite and rare letters, and starts again if they weren't. A team's members can't take bytes back. */
HOST_DEVICE void emit_difference_tags(Writer *out, const RecordView *view) {
    size_t start = out->size;
    for (int stated = -1, found = ON_HOST_OR(view->own->edits, count_differences(view, view->own)); stated != found;) {
        out->size = start;
        emit_number_tag(out, "NM", stated = found);
        begin_text_tag(out, "MD");
        found = emit_differences(out, view, view->own);
        end_text_tag(out);
    }
}

/* One entry of SA (name,position,strand,CIGAR,MAPQ,NM;) or of XA (name,strand and position,CIGAR,NM;). */
HOST_DEVICE void emit_entry(Writer *out, const RecordView *view, const Placement *placement) {
    bool is_segment = placement->kind != PLACEMENT_ALTERNATIVE;
    char strand = placement->reverse ? '-' : '+';
    emit_text(out, view->context->reference_text.contig_names[placement->contig]);
    emit_char(out, ',');
    if (!is_segment)
        emit_char(out, strand);
    emit_unsigned(out, (uint32_t)placement->position + 1);
    emit_char(out, ',');
    if (is_segment) {
        emit_char(out, strand);
        emit_char(out, ',');
    }
    emit_cigar(out, cigar_of(view->context, placement), placement->cigar_length, false);
    emit_char(out, ',');
    if (is_segment) {
        emit_unsigned(out, (uint32_t)mapq_of(view->context, placement, view->places));
        emit_char(out, ',');
    }
    emit_unsigned(out, (uint32_t)count_differences(view, placement));
    emit_char(out, ';');
}

/* Lists the placements from `first` up to `end`, but for the record's own. */
HOST_DEVICE void emit_placements_tag(Writer *out, const char name[2], const RecordView *view, int first, int end) {
    begin_text_tag(out, name);
    for (int i = first; i < end; i++)
        if (&view->placements[i] != view->own)
            emit_entry(out, view, &view->placements[i]);
    end_text_tag(out);
}

/* bwa-meth's YD and YC, and Bismark's XG and XR: the strand that was treated, and the change that the read shows. */
HOST_DEVICE void emit_strand_tags(Writer *out, const Placement *placement) {
    bool top = placement->conversion == CONVERSION_C_TO_T;
    const char *shown = top != placement->reverse ? "CT" : "GA";
    emit_text_tag(out, "YD", top ? "f" : "r");
    emit_text_tag(out, "YC", shown);
    emit_text_tag(out, "XR", shown);
    emit_text_tag(out, "XG", top ? "CT" : "GA");
}

HOST_DEVICE void emit_rna_tags(Writer *out, const RecordView *view) {
    const FormatContext *context = view->context;
    emit_number_tag(out, "NH", view->places);
    emit_number_tag(out, "HI", view->place);
    TranscriptStrand strand =
        placement_strand(view->own, context->results.cigars, &context->annotated, &context->reference);
    if (strand != TRANSCRIPT_UNKNOWN)
        emit_letter_tag(out, "XS", strand == TRANSCRIPT_FORWARD ? '+' : '-');
}

HOST_DEVICE int32_t score_mate(const RecordView *view) {
    Sequence mate = sequence_of(&view->context->batch, view->mate_read);
    const uint8_t *qualities = (const uint8_t *)mate.qualities;
    return qualities ? (int32_t)sum_good_qualities(qualities, (uint32_t)mate.length, PHRED_OFFSET) : 0;
}

HOST_DEVICE void emit_tags(Writer *out, const RecordView *view) {
    const FormatContext *context = view->context;
    const Placement *own = view->own, *mate = view->mate;
    TailKind tail = (TailKind)context->results.reads[view->read].tail;
    bool is_primary = own == view->placements;
    if (own)
        emit_difference_tags(out, view);
    if (mate) {
        begin_text_tag(out, "MC");
        emit_cigar(out, cigar_of(context, mate), mate->cigar_length, false);
        end_text_tag(out);
        emit_number_tag(out, "MQ", mapq_of(context, mate, view->mate_places));
    }
    if (own)
        emit_number_tag(out, "AS", own->score);
    if (own && view->places)
        emit_rna_tags(out, view);
    else if (own)
        emit_number_tag(out, "XS", own->suboptimal_score);
    if (own && own->conversion != CONVERSION_NONE)
        emit_strand_tags(out, own);
    if (tail != TAIL_NONE)
        emit_text_tag(out, "ZT", tail_name(tail));
    if (context->read_group_length) {
        begin_text_tag(out, "RG");
        emit_bytes(out, context->batch.read_group, context->read_group_length);
        end_text_tag(out);
    }
    if (view->segments > 1 && own->kind <= PLACEMENT_SUPPLEMENTARY)
        emit_placements_tag(out, "SA", view, 0, view->segments);
    if (own && is_primary && own[view->count - 1].kind == PLACEMENT_ALTERNATIVE)
        emit_placements_tag(out, "XA", view, count_records(&context->results, view->read), view->count);
    if (view->copied_size)
        emit_bytes(out, view->copied, view->copied_size);
    if (context->options.mate_scores && is_primary && view->mate_read != view->read)
        emit_number_tag(out, "ms", score_mate(view));
}
