/* Turns a batch into the bytes of each file: its records and its unaligned reads, deflated where the file is BGZF. */
#include <stdlib.h>

#include "bgzf.h"
#include "eqx.h"
#include "layout.h"
#include "put.h"
#include "records.h"

/* Room for a batch is asked for at once, since growing a large buffer step by step stalls every thread's page faults.
 */
enum { USUAL_RECORD_SIZE = 400 };

struct Encoder {
    const OutputOptions *options;
    RecordBuilder records;
    RecordSort *sort; /* or NULL */
    int thread;
    Tally *tally;         /* or NULL */
    BatchResults aligned; /* the batch's results before any respelling */
    Deflater *deflater;
    KeptResults respelled; /* for = and X */
    Buffer plain;          /* about a block of bytes on their way to the deflater, so they never leave the cache */
};

Encoder *encoder_new(const OutputOptions *options, const Index *index, RecordSort *sort, int thread, Error *error) {
    Encoder *encoder = allocate_zeroed(1, sizeof *encoder, error);
    if (!encoder)
        return NULL;
    encoder->options = options;
    encoder->sort = sort;
    encoder->thread = thread;
    record_builder_init(&encoder->records, options, index);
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

void encoder_use_tally(Encoder *encoder, Tally *tally) {
    encoder->tally = tally;
}

void encoder_free(Encoder *encoder) {
    if (!encoder)
        return;
    record_builder_free(&encoder->records);
    deflater_free(encoder->deflater);
    kept_results_free(&encoder->respelled);
    buffer_free(&encoder->plain);
    free(encoder);
}

void encoded_batch_free(EncodedBatch *encoded) {
    for (int file = 0; file < OUTPUT_FILES; file++)
        buffer_free(&encoded->bytes[file]);
}

/* As FASTQ, or as FASTA when the read has no qualities. */
static bool append_read(const ReadBatch *batch, const Read *read, Buffer *out, Error *error) {
    const char *text = read_text(batch, read);
    if (!buffer_reserve(out, sizeof "@\n\n+\n\n" + read->name_length + read->tags_length + 2 * (size_t)read->length,
                        error))
        return false;
    bool has_qualities = read->qualities != NO_QUALITIES;
    char *end = put_char(out->data + out->size, has_qualities ? '@' : '>');
    end = put_bytes(put_bytes(end, text + read->name, read->name_length), text + read->tags, read->tags_length);
    end = put_bytes(put_char(end, '\n'), text + read->bases, read->length);
    if (has_qualities)
        end = put_bytes(PUT_LITERAL(end, "\n+\n"), text + read->qualities, read->length);
    out->size = (size_t)(put_char(end, '\n') - out->data);
    return true;
}

static bool append_and_count(Encoder *encoder, const ReadBatch *batch, const BatchResults *results, uint32_t number,
                             Buffer *out, Error *error) {
    if (!append_records(&encoder->records, batch, results, number, out, error))
        return false;
    if (encoder->tally && mate_offset(batch, number) <= 0)
        tally_fragment(encoder->tally, batch, &encoder->aligned, number);
    return true;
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

static bool encode_file(Encoder *encoder, int file, const ReadBatch *batch, const BatchResults *results, Buffer *out,
                        Error *error) {
    Buffer *plain = file_is_bgzf(encoder->options, file) ? &encoder->plain : out;
    uint32_t step = file != FILE_ALIGNMENTS && file_is_wanted(encoder->options, FILE_UNALIGNED_MATES) ? 2 : 1;
    out->size = plain->size = 0;
    if (file == FILE_ALIGNMENTS && !buffer_reserve(out, (size_t)batch->count * USUAL_RECORD_SIZE, error))
        return false;
    for (uint32_t number = file == FILE_UNALIGNED_MATES; number < batch->count; number += step) {
        size_t before = plain->size;
        bool appended = file == FILE_ALIGNMENTS ? append_and_count(encoder, batch, results, number, plain, error)
                                                : !is_unaligned(batch, results, number) ||
                                                      append_read(batch, &batch_reads(batch)[number], plain, error);
        /* Blocks end between reads, as htslib's do. */
        if (!appended || (plain != out && plain->size > BGZF_INPUT_SIZE && !deflate_plain(encoder, before, out, error)))
            return false;
    }
    return plain == out ||
           (deflate_plain(encoder, plain->size, out, error) && flush_bgzf(encoder->deflater, out, error));
}

/* Hands over about a block at a time, while it is in the cache, and never between mates. */
static bool sort_batch(Encoder *encoder, const ReadBatch *batch, const BatchResults *results, uint64_t next_read,
                       Error *error) {
    Buffer *plain = &encoder->plain;
    plain->size = 0;
    for (uint32_t number = 0; number < batch->count; number++) {
        if (!append_and_count(encoder, batch, results, number, plain, error))
            return false;
        if (number + 1 < batch->count && (plain->size < BGZF_INPUT_SIZE || mate_offset(batch, number) > 0))
            continue;
        if (!sort_add(encoder->sort, encoder->thread, plain->data, plain->size, &next_read, error))
            return false;
        plain->size = 0;
    }
    return true;
}

bool encoder_run(Encoder *encoder, const ReadBatch *batch, const BatchResults *results, uint64_t first_read,
                 EncodedBatch *encoded, Error *error) {
    BatchResults respelled;
    encoder->aligned = *results;
    if (encoder->options->eqx) {
        if (!split_matches(encoder->records.index, batch, results, &encoder->respelled, error))
            return false;
        respelled = kept_results(&encoder->respelled);
        results = &respelled;
    }
    if (encoder->sort && !sort_batch(encoder, batch, results, first_read, error))
        return false;
    for (int file = encoder->sort ? FILE_UNALIGNED : FILE_ALIGNMENTS; file < OUTPUT_FILES; file++)
        if (file_is_wanted(encoder->options, file) &&
            !encode_file(encoder, file, batch, results, &encoded->bytes[file], error))
            return false;
    return true;
}
