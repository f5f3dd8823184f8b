#include "records.h"

#include "batch/look_ahead.h"
#include "batch/mate_score.h"
#include "differences.h"
#include "genes/places.h"
#include "record_fields.h"
#include "sequence.h"

enum {
    USUAL_SAM_OVERHEAD = 160, /* a line without SEQ and QUAL */
    RECORD_OVERHEAD = 352,    /* bounds a record's numbers, separators, tag names and PUT_SLACK */
    UNIQUE_MAPQ = 255,        /* STAR's */
    ENTRY_OVERHEAD = 32,      /* the same for one entry of SA or XA */
};

static const Place NOWHERE = {-1, -1};

/* What a read's records share. */
typedef struct {
    const char *text;
    const Read *read;
    int32_t mate_score; /* for ms, or negative */
    const uint32_t *cigars;
    const Placement *placements;
    int count, segments;   /* of the placements: all, and the primary and supplementary ones, which come first */
    const Placement *mate; /* the placement that the record names, which is mostly its primary one; or NULL */
    int places, mate_places, place; /* for RNA-seq: NH of each, and HI; else 0 */
    int flags;
    TailKind tail;
    size_t bound; /* on the size of any one record */
} ReadView;

void record_builder_init(RecordBuilder *builder, const OutputOptions *options, const Index *index) {
    *builder = (RecordBuilder){
        .options = options,
        .index = index,
        .reference = index_reference(index),
        .binary = options->format != FORMAT_SAM || options->sorted,
    };
    for (uint32_t contig = 0; contig < builder->reference->contig_count; contig++) {
        size_t length = strlen(index_contig_name(index, contig));
        if (length > builder->longest_contig_name)
            builder->longest_contig_name = length;
    }
}

void record_builder_free(RecordBuilder *builder) {
    buffer_free(&builder->differences);
    copied_tags_free(&builder->copied);
}

static Place place_of(const Placement *placement) {
    return placement ? (Place){(int32_t)placement->contig, placement->position} : NOWHERE;
}

static const char *letters_on_strand(const RecordBuilder *builder, const ReadView *view, bool reverse) {
    return reverse ? builder->reverse_letters : view->text + view->read->bases;
}

static void clip_hard(Fields *fields) {
    int left = clip_length(fields->cigar[0]), right = clip_length(fields->cigar[fields->cigar_length - 1]);
    fields->hard_clips = true;
    fields->letters += left;
    fields->length -= left + right;
    if (fields->qualities)
        fields->qualities += fields->flags & BAM_FREVERSE ? right : left;
}

static int mapq_of(const RecordBuilder *builder, const Placement *placement, int places) {
    return places == 1 && builder->options->unique_mapq_255 ? UNIQUE_MAPQ : placement->mapq;
}

/* Then their secondary places belong together too, one by one. */
static bool has_paired_places(const ReadView *view) {
    return view->places > 0 && view->places == view->mate_places;
}

static void set_alignment(const RecordBuilder *builder, const ReadView *view, const Placement *placement,
                          Fields *fields) {
    fields->flags |= placement->reverse ? BAM_FREVERSE : 0;
    fields->mapq = mapq_of(builder, placement, view->places);
    fields->cigar = view->cigars + placement->cigar;
    fields->cigar_length = placement->cigar_length;
    fields->span = placement_span(placement, view->cigars);
    if (view->mate && view->mate->contig == placement->contig)
        fields->template_length =
            placement_five_prime(view->mate, view->cigars) - placement_five_prime(placement, view->cigars);
    if (placement->kind == PLACEMENT_SECONDARY)
        fields->flags = (fields->flags | BAM_FSECONDARY) & (has_paired_places(view) ? ~0 : ~BAM_FPROPER_PAIR);
    if (placement->kind != PLACEMENT_SUPPLEMENTARY)
        return;
    fields->flags |= builder->options->split_as_secondary ? BAM_FSECONDARY : BAM_FSUPPLEMENTARY;
    if (!builder->options->soft_clip_supplementary)
        clip_hard(fields);
}

/* `placement` is NULL for an unmapped read. Either of an unmapped and a mapped mate is filed at the mapped one. */
static void set_fields(const RecordBuilder *builder, const ReadView *view, const Placement *placement, Fields *fields) {
    const Read *read = view->read;
    fields->name = view->text + read->name;
    fields->name_length = read->name_length;
    fields->flags = view->flags;
    fields->place = place_of(placement ? placement : view->mate);
    fields->mate_place = view->flags & BAM_FPAIRED ? place_of(view->mate ? view->mate : view->placements) : NOWHERE;
    fields->letters = letters_on_strand(builder, view, placement && placement->reverse);
    fields->qualities = read->qualities == NO_QUALITIES ? NULL : view->text + read->qualities;
    fields->length = read->length;
    fields->mapq = fields->template_length = fields->cigar_length = fields->span = 0;
    fields->hard_clips = false;
    if (placement)
        set_alignment(builder, view, placement, fields);
}

/* Returns NM, and leaves MD in the builder. */
static int find_differences(RecordBuilder *builder, const ReadView *view, const Placement *placement, size_t *length) {
    int distance = 0;
    char *text = builder->differences.data;
    *length = (size_t)(put_differences(text, builder->index, placement, view->cigars + placement->cigar,
                                       letters_on_strand(builder, view, placement->reverse), &distance) -
                       text);
    return distance;
}

/* One entry of SA (name,position,strand,CIGAR,MAPQ,NM;) or of XA (name,strand and position,CIGAR,NM;). */
static char *put_entry(char *out, RecordBuilder *builder, const ReadView *view, const Placement *placement) {
    bool is_segment = placement->kind != PLACEMENT_ALTERNATIVE;
    char strand = placement->reverse ? '-' : '+';
    uint32_t position = (uint32_t)placement->position + 1;
    out = put_char(stpcpy(out, index_contig_name(builder->index, placement->contig)), ',');
    out = is_segment ? put_char(put_char(put_unsigned(out, position), ','), strand)
                     : put_unsigned(put_char(out, strand), position);
    out = put_cigar(put_char(out, ','), view->cigars + placement->cigar, placement->cigar_length, false);
    if (is_segment)
        out = put_unsigned(put_char(out, ','), (uint32_t)mapq_of(builder, placement, view->places));
    size_t unused = 0;
    out = put_unsigned(put_char(out, ','), (uint32_t)find_differences(builder, view, placement, &unused));
    return put_char(out, ';');
}

static char *put_other_placements(char *out, RecordBuilder *builder, const ReadView *view, const Placement *own) {
    const Placement *placements = view->placements;
    if (view->segments > 1 && own < placements + view->segments) {
        out = begin_text_tag(out, builder->binary, "SA");
        for (int i = 0; i < view->segments; i++)
            if (&placements[i] != own)
                out = put_entry(out, builder, view, &placements[i]);
        out = end_text_tag(out, builder->binary);
    }
    if (own == placements && placements[view->count - 1].kind == PLACEMENT_ALTERNATIVE) {
        out = begin_text_tag(out, builder->binary, "XA");
        for (int i = view->segments; i < view->count; i++)
            if (placements[i].kind == PLACEMENT_ALTERNATIVE)
                out = put_entry(out, builder, view, &placements[i]);
        out = end_text_tag(out, builder->binary);
    }
    return out;
}

static inline char *put_text_tag(char *out, bool binary, const char name[2], const char *text, size_t length) {
    return end_text_tag(put_bytes(begin_text_tag(out, binary, name), text, length), binary);
}

/* bwa-meth's YD and YC, and Bismark's XG and XR: the strand that was treated, and the change that the read shows. */
static char *put_strand_tags(char *out, bool binary, const Placement *placement) {
    bool top = placement->conversion == CONVERSION_C_TO_T;
    const char *shown = top != placement->reverse ? "CT" : "GA";
    out = put_text_tag(out, binary, "YD", top ? "f" : "r", 1);
    out = put_text_tag(out, binary, "YC", shown, 2);
    out = put_text_tag(out, binary, "XR", shown, 2);
    return put_text_tag(out, binary, "XG", top ? "CT" : "GA", 2);
}

static char *put_rna_tags(char *out, const RecordBuilder *builder, const ReadView *view, const Placement *placement) {
    bool binary = builder->binary;
    out = put_number_tag(put_number_tag(out, binary, "NH", view->places), binary, "HI", view->place);
    TranscriptStrand strand =
        placement_strand(placement, view->cigars, &builder->genes->junctions.table, builder->reference);
    return strand == TRANSCRIPT_UNKNOWN
               ? out
               : put_char(put_tag_name(out, binary, "XS", 'A'), strand == TRANSCRIPT_FORWARD ? '+' : '-');
}

/* Is inlined for each format, which makes the tags' names and types constants. */
static inline __attribute__((always_inline)) char *put_tags(char *out, bool binary, RecordBuilder *builder,
                                                            const ReadView *view, const Placement *placement) {
    if (placement) {
        size_t length = 0;
        out = put_number_tag(out, binary, "NM", find_differences(builder, view, placement, &length));
        out =
            end_text_tag(put_short_bytes(begin_text_tag(out, binary, "MD"), builder->differences.data, length), binary);
    }
    if (view->mate) {
        out = begin_text_tag(out, binary, "MC");
        out = end_text_tag(put_cigar(out, view->cigars + view->mate->cigar, view->mate->cigar_length, false), binary);
        out = put_number_tag(out, binary, "MQ", mapq_of(builder, view->mate, view->mate_places));
    }
    if (placement) {
        out = put_number_tag(out, binary, "AS", placement->score);
        out = view->places ? put_rna_tags(out, builder, view, placement)
                           : put_number_tag(out, binary, "XS", placement->suboptimal_score);
        if (placement->conversion != CONVERSION_NONE)
            out = put_strand_tags(out, binary, placement);
    }
    if (view->tail != TAIL_NONE)
        out = put_text_tag(out, binary, "ZT", tail_name(view->tail), strlen(tail_name(view->tail)));
    if (builder->read_group_length)
        out = put_text_tag(out, binary, "RG", builder->read_group, builder->read_group_length);
    if (view->count > 1)
        out = put_other_placements(out, builder, view, placement);
    if (view->read->tags_length)
        out = put_bytes(out, builder->copied.bytes, builder->copied.size);
    return view->mate_score >= 0 && placement == view->placements ? put_number_tag(out, binary, "ms", view->mate_score)
                                                                  : out;
}

static bool make_room(Buffer *buffer, size_t extra, Error *error) {
    return buffer->size + extra <= buffer->capacity || buffer_reserve(buffer, extra, error);
}

static bool append_record(RecordBuilder *builder, const ReadView *view, const Placement *placement, Buffer *out,
                          Error *error) {
    if (!make_room(out, view->bound, error))
        return false;
    Fields fields;
    set_fields(builder, view, placement, &fields);
    if (view->read->tags_length && !copied_tags_fit(&builder->copied, &fields, view->read->length, error))
        return false;
    char *start = out->data + out->size;
    char *end = builder->binary
                    ? put_tags(put_bam_fields(start, &fields), true, builder, view, placement)
                    : put_tags(put_sam_fields(start, &fields, builder->index), false, builder, view, placement);
    end = end_record(start, end, builder->binary);
    out->size += (size_t)(end - start);
    return true;
}

static ReadView view_read(const ReadBatch *batch, const BatchResults *results, uint32_t number) {
    ReadView view = {
        .text = read_text(batch, &batch_reads(batch)[number]),
        .read = &batch_reads(batch)[number],
        .cigars = results->cigars,
        .placements = primary_of(results, number),
        .count = results->reads[number].count,
        .flags = results->reads[number].count ? 0 : BAM_FUNMAP,
        .tail = (TailKind)results->reads[number].tail,
    };
    view.flags |= view.read->failed_qc ? BAM_FQCFAIL : 0;
    int to_mate = mate_offset(batch, number);
    if (to_mate == 0)
        return view;
    view.mate = primary_of(results, number + (uint32_t)to_mate);
    view.flags |= BAM_FPAIRED | (to_mate < 0 ? BAM_FREAD2 : BAM_FREAD1);
    view.flags |= !view.mate ? BAM_FMUNMAP : view.mate->reverse ? BAM_FMREVERSE : 0;
    view.flags |= results->reads[number].proper ? BAM_FPROPER_PAIR : 0;
    return view;
}

static int32_t score_mate(const ReadBatch *batch, uint32_t number) {
    const Read *mate = batch_reads(batch) + number + mate_offset(batch, number);
    const uint8_t *text = (const uint8_t *)read_text(batch, mate);
    return mate->qualities == NO_QUALITIES
               ? 0
               : (int32_t)sum_good_qualities(text + mate->qualities, mate->length, PHRED_OFFSET);
}

/* Gets the reverse strand, the copied tags and the room for MD ready, and counts the view's segments and bound. */
static bool prepare_read(RecordBuilder *builder, ReadView *view, Error *error) {
    const Read *read = view->read;
    size_t bound = RECORD_OVERHEAD + read->name_length + 2 * (read->length + builder->longest_contig_name) +
                   builder->read_group_length + (view->mate ? view->mate->cigar_length * CIGAR_OPERATION_TEXT : 0);
    size_t longest_differences = 0;
    bool any_reverse = false;
    for (int i = 0; i < view->count; i++) {
        const Placement *placement = &view->placements[i];
        size_t differences = differences_bound(view->cigars + placement->cigar, placement->cigar_length);
        longest_differences = differences > longest_differences ? differences : longest_differences;
        bound += ENTRY_OVERHEAD + builder->longest_contig_name + (size_t)placement->cigar_length * CIGAR_OPERATION_TEXT;
        view->segments += placement->kind <= PLACEMENT_SUPPLEMENTARY;
        any_reverse |= placement->reverse;
    }
    if (any_reverse)
        put_reverse_complement(builder->reverse_letters, view->text + read->bases, read->length);
    if (read->tags_length) {
        if (!copied_tags_set(&builder->copied, view->text + read->tags, read->tags_length, builder->binary, error))
            return false;
        bound += builder->copied.size;
    }
    view->bound = bound + longest_differences;
    return make_room(&builder->differences, longest_differences, error);
}

static void count_rna_places(ReadView *view, const BatchResults *results, uint32_t number, uint32_t mate) {
    view->places = count_places(results, number);
    view->mate_places = view->mate ? count_places(results, mate) : 0;
    view->place = 1;
}

/* Comes before each of RNA-seq's secondary records. */
static void go_to_next_place(ReadView *view, const BatchResults *results, uint32_t mate) {
    if (has_paired_places(view)) {
        view->mate = place_of_read(results, mate, view->place);
        view->flags = (view->flags & ~BAM_FMREVERSE) | (view->mate->reverse ? BAM_FMREVERSE : 0);
        view->bound += (size_t)view->mate->cigar_length * CIGAR_OPERATION_TEXT;
    }
    view->place++;
}

bool append_records(RecordBuilder *builder, const ReadBatch *batch, const BatchResults *results, uint32_t number,
                    Buffer *out, Error *error) {
    look_ahead(builder->reference, batch, results, number);
    size_t usual_size = 2 * (size_t)batch_reads(batch)[number].length + USUAL_SAM_OVERHEAD;
    if (!builder->binary && out->data) /* SAM goes straight into the batch's buffer, which is as cold */
        prefetch_bytes(out->data + out->size + READS_OF_LEAD * usual_size, usual_size);
    if (builder->read_group != batch->read_group) {
        builder->read_group = batch->read_group;
        builder->read_group_length = batch->read_group ? strlen(batch->read_group) : 0;
    }
    ReadView view = view_read(batch, results, number);
    view.mate_score = builder->options->mate_scores && view.flags & BAM_FPAIRED ? score_mate(batch, number) : -1;
    uint32_t mate = number + (uint32_t)mate_offset(batch, number);
    if (builder->options->is_rna)
        count_rna_places(&view, results, number, mate);
    if (!prepare_read(builder, &view, error) || !append_record(builder, &view, view.placements, out, error))
        return false;
    for (int i = 1; i < view.count && view.placements[i].kind != PLACEMENT_ALTERNATIVE; i++) {
        if (view.places && view.placements[i].kind == PLACEMENT_SECONDARY)
            go_to_next_place(&view, results, mate);
        if (!append_record(builder, &view, &view.placements[i], out, error))
            return false;
    }
    return true;
}
