#include "cram_encoder.h"

#include <stdlib.h>

#include "card_queue.h"

enum {
    FEW_RECORDS = CONTAINER_RECORDS / 4, /* a contig with fewer may share a container */
    MAX_CONTAINER_BYTES = 16 << 20,      /* of BAM records; long reads reach it first */
};

struct CramEncoder {
    Columns columns;
    Draft draft;
    BlockCodecs *codecs;
    CardCodecs *card;      /* or NULL */
    size_t bytes;          /* of the open container's records */
    int32_t contig;        /* the last one's */
    int records_on_contig; /* in the open container */
    bool follows_few;      /* that came after one with few records */
};

CramEncoder *cram_encoder_new(const OutputOptions *options, const Index *index, const ReadGroupNumbers *read_groups,
                              CardCodecs *card, Error *error) {
    CramEncoder *encoder = allocate_zeroed(1, sizeof *encoder, error);
    if (!encoder)
        return NULL;
    encoder->columns = (Columns){.index = index, .read_groups = read_groups, .is_sorted = options->sorted};
    encoder->card = card;
    if ((encoder->codecs = block_codecs_new(options->compression_level, error)))
        return encoder;
    free(encoder);
    return NULL;
}

void cram_encoder_discard(CramEncoder *encoder) {
    if (encoder->card)
        card_queue_discard(encoder->card);
}

void cram_encoder_free(CramEncoder *encoder) {
    if (!encoder)
        return;
    cram_encoder_discard(encoder);
    columns_free(&encoder->columns);
    buffer_free(&encoder->draft.head.bytes);
    buffer_free(&encoder->draft.blocks.bytes);
    block_codecs_free(encoder->codecs);
    free(encoder);
}

static bool compress_here(const Draft *draft, BlockCodecs *codecs, Buffer *bodies, Error *error) {
    BodyWriter body = body_start(bodies, draft->head.bytes.data, draft->head.bytes.size);
    bool done = true;
    for (size_t i = 0; done && i < draft_block_count(draft); i++) {
        ColumnBlock column = draft_block(draft, i);
        CompressedBlock block;
        if ((done = compress_block(codecs, column.codec, column.bytes, &block, error)))
            body_add_block(&body, column.id, block, column.bytes->size);
    }
    return body_end(&body, error) && done;
}

static bool end_container(CramEncoder *encoder, Buffer *bodies, Error *error) {
    Columns *columns = &encoder->columns;
    bool is_on_card = false;
    if (!columns_complete(columns, error) || !draft_body(columns, &encoder->draft, error) ||
        (encoder->card && !card_queue_add(encoder->card, &encoder->draft, bodies, &is_on_card, error)) ||
        (!is_on_card && !compress_here(&encoder->draft, encoder->codecs, bodies, error)))
        return false;
    encoder->follows_few = columns->count < FEW_RECORDS;
    encoder->bytes = 0;
    encoder->records_on_contig = 0;
    columns_clear(columns);
    return true;
}

/* Sorted records are best kept to one contig a container, which then has a checksum of its reference. But a draft
 * assembly's would be tiny, so from the second small contig in a row on, they share one. Unplaced reads stay apart. */
static bool ends_before(const CramEncoder *encoder, int32_t contig) {
    int count = encoder->columns.count;
    if (count == CONTAINER_RECORDS || encoder->bytes >= MAX_CONTAINER_BYTES)
        return true;
    if (count == 0 || !encoder->columns.is_sorted)
        return false;
    bool is_large = encoder->records_on_contig >= FEW_RECORDS;
    if (contig == encoder->contig)
        return is_large && encoder->records_on_contig < count;
    return contig < 0 || is_large || !encoder->follows_few;
}

bool cram_encode(CramEncoder *encoder, const char *record, Buffer *bodies, Error *error) {
    int32_t contig = record_core(record).place.contig;
    if (ends_before(encoder, contig) && !end_container(encoder, bodies, error))
        return false;
    encoder->records_on_contig = contig == encoder->contig ? encoder->records_on_contig + 1 : 1;
    encoder->contig = contig;
    encoder->bytes += record_size(record);
    return columns_add(&encoder->columns, record, error);
}

bool cram_encoder_cut(CramEncoder *encoder, Buffer *bodies, Error *error) {
    bool done = encoder->columns.count == 0 || end_container(encoder, bodies, error);
    encoder->follows_few = false;
    return done;
}

bool cram_encoder_owes(const CramEncoder *encoder, const Buffer *bodies) {
    return encoder->card && card_queue_owes(encoder->card, bodies);
}

bool cram_encoder_wait(CramEncoder *encoder, Error *error) {
    return !encoder->card || card_queue_finish(encoder->card, error);
}
