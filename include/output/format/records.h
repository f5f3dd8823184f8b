/* A read's records, from its placements and its mate's, as SAM or as BAM. */
#pragma once
#include "output/format/written_tags.h"

/* Then their secondary places belong together too, one by one, but for some in tandem repeats. */
HOST_DEVICE bool has_paired_places(const RecordView *view) {
    return view->places > 0 && view->places == view->mate_places;
}

HOST_DEVICE int flags_of(const RecordView *view) {
    const FormatContext *context = view->context;
    const Placement *own = view->own, *mate = view->mate;
    int kind = own ? own->kind : (int)PLACEMENT_PRIMARY;
    int flags = !own ? BAM_FUNMAP : own->reverse ? BAM_FREVERSE : 0;
    flags |= batch_reads(&context->batch)[view->read].failed_qc ? BAM_FQCFAIL : 0;
    if (kind != PLACEMENT_PRIMARY)
        flags |=
            kind == PLACEMENT_SECONDARY || context->options.split_as_secondary ? BAM_FSECONDARY : BAM_FSUPPLEMENTARY;
    if (view->mate_read == view->read)
        return flags;
    flags |= BAM_FPAIRED | (view->mate_read < view->read ? BAM_FREAD2 : BAM_FREAD1);
    flags |= !mate ? BAM_FMUNMAP : mate->reverse ? BAM_FMREVERSE : 0;
    bool is_proper = context->results.reads[view->read].proper &&
                     (kind != PLACEMENT_SECONDARY || (has_paired_places(view) && mate && mate->contig == own->contig &&
                                                      mate->reverse != own->reverse));
    return flags | (is_proper ? BAM_FPROPER_PAIR : 0);
}

HOST_DEVICE Place place_of(const Placement *placement) {
    Place place = {placement ? (int32_t)placement->contig : -1, placement ? placement->position : -1};
    return place;
}

/* Either of an unmapped and a mapped mate is filed at the mapped one. */
HOST_DEVICE Fields fields_of(const RecordView *view) {
    const FormatContext *context = view->context;
    const Read *read = &batch_reads(&context->batch)[view->read];
    const Placement *own = view->own, *mate = view->mate;
    const uint32_t *cigars = context->results.cigars;
    Fields fields = ZEROED;
    fields.name = read_text(&context->batch, read) + read->name;
    fields.name_length = read->name_length;
    fields.flags = flags_of(view);
    fields.place = place_of(own ? own : mate);
    fields.mate_place = place_of(mate || view->mate_read == view->read ? mate : view->placements);
    fields.sequence = shown_sequence(context, view->sequence, own);
    if (!own)
        return fields;
    fields.mapq = mapq_of(context, own, view->places);
    fields.cigar = cigar_of(context, own);
    fields.cigar_length = own->cigar_length;
    fields.hard_clips = has_hard_clips(context, own);
    fields.span = placement_span(own, cigars);
    if (mate && mate->contig == own->contig)
        fields.template_length = placement_five_prime(mate, cigars) - placement_five_prime(own, cigars);
    return fields;
}

HOST_DEVICE void emit_record(Writer *out, const RecordView *view) {
    size_t start = out->size;
    Fields fields = fields_of(view);
    if (out->binary)
        emit_bam_fields(out, &fields);
    else
        emit_sam_fields(out, &fields, view->context->reference_text.contig_names);
    emit_tags(out, view);
    end_record(out, start);
}

HOST_DEVICE RecordView view_first_record(const FormatContext *context, uint32_t read) {
    const BatchResults *results = &context->results;
    RecordView view = ZEROED;
    view.context = context;
    view.read = read;
    view.mate_read = read + (uint32_t)mate_offset(&context->batch, read);
    view.sequence = sequence_of(&context->batch, read);
    view.own = view.placements = primary_of(results, read);
    view.mate = view.mate_read == read ? NULL : primary_of(results, view.mate_read);
    view.count = results->reads[read].count;
    while (view.segments < view.count && view.placements[view.segments].kind <= PLACEMENT_SUPPLEMENTARY)
        view.segments++;
    if (context->options.is_rna) {
        view.places = count_places(results, read);
        view.mate_places = view.mate ? count_places(results, view.mate_read) : 0;
        view.place = 1;
    }
    return view;
}

HOST_DEVICE void view_next_record(RecordView *view) {
    if ((++view->own)->kind != PLACEMENT_SECONDARY || !view->places)
        return;
    if (has_paired_places(view))
        view->mate = place_of_read(&view->context->results, view->mate_read, view->place);
    view->place++;
}

/* `copied` has the tags that each record copies, after their size in 32 bits. It is NULL for a read without any. */
HOST_DEVICE void emit_records(Writer *out, const FormatContext *context, uint32_t read, const char *copied) {
    RecordView view = view_first_record(context, read);
    for (int left = count_records(&context->results, read);;) {
        if (copied) {
            view.copied_size = (uint32_t)load_eight_bytes(copied);
            view.copied = copied + sizeof view.copied_size;
            copied = view.copied + view.copied_size;
        }
        emit_record(out, &view);
        if (!view.own || --left == 0)
            return;
        view_next_record(&view);
    }
}
