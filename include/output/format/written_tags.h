/* A function for each row of batch/tag_list.h. It writes the row's tags, if the record is to have them. */
#pragma once
#include "batch/mate_score.h"
#include "batch/tag_list.h"
#include "output/format/differences.h"
#include "output/format/record_fields.h"

/* NM stands before MD, whose walk gives it. So the placement's edits are tried first, which are NM but for bisulfite
 * and rare letters. A team, whose members can't take bytes back, always knows NM. */
HOST_DEVICE void emit_difference_tags(Writer *out, const RecordView *view) {
    size_t start = out->size;
    if (!view->own)
        return;
    int known = known_distance(out, view->context, view->own);
    for (int stated = -1, found = known >= 0 ? known : view->own->edits; stated != found;) {
        out->size = start;
        emit_number_tag(out, "NM", stated = found);
        begin_text_tag(out, "MD");
        found = keep_distance(out, view->context, view->own, emit_differences(out, view, view->own));
        end_text_tag(out);
    }
}

HOST_DEVICE void emit_mate_tags(Writer *out, const RecordView *view) {
    if (!view->mate)
        return;
    begin_text_tag(out, "MC");
    emit_cigar(out, cigar_of(view->context, view->mate), view->mate->cigar_length, false);
    end_text_tag(out);
    emit_number_tag(out, "MQ", mapq_of(view->context, view->mate, view->mate_places));
}

HOST_DEVICE void emit_score_tag(Writer *out, const RecordView *view) {
    if (view->own)
        emit_number_tag(out, "AS", view->own->score);
}

HOST_DEVICE void emit_place_tags(Writer *out, const RecordView *view) {
    if (!view->places)
        return;
    emit_number_tag(out, "NH", view->places);
    emit_number_tag(out, "HI", view->place);
}

/* XS is bwa's score of the best rival, or in RNA-seq STAR's strand of the transcript. */
HOST_DEVICE void emit_rival_or_strand_tag(Writer *out, const RecordView *view) {
    const FormatContext *context = view->context;
    if (view->places) {
        TranscriptStrand strand =
            placement_strand(view->own, context->results.cigars, &context->annotated, &context->reference);
        if (strand != TRANSCRIPT_UNKNOWN)
            emit_letter_tag(out, "XS", strand == TRANSCRIPT_FORWARD ? '+' : '-');
    } else if (view->own) {
        emit_number_tag(out, "XS", view->own->suboptimal_score);
    }
}

/* bwa-meth's YD and YC, and Bismark's XG and XR: the strand that was treated, and the change that the read shows. */
HOST_DEVICE void emit_conversion_tags(Writer *out, const RecordView *view) {
    if (!view->own || view->own->conversion == CONVERSION_NONE)
        return;
    bool top = view->own->conversion == CONVERSION_C_TO_T;
    const char *shown = top != view->own->reverse ? "CT" : "GA";
    emit_text_tag(out, "YD", top ? "f" : "r");
    emit_text_tag(out, "YC", shown);
    emit_text_tag(out, "XR", shown);
    emit_text_tag(out, "XG", top ? "CT" : "GA");
}

HOST_DEVICE void emit_tail_tag(Writer *out, const RecordView *view) {
    TailKind tail = (TailKind)view->context->results.reads[view->read].tail;
    if (tail != TAIL_NONE)
        emit_text_tag(out, "ZT", tail_name(tail));
}

HOST_DEVICE void emit_read_group_tag(Writer *out, const RecordView *view) {
    if (!view->context->read_group_length)
        return;
    begin_text_tag(out, "RG");
    emit_bytes(out, view->context->batch.read_group, view->context->read_group_length);
    end_text_tag(out);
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
    emit_unsigned(out, (uint32_t)find_distance(out, view, placement));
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

HOST_DEVICE void emit_parts_tag(Writer *out, const RecordView *view) {
    if (view->own && view->segments > 1 && view->own->kind <= PLACEMENT_SUPPLEMENTARY)
        emit_placements_tag(out, "SA", view, 0, view->segments);
}

HOST_DEVICE void emit_alternatives_tag(Writer *out, const RecordView *view) {
    if (view->own && view->own == view->placements && view->own[view->count - 1].kind == PLACEMENT_ALTERNATIVE)
        emit_placements_tag(out, "XA", view, count_records(&view->context->results, view->read), view->count);
}

HOST_DEVICE void emit_copied_tags(Writer *out, const RecordView *view) {
    if (view->copied_size)
        emit_bytes(out, view->copied, view->copied_size);
}

HOST_DEVICE void emit_mate_score_tag(Writer *out, const RecordView *view) {
    if (!view->context->options.mate_scores || view->own != view->placements || view->mate_read == view->read)
        return;
    Sequence mate = sequence_of(&view->context->batch, view->mate_read);
    const uint8_t *qualities = (const uint8_t *)mate.qualities;
    emit_number_tag(out, "ms",
                    qualities ? (int32_t)sum_good_qualities(qualities, (uint32_t)mate.length, PHRED_OFFSET) : 0);
}

HOST_DEVICE void emit_tags(Writer *out, const RecordView *view) {
#define EMIT_ROW(names, group, emit) emit(out, view);
    FOR_EACH_TAG(EMIT_ROW)
#undef EMIT_ROW
}
