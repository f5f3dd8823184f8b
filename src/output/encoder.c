#include "output/encoder.h"

#include <stdlib.h>

#include "bgzf.h"
#include "card_formatter.h"
#include "cram/cram_encoder.h"
#include "eqx.h"
#include "host_formatter.h"
#include "layout.h"
#include "transcript_records.h"
#include "unaligned_reads.h"

/* Room for a batch is asked for at once, since growing a large buffer step by step stalls every thread's page faults.
 */
enum { USUAL_RECORD_SIZE = 400 };

struct Encoder {
    const OutputOptions *options;
    const Index *index;
    const GeneMap *genes; /* for RNA-seq */
    CopiedTags copied;
    CardFormatter *card; /* or NULL */
    Deflater *deflater;
    CramEncoder *cram; /* or NULL */
    KeptResults with_eqx;
    Projection projection;
    Buffer plain; /* about a block of bytes on their way to the deflater or the caller, so they never leave the cache */

    /* The batch that is being encoded. */
    FormatContext context;
    Piece piece;
    EncodedBatch *encoded;
};

Encoder *encoder_new(const OutputOptions *options, const Index *index, Error *error) {
    Encoder *encoder = allocate_zeroed(1, sizeof *encoder, error);
    if (!encoder)
        return NULL;
    encoder->options = options;
    encoder->index = index;
    encoder->context = format_context_of(options, index);
    encoder->deflater = deflater_new(options->compression_level, error);
    if (!encoder->deflater) {
        encoder_free(encoder);
        return NULL;
    }
    return encoder;
}

void encoder_use_card(Encoder *encoder, GpuDeflater *gpu) {
    deflater_use_card(encoder->deflater, gpu);
}

void encoder_use_formatter(Encoder *encoder, CardFormatter *formatter) {
    encoder->card = formatter;
}

void encoder_use_genes(Encoder *encoder, const GeneMap *genes, const JunctionTable *annotated) {
    encoder->genes = genes;
    encoder->context.annotated = *annotated;
}

void encoder_use_cram(Encoder *encoder, CramEncoder *cram) {
    encoder->cram = cram;
}

void encoder_free(Encoder *encoder) {
    if (!encoder)
        return;
    copied_tags_free(&encoder->copied);
    deflater_free(encoder->deflater);
    kept_results_free(&encoder->with_eqx);
    buffer_free(&encoder->projection.hits);
    buffer_free(&encoder->plain);
    free(encoder);
}

void encoded_batch_free(EncodedBatch *encoded) {
    for (int file = 0; file < OUTPUT_FILES; file++)
        buffer_free(&encoded->bytes[file]);
}

/* Deflates the first `size` plain bytes, and keeps the rest. */
static bool deflate_plain(Encoder *encoder, size_t size, Buffer *out, Error *error) {
    Buffer *plain = &encoder->plain;
    if (size == 0)
        return true;
    if (!append_bgzf(encoder->deflater, plain->data, size, out, error))
        return false;
    plain->size -= size;
    memmove(plain->data, plain->data + size, plain->size);
    return true;
}

/* Where a file's bytes are appended. */
static Buffer *plain_bytes(Encoder *encoder, int file) {
    bool is_direct = !file_is_bgzf(encoder->options, file) &&
                     !(file == FILE_ALIGNMENTS && (encoder->options->sorted || encoder->cram));
    return is_direct ? &encoder->encoded->bytes[file] : &encoder->plain;
}

bool encoder_start(Encoder *encoder, const ReadBatch *batch, const BatchResults *results, EncodedBatch *encoded,
                   Error *error) {
    if (encoder->cram)
        cram_encoder_discard(encoder->cram);
    encoder->context.batch = *batch;
    encoder->context.read_group_length = batch->read_group ? strlen(batch->read_group) : 0;
    encoder->context.results = *results;
    encoder->piece = (Piece){0};
    encoder->encoded = encoded;
    encoder->plain.size = 0;
    for (int file = 0; file < OUTPUT_FILES; file++)
        encoded->bytes[file].size = 0;
    if (encoder->options->eqx) {
        if (!split_matches(encoder->index, batch, results, &encoder->with_eqx, error))
            return false;
        encoder->context.results = kept_results(&encoder->with_eqx);
    }
    return encoder->options->sorted || encoder->cram ||
           buffer_reserve(&encoded->bytes[FILE_ALIGNMENTS], (size_t)batch->count * USUAL_RECORD_SIZE, error);
}

static bool end_blocks(Encoder *encoder, int file, Error *error) {
    Buffer *out = &encoder->encoded->bytes[file];
    return !file_is_bgzf(encoder->options, file) ||
           (deflate_plain(encoder, encoder->plain.size, out, error) && flush_bgzf(encoder->deflater, out, error));
}

/* From the card, if that has formatted them. */
static bool append_read(Encoder *encoder, uint32_t number, Buffer *out, Error *error) {
    const Piece *piece = &encoder->piece;
    if (!piece->bytes)
        return append_records(&encoder->context, &encoder->copied, number, out, error);
    const uint32_t *start = &piece->starts[number - piece->reads.first];
    return buffer_append(out, piece->bytes + start[0], start[1] - start[0], error);
}

static bool take_records(Encoder *encoder, EncodedSlice *slice, Error *error) {
    const ReadBatch *batch = &encoder->context.batch;
    Buffer *out = &encoder->encoded->bytes[FILE_ALIGNMENTS], *plain = plain_bytes(encoder, FILE_ALIGNMENTS);
    bool sorted = encoder->options->sorted, deflates = plain != out && !sorted && !encoder->cram;
    if (sorted || encoder->cram)
        plain->size = 0;
    uint32_t number = slice->reads.end;
    for (size_t size = 0;
         number < encoder->piece.reads.end && (size < BGZF_INPUT_SIZE || mate_offset(batch, number) < 0); number++) {
        size_t before = plain->size;
        if (!append_read(encoder, number, plain, error))
            return false;
        size += plain->size - before;
        /* Blocks end between reads, as htslib's do. */
        if (deflates && plain->size > BGZF_INPUT_SIZE && !deflate_plain(encoder, before, out, error))
            return false;
    }
    *slice = (EncodedSlice){{slice->reads.end, number}, sorted ? plain : NULL, NULL};
    for (size_t at = 0; encoder->cram && at < plain->size; at += record_size(plain->data + at))
        if (!cram_encode(encoder->cram, plain->data + at, out, error))
            return false;
    return true;
}

/* They follow whatever the host had to format. */
static bool take_blocks(Encoder *encoder, EncodedSlice *slice, Error *error) {
    const Piece *piece = &encoder->piece;
    bool ok = end_blocks(encoder, FILE_ALIGNMENTS, error);
    for (size_t i = 0; ok && i < piece->blocks; i++) {
        const char *block = piece->bytes + i * BGZF_MAX_BYTES;
        ok = buffer_append(&encoder->encoded->bytes[FILE_ALIGNMENTS], block, bgzf_stated_size(block), error);
    }
    *slice = (EncodedSlice){.reads = piece->reads};
    return ok;
}

bool encoder_next(Encoder *encoder, EncodedSlice *slice, Error *error) {
    Piece *piece = &encoder->piece;
    if (!encoder->card)
        piece->reads.end = encoder->context.batch.count;
    else if (slice->reads.end == piece->reads.end &&
             !card_format_next(encoder->card, &encoder->context, &encoder->copied, piece, error))
        return false;
    if (!piece->kept)
        return (piece->blocks ? take_blocks : take_records)(encoder, slice, error);
    *slice = (EncodedSlice){.reads = piece->reads, .on_card = piece->kept};
    return true;
}

static bool encode_unaligned(Encoder *encoder, int file, Error *error) {
    const ReadBatch *batch = &encoder->context.batch;
    Buffer *out = &encoder->encoded->bytes[file], *plain = plain_bytes(encoder, file);
    bool are_apart = file_is_wanted(encoder->options, FILE_UNALIGNED_MATES);
    plain->size = 0;
    for (uint32_t number = 0; number < batch->count; number++) {
        /* A single read would put the mates' files out of step. */
        if (are_apart && mate_offset(batch, number) != (file == FILE_UNALIGNED ? 1 : -1))
            continue;
        size_t before = plain->size;
        if (is_unaligned(batch, &encoder->context.results, number, encoder->options->unaligned_when) &&
            !append_unaligned_read(batch, &encoder->context.results, number, encoder->options, plain, error))
            return false;
        if (plain != out && plain->size > BGZF_INPUT_SIZE && !deflate_plain(encoder, before, out, error))
            return false;
    }
    return end_blocks(encoder, file, error);
}

static bool encode_transcriptome(Encoder *encoder, Error *error) {
    const ReadBatch *batch = &encoder->context.batch;
    const GeneMap *map = encoder->genes;
    Buffer *out = &encoder->encoded->bytes[FILE_TRANSCRIPTOME], *plain = &encoder->plain;
    plain->size = 0;
    for (uint32_t first = 0; first < batch->count;) {
        PlacedFragment fragment = fragment_from(batch, &encoder->context.results, first);
        size_t before = plain->size;
        if (!project_fragment(map, &encoder->context.reference, fragment, &encoder->projection, error) ||
            !append_transcript_records(batch, fragment, &map->genes, &encoder->projection, plain, error) ||
            (plain->size > BGZF_INPUT_SIZE && !deflate_plain(encoder, before, out, error)))
            return false;
        first += fragment.reads;
    }
    return end_blocks(encoder, FILE_TRANSCRIPTOME, error);
}

bool encoder_finish(Encoder *encoder, Error *error) {
    if (!encoder->options->sorted && !end_blocks(encoder, FILE_ALIGNMENTS, error))
        return false;
    if (encoder->cram && !(cram_encoder_cut(encoder->cram, &encoder->encoded->bytes[FILE_ALIGNMENTS], error) &&
                           cram_encoder_wait(encoder->cram, error)))
        return false;
    if (file_is_wanted(encoder->options, FILE_TRANSCRIPTOME) && !encode_transcriptome(encoder, error))
        return false;
    for (int file = FILE_UNALIGNED; file < OUTPUT_FILES; file++)
        if (file_is_wanted(encoder->options, file) && !encode_unaligned(encoder, file, error))
            return false;
    return true;
}
