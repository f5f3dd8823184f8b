/* Turns a batch into the bytes of each file: its records, those on transcripts, and its unaligned reads, deflated where
 * the file is BGZF. */
#pragma once
#include "batch/card_piece.h"
#include "genes/gene_map.h"
#include "output/card_formatters.h"
#include "output/gpu_deflater.h"
#include "output/output_options.h"

/* Whether a read goes to the unaligned reads. Mates stay together, so that those can be aligned again as pairs. */
static inline bool is_unaligned(const ReadBatch *batch, const BatchResults *results, uint32_t number,
                                UnalignedWhen when) {
    bool own = results->reads[number].count == 0;
    bool mates = results->reads[number + (uint32_t)mate_offset(batch, number)].count == 0;
    return when == UNALIGNED_WHEN_BOTH ? own && mates : own || mates;
}

/* One batch, ready to write. Zeroed, it is empty; it is reused from batch to batch. */
typedef struct {
    Buffer bytes[OUTPUT_FILES];
} EncodedBatch;

void encoded_batch_free(EncodedBatch *encoded);

/* One thread's working memory. Borrows `options` and the index. The caller owns the result. */
typedef struct Encoder Encoder;
MUST_CHECK Encoder *encoder_new(const OutputOptions *options, const Index *index, Error *error);
void encoder_free(Encoder *encoder);

/* From here on, a card deflates. Borrows `gpu`, which may be NULL. */
void encoder_use_card(Encoder *encoder, GpuDeflater *gpu);

/* From here on, a card formats. Borrows `formatter`, which was opened for the same kind of output. */
void encoder_use_formatter(Encoder *encoder, CardFormatter *formatter);

/* RNA-seq needs both, which may be empty. Borrows them. */
void encoder_use_genes(Encoder *encoder, const GeneMap *genes, const JunctionTable *annotated);

/* Unsorted CRAM needs one. Borrows it. */
struct CramEncoder;
void encoder_use_cram(Encoder *encoder, struct CramEncoder *cram);

/* Borrows the batch, its results and `encoded` until encoder_finish. */
MUST_CHECK bool encoder_start(Encoder *encoder, const ReadBatch *batch, const BatchResults *results,
                              EncodedBatch *encoded, Error *error);

/* Some reads of a batch. Unless a card deflates or keeps them, their records fill about a BGZF block, so that the
 * caller can work on them while they are in the cache. */
typedef struct {
    ReadSlice reads;
    /* For sorted output, one of these has their BAM records, which then stay out of the encoded batch. It lasts until
     * the next slice. RECORD_SLACK follows the records. */
    const Buffer *records;
    const CardPiece *on_card;
} EncodedSlice;

/* Encodes the reads that follow those of `slice`, which starts zeroed. Call it until a slice ends the batch. */
MUST_CHECK bool encoder_next(Encoder *encoder, EncodedSlice *slice, Error *error);

/* After the last slice: completes the encoded batch. */
MUST_CHECK bool encoder_finish(Encoder *encoder, Error *error);
