/* What records are made from. */
#pragma once
#include "genes/places.h"
#include "index/reference_text.h"
#include "output/format/sequence.h"
#include "output/output_options.h"

enum { UNIQUE_MAPQ = 255 }; /* STAR's */

/* All its arrays are in the memory of the device that formats. */
typedef struct {
    OutputOptions options; /* whose texts are the host's alone */
    bool binary;
    Reference reference;
    ReferenceText reference_text;
    JunctionTable annotated;
    ReadBatch batch;
    size_t read_group_length;
    BatchResults results;
    int32_t *distances; /* where records are measured first, that leaves each placement's NM here; else NULL */
} FormatContext;

/* One record of a read. */
typedef struct {
    const FormatContext *context;
    uint32_t read, mate_read; /* their numbers, which are the same for a single read */
    Sequence sequence;        /* the whole read, as sequenced */
    const Placement *placements;
    int count, segments;            /* of those: all, and the primary and supplementary ones, which come first */
    const Placement *own;           /* NULL for an unmapped read */
    const Placement *mate;          /* the one that the record names, which is mostly its primary one; or NULL */
    int places, mate_places, place; /* for RNA-seq: NH of each, and HI; else 0 */
    const char *copied;             /* the tags that it copies, in their final form */
    uint32_t copied_size;
} RecordView;

HOST_DEVICE Sequence sequence_of(const ReadBatch *batch, uint32_t number) {
    const Read *read = &batch_reads(batch)[number];
    const char *text = read_text(batch, read);
    Sequence sequence = {text + read->bases, read->qualities == NO_QUALITIES ? NULL : text + read->qualities,
                         (int)read->length, false};
    return sequence;
}

/* The records of a read are those of its first so many placements, or one when it has none. */
HOST_DEVICE int count_records(const BatchResults *results, uint32_t read) {
    int count = 1;
    while (count < results->reads[read].count && primary_of(results, read)[count].kind != PLACEMENT_ALTERNATIVE)
        count++;
    return count;
}

HOST_DEVICE bool has_hard_clips(const FormatContext *context, const Placement *placement) {
    return placement && placement->kind == PLACEMENT_SUPPLEMENTARY && !context->options.soft_clip_supplementary;
}

HOST_DEVICE const uint32_t *cigar_of(const FormatContext *context, const Placement *placement) {
    return context->results.cigars + placement->cigar;
}

/* What a record's SEQ has of the whole read. `placement` is NULL when that is unmapped. */
HOST_DEVICE Sequence shown_sequence(const FormatContext *context, Sequence read, const Placement *placement) {
    read.reverse = placement && placement->reverse;
    if (!has_hard_clips(context, placement))
        return read;
    const uint32_t *cigar = cigar_of(context, placement);
    int left = clip_length(cigar[0]), right = clip_length(cigar[placement->cigar_length - 1]);
    int first = read.reverse ? right : left;
    Sequence shown = {read.letters + first, read.qualities ? read.qualities + first : NULL, read.length - left - right,
                      read.reverse};
    return shown;
}

HOST_DEVICE int mapq_of(const FormatContext *context, const Placement *placement, int places) {
    return places == 1 && context->options.unique_mapq_255 ? (int)UNIQUE_MAPQ : placement->mapq;
}
