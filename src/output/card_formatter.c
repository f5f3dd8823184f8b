#include "card_formatter.h"

#include <stdlib.h>

#include "bgzf.h"
#include "layout.h"
#include "piece_text.h"

enum {
    EXPANSION = 2,           /* a piece's records may take this many times its text, which suits short reads' SAM */
    LEAST_TEXT_A_READ = 192, /* a piece of shorter reads is cut by their number */
    SPARE_SHARE = 6,         /* a kept piece has this many times its text, for the stages of the sort */
    RESULT_BYTES = 8 << 20,  /* for a batch's placements: twice what a usual one has */
    ARRAY_ALIGNMENT = 256,   /* as cudaMalloc's; it also lets words be loaded around any byte */
};

/* What both the host and the card have of a piece. */
typedef struct {
    Read *reads;
    uint32_t *starts;
    BlockSpan *spans;
    char *bytes; /* the reads' text on the way there, and the result on the way back */
} PieceArrays;

struct CardFormatter {
    Device *device;
    const FormatCode *code;
    size_t text_room, record_room, spare_room;      /* the last is 0 unless it keeps its pieces */
    uint32_t max_reads, max_blocks, blocks_at_once; /* the last is 0 unless it deflates */
    Pages pinned;
    PieceArrays host, card;

    /* On the card. */
    char *memory, *result_memory;
    BatchResults results; /* of the whole batch */
    DeflateScratch *scratch;
    FormatWork work;
    CardPiece kept;
};

/* Hands out arrays from one block of memory. Without that, it only adds up their sizes. */
typedef struct {
    char *memory;
    size_t used;
} Carver;

static void *carve(Carver *carver, size_t bytes) {
    size_t start = carver->used;
    carver->used += (bytes + READ_TEXT_SLACK + ARRAY_ALIGNMENT) / ARRAY_ALIGNMENT * ARRAY_ALIGNMENT;
    return carver->memory ? carver->memory + start : NULL;
}

static size_t carve_piece(const CardFormatter *formatter, Carver *carver, size_t bytes, PieceArrays *arrays) {
    arrays->reads = carve(carver, formatter->max_reads * sizeof(Read));
    arrays->starts = carve(carver, (formatter->max_reads + 1) * sizeof(uint32_t));
    arrays->spans = carve(carver, formatter->max_blocks * sizeof(BlockSpan));
    arrays->bytes = carve(carver, bytes);
    return carver->used;
}

static size_t carve_card(CardFormatter *formatter) {
    Carver carver = {formatter->memory, 0};
    _Static_assert((int)TEXT_AREAS >= (int)EXPANSION, "the result goes where the text was");
    carve_piece(formatter, &carver, TEXT_AREAS * formatter->text_room, &formatter->card);
    formatter->result_memory = carve(&carver, RESULT_BYTES);
    formatter->work.starts = formatter->card.starts;
    formatter->work.records = carve(&carver, formatter->record_room + BGZF_MAX_BYTES);
    formatter->scratch = carve(&carver, formatter->blocks_at_once * sizeof(DeflateScratch));
    formatter->kept.spare = (Arena){.memory = carve(&carver, formatter->spare_room), .size = formatter->spare_room};
    return carver.used;
}

PieceFate fate_of_pieces(const OutputOptions *options) {
    if (options->sorted)
        return PIECE_KEPT;
    bool deflates = file_is_bgzf(options, FILE_ALIGNMENTS) && options->compression_level == DEFAULT_COMPRESSION;
    return deflates ? PIECE_DEFLATED : PIECE_RETURNED;
}

static CardFormatter sized_for(size_t piece_bytes, PieceFate fate) {
    uint32_t blocks = (uint32_t)(piece_bytes / BGZF_MAX_BYTES);
    return (CardFormatter){.text_room = piece_bytes,
                           .record_room = EXPANSION * piece_bytes,
                           .spare_room = fate == PIECE_KEPT ? SPARE_SHARE * piece_bytes : 0,
                           .max_reads = (uint32_t)(piece_bytes / LEAST_TEXT_A_READ),
                           .max_blocks = EXPANSION * blocks,
                           .blocks_at_once = fate == PIECE_DEFLATED ? blocks : 0};
}

size_t card_formatter_bytes(size_t piece_bytes, PieceFate fate) {
    CardFormatter formatter = sized_for(piece_bytes, fate);
    return carve_card(&formatter);
}

static void queue_deflating(CardFormatter *formatter, uint32_t blocks) {
    for (uint32_t done = 0; done < blocks; done += formatter->blocks_at_once) {
        DeflateWork work = {formatter->work.records, formatter->card.spans + done, formatter->scratch,
                            formatter->card.bytes + (size_t)done * BGZF_MAX_BYTES};
        formatter->device->run(formatter->device, &formatter->code->deflate_span, &work,
                               (uint32_t)min_int64(blocks - done, formatter->blocks_at_once));
    }
}

/* CUDA takes memory for a kernel's code and stack only when it first runs. Zeros make an empty, unmapped read. */
static bool try_out(CardFormatter *formatter, size_t bytes, Error *error) {
    static const BlockSpan ONE_BYTE = {0, 1};
    Device *device = formatter->device;
    formatter->work.context.results.reads = (const void *)formatter->result_memory;
    device->zero(device, formatter->memory, bytes);
    device->copy(device, formatter->card.spans, &ONE_BYTE, sizeof ONE_BYTE);
    device->run(device, &formatter->code->write_records, &formatter->work, 1);
    device->run(device, &formatter->code->measure_records, &formatter->work, 1);
    queue_deflating(formatter, formatter->blocks_at_once ? 1 : 0);
    return device->wait(device, error);
}

CardFormatter *card_formatter_new(Device *device, const FormatCode *code, const FormatContext *context,
                                  size_t piece_bytes, PieceFate fate, Error *error) {
    CardFormatter *formatter = allocate_zeroed(1, sizeof *formatter, error);
    if (!formatter) {
        device_free(device);
        return NULL;
    }
    *formatter = sized_for(piece_bytes, fate);
    formatter->device = device;
    formatter->code = code;
    formatter->work.context = *context;
    formatter->memory = device->allocate(device, carve_card(formatter), error);
    size_t bytes = carve_card(formatter);
    formatter->work.context.batch = (ReadBatch){.text.data = formatter->card.bytes,
                                                .reads.data = (char *)formatter->card.reads,
                                                .read_group = formatter->card.bytes};
    if (formatter->memory && try_out(formatter, bytes, error))
        return formatter;
    card_formatter_free(formatter);
    return NULL;
}

void card_formatter_free(CardFormatter *formatter) {
    if (!formatter)
        return;
    Device *device = formatter->device;
    if (device->is_timed)
        device_log_times(device);
    device->release(device, formatter->memory);
    device_free_pinned(device, &formatter->pinned);
    device_free(device);
    free(formatter);
}

static bool pin_arrays(CardFormatter *formatter, Error *error) {
    size_t bytes = carve_piece(formatter, &(Carver){0}, formatter->record_room, &formatter->host);
    if (!device_pin_pages(formatter->device, &formatter->pinned, bytes, error))
        return false;
    carve_piece(formatter, &(Carver){formatter->pinned.data, 0}, formatter->record_room, &formatter->host);
    return true;
}

static const void *upload_array(Device *device, Carver *carver, const void *items, size_t bytes) {
    void *array = carve(carver, bytes);
    if (carver->used <= RESULT_BYTES && bytes > 0)
        device->copy(device, array, items, bytes);
    return array;
}

/* Placements lie in no order, so the first piece brings the whole batch's. False when they don't fit. */
static bool upload_results(CardFormatter *formatter, const BatchResults *results, uint32_t reads) {
    Device *device = formatter->device;
    Carver carver = {formatter->result_memory, 0};
    BatchResults *copy = &formatter->results;
    copy->reads = upload_array(device, &carver, results->reads, reads * sizeof(ReadResult));
    copy->placements = upload_array(device, &carver, results->placements, results->placement_count * sizeof(Placement));
    copy->cigars = upload_array(device, &carver, results->cigars, results->operation_count * sizeof(uint32_t));
    formatter->work.context.distances = carve(&carver, results->placement_count * sizeof(int32_t));
    return carver.used <= RESULT_BYTES;
}

static bool send_text(CardFormatter *formatter, const FormatContext *host, CopiedTags *copied, ReadSlice *slice,
                      bool *fits, Error *error) {
    PieceText text = {formatter->device, formatter->text_room, formatter->host.bytes, formatter->card.bytes,
                      formatter->host.reads};
    slice->end = (uint32_t)min_int64(slice->end, slice->first + formatter->max_reads);
    return send_piece_text(&text, host, copied, slice, fits, error);
}

/* Turns the reads' sizes into their starts. Blocks end between reads, as htslib's do, unless one is larger than a
 * block. False when the records don't fit. */
static bool place_records(CardFormatter *formatter, uint32_t reads, uint32_t *blocks) {
    uint32_t *starts = formatter->host.starts;
    BlockSpan *span = formatter->host.spans, *last = span + formatter->max_blocks - 1;
    *span = (BlockSpan){0};
    for (uint32_t i = 0; i < reads; i++) {
        uint32_t size = starts[i], end = span->start + span->size;
        bool ends_block = formatter->blocks_at_once && span->size > 0 && span->size + size > BGZF_INPUT_SIZE;
        if ((size_t)end + size + sizeof(uint32_t) > formatter->record_room || (ends_block && span == last))
            return false;
        if (ends_block)
            *++span = (BlockSpan){(end + 3) / 4 * 4, 0};
        starts[i] = span->start + span->size;
        for (span->size += size; formatter->blocks_at_once && span->size > BGZF_INPUT_SIZE; span++) {
            if (span == last)
                return false;
            span[1] = (BlockSpan){span->start + BGZF_INPUT_SIZE, span->size - BGZF_INPUT_SIZE};
            span->size = BGZF_INPUT_SIZE;
        }
    }
    starts[reads] = span->start + span->size;
    *blocks = formatter->blocks_at_once ? (uint32_t)(span + 1 - formatter->host.spans) : 0;
    return true;
}

static void queue_measuring(CardFormatter *formatter, const FormatContext *host, ReadSlice slice) {
    Device *device = formatter->device;
    FormatContext *context = &formatter->work.context;
    uint32_t reads = slice.end - slice.first;
    context->batch.count = reads;
    context->batch.paired = host->batch.paired;
    context->batch.mixed = host->batch.mixed;
    context->read_group_length = host->read_group_length;
    context->results = formatter->results;
    context->results.reads += slice.first;
    device->copy(device, formatter->card.reads, formatter->host.reads, reads * sizeof(Read));
    device->run(device, &formatter->code->measure_records, &formatter->work, reads);
    device->copy(device, formatter->host.starts, formatter->card.starts, reads * sizeof(uint32_t));
}

static void queue_writing(CardFormatter *formatter, uint32_t reads) {
    Device *device = formatter->device;
    device->copy(device, formatter->card.starts, formatter->host.starts, (reads + 1) * sizeof(uint32_t));
    device->run(device, &formatter->code->write_records, &formatter->work, reads);
}

static const CardPiece *keep_piece(CardFormatter *formatter, const FormatContext *host, ReadSlice slice) {
    const FormatContext *context = &formatter->work.context;
    uint32_t reads = slice.end - slice.first;
    formatter->kept =
        (CardPiece){.host_batch = &host->batch,
                    .reads = slice,
                    .device = formatter->device,
                    .reference = context->reference,
                    .batch = context->batch,
                    .results = context->results,
                    .records = {formatter->work.records, formatter->card.starts, reads, formatter->host.starts[reads]},
                    .spare = formatter->kept.spare,
                    .pinned = {.memory = formatter->host.bytes, .size = formatter->record_room}};
    return &formatter->kept;
}

static void queue_return(CardFormatter *formatter, uint32_t reads, uint32_t blocks) {
    Device *device = formatter->device;
    if (blocks == 0) {
        device->copy(device, formatter->host.bytes, formatter->work.records, formatter->host.starts[reads]);
        return;
    }
    device->copy(device, formatter->card.spans, formatter->host.spans, blocks * sizeof(BlockSpan));
    queue_deflating(formatter, blocks);
    device->copy(device, formatter->host.bytes, formatter->card.bytes, (size_t)blocks * BGZF_MAX_BYTES);
}

bool card_format_next(CardFormatter *formatter, const FormatContext *host, CopiedTags *copied, Piece *piece,
                      Error *error) {
    Device *device = formatter->device;
    bool fits = false;
    *piece = (Piece){.reads = {piece->reads.end, host->batch.count}};
    if (!formatter->pinned.data && !pin_arrays(formatter, error))
        return false;
    bool has_results = piece->reads.first > 0 || upload_results(formatter, &host->results, host->batch.count);
    if (has_results && !send_text(formatter, host, copied, &piece->reads, &fits, error))
        return false;
    if (fits)
        queue_measuring(formatter, host, piece->reads);
    if (!device->wait(device, error))
        return false;
    uint32_t reads = piece->reads.end - piece->reads.first;
    if (!fits || !place_records(formatter, reads, &piece->blocks))
        return true;
    queue_writing(formatter, reads);
    if (formatter->spare_room) {
        piece->kept = keep_piece(formatter, host, piece->reads);
        return true;
    }
    queue_return(formatter, reads, piece->blocks);
    piece->bytes = formatter->host.bytes;
    piece->starts = formatter->host.starts;
    return device->wait(device, error);
}
