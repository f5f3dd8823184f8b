#include "card_formatter.h"

#include <stdlib.h>

#include "batch/look_ahead.h"
#include "bgzf.h"
#include "support/pages.h"

enum {
    EXPANSION = 2,           /* a piece's records may take this many times its text, which suits short reads' SAM */
    LEAST_TEXT_A_READ = 192, /* a piece of shorter reads is cut by their number */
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
    size_t text_room, record_room;
    uint32_t max_reads, max_blocks, blocks_at_once; /* the last is 0 unless it deflates */
    Pages pinned;
    PieceArrays host, card;

    /* On the card. */
    char *memory, *result_memory;
    BatchResults results; /* of the whole batch */
    DeflateScratch *scratch;
    FormatWork work;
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

static size_t carve_piece(const CardFormatter *formatter, Carver *carver, PieceArrays *arrays) {
    arrays->reads = carve(carver, formatter->max_reads * sizeof(Read));
    arrays->starts = carve(carver, (formatter->max_reads + 1) * sizeof(uint32_t));
    arrays->spans = carve(carver, formatter->max_blocks * sizeof(BlockSpan));
    arrays->bytes = carve(carver, formatter->record_room);
    return carver->used;
}

static size_t carve_card(CardFormatter *formatter) {
    Carver carver = {formatter->memory, 0};
    carve_piece(formatter, &carver, &formatter->card);
    formatter->result_memory = carve(&carver, RESULT_BYTES);
    formatter->work.starts = formatter->card.starts;
    formatter->work.records = carve(&carver, formatter->record_room + BGZF_MAX_BYTES);
    formatter->scratch = carve(&carver, formatter->blocks_at_once * sizeof(DeflateScratch));
    return carver.used;
}

static CardFormatter sized_for(size_t piece_bytes, bool deflates) {
    uint32_t blocks = (uint32_t)(piece_bytes / BGZF_MAX_BYTES);
    return (CardFormatter){.text_room = piece_bytes,
                           .record_room = EXPANSION * piece_bytes,
                           .max_reads = (uint32_t)(piece_bytes / LEAST_TEXT_A_READ),
                           .max_blocks = EXPANSION * blocks,
                           .blocks_at_once = deflates ? blocks : 0};
}

size_t card_formatter_bytes(size_t piece_bytes, bool deflates) {
    CardFormatter formatter = sized_for(piece_bytes, deflates);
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
                                  size_t piece_bytes, bool deflates, Error *error) {
    CardFormatter *formatter = allocate_zeroed(1, sizeof *formatter, error);
    if (!formatter) {
        device_free(device);
        return NULL;
    }
    *formatter = sized_for(piece_bytes, deflates);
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
    if (device->is_gpu)
        unpin_memory(formatter->pinned.data);
    device_free(device);
    pages_free(&formatter->pinned);
    free(formatter);
}

/* Pinning is slow, so each thread does its own, once it has work. */
static bool pin_arrays(CardFormatter *formatter, Error *error) {
    size_t bytes = carve_piece(formatter, &(Carver){0}, &formatter->host);
    if (!pages_reserve(&formatter->pinned, bytes, error))
        return false;
    carve_piece(formatter, &(Carver){formatter->pinned.data, 0}, &formatter->host);
    memset(formatter->pinned.data, 0, bytes); /* or the driver would fault it in, under a lock */
    if (formatter->device->is_gpu)
        pin_memory(formatter->pinned.data, bytes);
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

/* Returns where the bytes are in the piece's text. */
static uint32_t gather_field(Writer *text, const char *bytes, size_t count) {
    emit_bytes(text, bytes, count);
    return (uint32_t)(text->size - count);
}

static bool gather_read(const FormatContext *host, CopiedTags *copied, uint32_t number, Writer *text, Read *gathered,
                        Error *error) {
    Read read = batch_reads(&host->batch)[number];
    const char *own = read_text(&host->batch, &read);
    look_ahead_in_text(&host->batch, number);
    if (read.tags_length && !copied_tags_prepare(copied, host, number, error))
        return false;
    read.source = NULL;
    read.name = gather_field(text, own + read.name, read.name_length);
    read.bases = gather_field(text, own + read.bases, read.length);
    if (read.qualities != NO_QUALITIES)
        read.qualities = gather_field(text, own + read.qualities, read.length);
    if (read.tags_length)
        read.tags = gather_field(text, copied->ready.data, copied->ready.size);
    *gathered = read;
    return true;
}

/* Takes whole fragments while they fit, after the read group's ID. `*text_size` is 0 when even the first doesn't. */
static bool gather_piece(CardFormatter *formatter, const FormatContext *host, CopiedTags *copied, ReadSlice *slice,
                         size_t *text_size, Error *error) {
    Writer text = {.bytes = formatter->host.bytes, .room = formatter->text_room};
    uint32_t end = (uint32_t)min_int64(host->batch.count, slice->first + formatter->max_reads);
    if (host->read_group_length)
        emit_bytes(&text, host->batch.read_group, host->read_group_length);
    for (uint32_t number = slice->first; number < end; number++) {
        if (!gather_read(host, copied, number, &text, &formatter->host.reads[number - slice->first], error))
            return false;
        if (mate_offset(&host->batch, number) > 0)
            continue;
        if (text.size <= text.room || *text_size == 0)
            slice->end = number + 1;
        if (text.size > text.room)
            break;
        *text_size = text.size;
    }
    return true;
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

static void queue_measuring(CardFormatter *formatter, const FormatContext *host, ReadSlice slice, size_t text_size) {
    Device *device = formatter->device;
    FormatContext *context = &formatter->work.context;
    uint32_t reads = slice.end - slice.first;
    context->batch.paired = host->batch.paired;
    context->batch.mixed = host->batch.mixed;
    context->read_group_length = host->read_group_length;
    context->results = formatter->results;
    context->results.reads += slice.first;
    device->copy(device, formatter->card.reads, formatter->host.reads, reads * sizeof(Read));
    device->copy(device, formatter->card.bytes, formatter->host.bytes, text_size);
    device->run(device, &formatter->code->measure_records, &formatter->work, reads);
    device->copy(device, formatter->host.starts, formatter->card.starts, reads * sizeof(uint32_t));
}

static void queue_writing(CardFormatter *formatter, uint32_t reads, uint32_t blocks) {
    Device *device = formatter->device;
    device->copy(device, formatter->card.starts, formatter->host.starts, (reads + 1) * sizeof(uint32_t));
    device->run(device, &formatter->code->write_records, &formatter->work, reads);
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
    size_t text_size = 0;
    *piece = (Piece){.reads = {piece->reads.end, host->batch.count}};
    if (!formatter->pinned.data && !pin_arrays(formatter, error))
        return false;
    bool has_results = piece->reads.first > 0 || upload_results(formatter, &host->results, host->batch.count);
    if (has_results && !gather_piece(formatter, host, copied, &piece->reads, &text_size, error))
        return false;
    if (text_size > 0)
        queue_measuring(formatter, host, piece->reads, text_size);
    if (!device->wait(device, error))
        return false;
    uint32_t reads = piece->reads.end - piece->reads.first;
    if (text_size == 0 || !place_records(formatter, reads, &piece->blocks))
        return true;
    queue_writing(formatter, reads, piece->blocks);
    piece->bytes = formatter->host.bytes;
    piece->starts = formatter->host.starts;
    return device->wait(device, error);
}
