/* One thread's way from BAM records to whole CRAM containers, through an htslib file of its own. */
#pragma once
#include <pthread.h>

#include "batch/bam_record.h"
#include "batch/sorted_part.h"
#include "index/index.h"
#include "output/output_options.h"
#include "support/buffer.h"

enum { CONTAINER_RECORDS = 10000 }; /* usually, as samtools has it */

/* What the index says of a container, for each contig that it has records on. */
typedef struct {
    size_t container; /* among those of one part, from 0 */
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

/* Encoders that have opened the reference, each for an equal stretch of the genome, and lend it to the others. */
typedef struct {
    const Reference *reference;
    CramEncoder *const *encoders;
    int count;
    pthread_mutex_t lock; /* htslib counts a reference's users without one */
} CramHolders;

static inline int cram_holder_of(const CramHolders *holders, int32_t contig) {
    return (int)(holders->reference->contigs[contig].start * holders->count / holders->reference->length);
}

/* With NULL for `fasta`, it can't encode before cram_encoder_share. Puts the file's opening in `opening`, unless that
 * is NULL. No two calls, of this or of cram_encoder_free, may run at once. Borrows the options and the path. The caller
 * owns the result. */
MUST_CHECK CramEncoder *cram_encoder_new(const OutputOptions *options, sam_hdr_t *header, const char *fasta,
                                         Buffer *opening, Error *error);

/* Borrows the holders. */
MUST_CHECK bool cram_encoder_share(CramEncoder *encoder, CramHolders *holders, Error *error);

/* Accepts NULL. */
void cram_encoder_free(CramEncoder *encoder);

/* At the part's last slice, fills `containers`, which cram_write must still number. `spans` gets CramSpans, unless it
 * is NULL. */
MUST_CHECK bool cram_encode(CramEncoder *encoder, const SortedPart *slice, Buffer *containers, Buffer *spans,
                            Error *error);

/* The same for unsorted records that lie end to end, and which the containers replace. */
MUST_CHECK bool cram_encode_in_place(CramEncoder *encoder, Buffer *bytes, Error *error);
