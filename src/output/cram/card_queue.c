#include "card_queue.h"

#include <math.h>
#include <stdlib.h>
#include <zlib.h>

#include "output/cram/load_stages.h"
#include "rans.h"
#include "support/pages.h"

_Static_assert(sizeof(LoadMemory) <= CARD_CODECS_BYTES, "the header states the memory");
_Static_assert(PIECE_BYTES == DEFLATE_THREADS * SLICE_BYTES, "the deflater takes a piece at once");

static const double RETURN_MARGIN = 1.25;

typedef struct {
    Buffer *bodies;
    size_t head_size;
    int end_block;
} QueuedBody;

/* A load, and what stays on the host meanwhile. */
typedef struct {
    Load *load;      /* pinned */
    size_t used;     /* of its bytes */
    size_t returned; /* of those, on the way back */
    Buffer queued;   /* of QueuedBody */
    Buffer openings; /* each body's head, and then those of its rANS streams */
} Shipment;

struct CardCodecs {
    Device *device;
    const LoadKernels *kernels;
    LoadMemory *on_card;
    Pages loads;
    Shipment open, away;
    double shrinking; /* what the last load's bytes came to, as a share of them */
    Rans *rans;
    Buffer tables; /* of one block */
};

static void clear(Shipment *shipment) {
    shipment->load->block_count = shipment->load->piece_count = 0;
    shipment->used = shipment->returned = shipment->queued.size = shipment->openings.size = 0;
}

/* Returns where they start, or -1. */
static int claim_bytes(Shipment *shipment, size_t size) {
    size_t start = shipment->used;
    if (size > LOAD_BYTES - start)
        return -1;
    shipment->used += (size + LOAD_ALIGNMENT - 1) / LOAD_ALIGNMENT * LOAD_ALIGNMENT;
    return (int)start;
}

static bool add_rans_table(CardCodecs *codecs, const Buffer *bytes, LoadBlock *block, Error *error) {
    Shipment *open = &codecs->open;
    if (!rans_plan(codecs->rans, bytes->data, bytes->size, &codecs->tables, error))
        return false;
    block->rans_opening = (int)codecs->tables.size;
    if ((block->table = claim_bytes(open, rans_table_size(codecs->rans))) >= 0)
        rans_list_codes(codecs->rans, (RansTable *)(open->load->bytes + block->table));
    return buffer_append(&open->openings, codecs->tables.data, codecs->tables.size, error);
}

static bool add_block(CardCodecs *codecs, ColumnBlock column, bool *fits, Error *error) {
    Load *load = codecs->open.load;
    size_t size = column.bytes->size;
    LoadBlock block = {.id = column.id, .start = claim_bytes(&codecs->open, size), .first_piece = load->piece_count};
    if (block.start >= 0 && column.codec == CODEC_RANS_OR_GZIP && !add_rans_table(codecs, column.bytes, &block, error))
        return false;
    size_t pieces = (size_t)load->piece_count + (size + PIECE_BYTES - 1) / PIECE_BYTES;
    if (!(*fits = block.start >= 0 && block.table >= 0 && pieces <= LOAD_PIECES))
        return true;
    memcpy(load->bytes + block.start, column.bytes->data, size);
    block.size = (int)size;
    for (int offset = 0; offset < block.size; offset += PIECE_BYTES)
        load->pieces[load->piece_count++] = (LoadPiece){.block = load->block_count, .offset = offset};
    block.end_piece = load->piece_count;
    load->blocks[load->block_count++] = block;
    return true;
}

/* Adds all of the draft or nothing. */
static bool add_draft(CardCodecs *codecs, const Draft *draft, Buffer *bodies, bool *fits, Error *error) {
    Shipment *open = &codecs->open;
    Load *load = open->load;
    size_t used = open->used, openings = open->openings.size, size = 0;
    int blocks = load->block_count, pieces = load->piece_count;
    for (size_t i = 0; i < draft_block_count(draft); i++)
        size += draft_block(draft, i).bytes->size;
    *fits = used + size <= LOAD_BYTES;
    if (!buffer_append(&open->openings, draft->head.bytes.data, draft->head.bytes.size, error))
        return false;
    for (size_t i = 0; *fits && i < draft_block_count(draft); i++)
        if (!add_block(codecs, draft_block(draft, i), fits, error))
            return false;
    if (*fits)
        return buffer_append(&open->queued, &(QueuedBody){bodies, draft->head.bytes.size, load->block_count},
                             sizeof(QueuedBody), error);
    open->used = used;
    open->openings.size = openings;
    load->block_count = blocks;
    load->piece_count = pieces;
    return true;
}

/* Completes the block's smallest form, which lies at `*next`, and moves that past it. */
static CompressedBlock close_stream(const Load *load, const LoadBlock *block, const char *rans_opening, char **next) {
    BlockChoice choice = smallest_form(load, block);
    char *bytes = *next;
    *next += choice.size;
    if (choice.method == METHOD_RANS) {
        memcpy(bytes, rans_opening, (size_t)block->rans_opening);
        rans_state_size(bytes, (size_t)choice.size);
    } else if (choice.method == METHOD_GZIP) {
        uint32_t closing[] = {0, (uint32_t)block->size};
        for (const LoadPiece *piece = load->pieces + block->first_piece; piece < load->pieces + block->end_piece;
             piece++)
            closing[0] = (uint32_t)crc32_combine(closing[0], piece->crc, piece_size(block, piece));
        memcpy(bytes, GZIP_OPENING, GZIP_OPENING_BYTES);
        memcpy(bytes + choice.size - sizeof closing, closing, sizeof closing);
    }
    return (CompressedBlock){choice.method, bytes, (size_t)choice.size};
}

static void queue_return(CardCodecs *codecs, Shipment *shipment, size_t end) {
    codecs->device->copy(codecs->device, shipment->load->bytes + shipment->returned,
                         codecs->on_card->smallest_forms + shipment->returned, end - shipment->returned);
    shipment->returned = end;
}

/* A little more is asked back than the last load suggests, so a second trip is rare. */
static bool wait_for_load(CardCodecs *codecs, Shipment *away, Error *error) {
    if (!codecs->device->wait(codecs->device, error))
        return false;
    size_t size = (size_t)smallest_form_start(away->load, away->load->block_count);
    codecs->shrinking = (double)size / (double)(away->used + 1);
    if (size <= away->returned)
        return true;
    queue_return(codecs, away, size);
    return codecs->device->wait(codecs->device, error);
}

/* Waits for the load that is away, and appends its bodies. */
static bool receive(CardCodecs *codecs, Error *error) {
    Shipment *away = &codecs->away;
    if (away->queued.size > 0 && !wait_for_load(codecs, away, error))
        return false;
    const char *opening = away->openings.data;
    const LoadBlock *block = away->load->blocks;
    char *next = (char *)away->load->bytes;
    for (size_t i = 0; i < away->queued.size / sizeof(QueuedBody); i++) {
        QueuedBody queued = ((const QueuedBody *)away->queued.data)[i];
        BodyWriter body = body_start(queued.bodies, opening, queued.head_size);
        for (opening += queued.head_size; block < away->load->blocks + queued.end_block;
             opening += block++->rans_opening)
            body_add_block(&body, block->id, close_stream(away->load, block, opening, &next), (size_t)block->size);
        if (!body_end(&body, error))
            return false;
    }
    clear(away);
    return true;
}

static void run_kernels(CardCodecs *codecs, Shipment *shipment) {
    Device *device = codecs->device;
    Load *load = shipment->load;
    size_t size = offsetof(Load, bytes) + shipment->used;
    uint32_t blocks = (uint32_t)load->block_count, pieces = (uint32_t)load->piece_count;
    device->copy(device, &codecs->on_card->load, load, size);
    device->run(device, &codecs->kernels->code, (const void *)&codecs->on_card, LOAD_DEFLATERS + blocks);
    device->run(device, &codecs->kernels->place, (const void *)&codecs->on_card, pieces);
    device->copy(device, load, &codecs->on_card->load, offsetof(Load, bytes));
    queue_return(codecs, shipment, (size_t)(fmin(RETURN_MARGIN * codecs->shrinking, 1) * (double)shipment->used));
}

static bool send(CardCodecs *codecs, Error *error) {
    if (codecs->open.queued.size == 0)
        return true;
    if (!receive(codecs, error))
        return false;
    Shipment full = codecs->open;
    codecs->open = codecs->away;
    codecs->away = full;
    run_kernels(codecs, &codecs->away);
    return true;
}

bool card_queue_add(CardCodecs *codecs, const Draft *draft, Buffer *bodies, bool *fits, Error *error) {
    if (!add_draft(codecs, draft, bodies, fits, error) ||
        (!*fits && (!send(codecs, error) || !add_draft(codecs, draft, bodies, fits, error))))
        return false;
    if (!*fits)
        return receive(codecs, error);
    bool is_idle = false;
    return codecs->device->poll(codecs->device, &is_idle, error) && (!is_idle || send(codecs, error));
}

static bool has_body_for(const Shipment *shipment, const Buffer *bodies) {
    for (size_t i = 0; i < shipment->queued.size / sizeof(QueuedBody); i++)
        if (((const QueuedBody *)shipment->queued.data)[i].bodies == bodies)
            return true;
    return false;
}

bool card_queue_owes(const CardCodecs *codecs, const Buffer *bodies) {
    return has_body_for(&codecs->away, bodies) || has_body_for(&codecs->open, bodies);
}

bool card_queue_finish(CardCodecs *codecs, Error *error) {
    return send(codecs, error) && receive(codecs, error);
}

void card_queue_discard(CardCodecs *codecs) {
    Error again; /* the device keeps a failure for its next user */
    (void)codecs->device->wait(codecs->device, &again);
    clear(&codecs->open);
    clear(&codecs->away);
}

/* CUDA takes memory for a kernel's code and stack only when it first runs. */
static bool try_out(CardCodecs *codecs, Error *error) {
    Buffer byte = {"", 1, 1};
    bool fits = false;
    if (!add_block(codecs, (ColumnBlock){&byte, 0, CODEC_GZIP}, &fits, error))
        return false;
    run_kernels(codecs, &codecs->open);
    card_queue_discard(codecs);
    return codecs->device->wait(codecs->device, error);
}

static bool take_memory(CardCodecs *codecs, Error *error) {
    if (!(codecs->rans = rans_new(error)) || !pages_reserve(&codecs->loads, 2 * sizeof(Load), error))
        return false;
    codecs->open.load = codecs->loads.data;
    codecs->away.load = codecs->open.load + 1;
    if (codecs->device->is_gpu)
        pin_memory(codecs->loads.data, 2 * sizeof(Load));
    return (codecs->on_card = codecs->device->allocate(codecs->device, sizeof(LoadMemory), error)) != NULL;
}

CardCodecs *card_codecs_new(Device *device, const LoadKernels *kernels, Error *error) {
    CardCodecs *codecs = allocate_zeroed(1, sizeof *codecs, error);
    if (!codecs) {
        device_free(device);
        return NULL;
    }
    codecs->device = device;
    codecs->kernels = kernels;
    if (take_memory(codecs, error) && try_out(codecs, error))
        return codecs;
    card_codecs_free(codecs);
    return NULL;
}

static void shipment_free(Shipment *shipment) {
    buffer_free(&shipment->queued);
    buffer_free(&shipment->openings);
}

void card_codecs_free(CardCodecs *codecs) {
    if (!codecs)
        return;
    codecs->device->release(codecs->device, codecs->on_card);
    device_free_pinned(codecs->device, &codecs->loads);
    device_free(codecs->device);
    shipment_free(&codecs->open);
    shipment_free(&codecs->away);
    buffer_free(&codecs->tables);
    free(codecs->rans);
    free(codecs);
}
