/* Builds a read's records from its placements and its mate's, straight into a buffer, as SAM or as BAM. */
#pragma once
#include "batch/placement.h"
#include "batch/reads.h"
#include "copied_tags.h"
#include "genes/gene_map.h"
#include "output/output_options.h"

/* One thread's. */
typedef struct {
    const OutputOptions *options;
    const Index *index;
    const Reference *reference;
    const GeneMap *genes; /* for RNA-seq */
    bool binary;
    const char *read_group; /* the last batch's */
    size_t longest_contig_name, read_group_length;
    Buffer differences; /* MD's text */
    CopiedTags copied;
    char reverse_letters[MAX_READ_LENGTH + READ_TEXT_SLACK];
} RecordBuilder;

void record_builder_init(RecordBuilder *builder, const OutputOptions *options, const Index *index);
void record_builder_free(RecordBuilder *builder);

/* Appends the records of the batch's read `number`. Quickest when reads are taken in order. */
MUST_CHECK bool append_records(RecordBuilder *builder, const ReadBatch *batch, const BatchResults *results,
                               uint32_t number, Buffer *out, Error *error);
