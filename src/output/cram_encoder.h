/* One thread's way from BAM records to whole CRAM containers, through an htslib file of its own. */
#pragma once
#include "batch/bam_record.h"
#include "batch/sorted_part.h"
#include "output/output_options.h"
#include "support/buffer.h"

/* What the index says of a container, for each contig that it has records on. */
typedef struct {
    size_t container; /* among those of one call, from 0 */
    int32_t contig;
    int64_t start, end; /* from 0 */
} CramSpan;

/* A record without bases, encoded only for what that makes htslib do. */
typedef struct {
    BamCore core;
    char name[4];
} CramFiller;

/* It isn't flagged as unmapped, which would make htslib forget its choice of codecs. */
static inline CramFiller cram_filler(int32_t contig) {
    BamCore core = {
        .size = sizeof(CramFiller) - sizeof core.size, .place = {contig, 0}, .name_size = 4, .mate_place = {-1, -1}};
    return (CramFiller){core, "pad"};
}

typedef struct CramEncoder CramEncoder;

/* The first of a file's encoders opens `fasta`, and appends the file's opening to `opening`. The others have NULL for
 * both, and share the reference of `first`. No two calls, of this or of cram_encoder_free, may run at once. Borrows the
 * options and the path. The caller owns the result. */
MUST_CHECK CramEncoder *cram_encoder_new(const OutputOptions *options, sam_hdr_t *header, const char *fasta,
                                         Buffer *opening, const CramEncoder *first, Error *error);

/* Accepts NULL. */
void cram_encoder_free(CramEncoder *encoder);

/* Fills `containers`, which cram_write must still number. `spans` gets CramSpans, unless it is NULL. */
MUST_CHECK bool cram_encode(CramEncoder *encoder, const SortedRecord *records, size_t count, Buffer *containers,
                            Buffer *spans, Error *error);

/* The same for unsorted records that lie end to end, and which the containers replace. */
MUST_CHECK bool cram_encode_in_place(CramEncoder *encoder, Buffer *bytes, Error *error);
