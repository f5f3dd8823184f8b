/* The card's two stages for a Load. An item of either has DEFLATE_THREADS threads. */
#pragma once
#include "output/cram/block_load.h"
#include "output/cram/rans_rounds.h"
#include "output/deflate/block.h"

enum {
    PIECE_GROWTH = 16,      /* at most: a stored block's header, or an empty block after it */
    DEFLATE_OVERREAD = 256, /* past its input */
    EMPTY_BLOCK_BITS = 3,   /* before the padding and the sizes of an empty stored block */
    EMPTY_BLOCK_SIZES = 4,
};

/* It need not be cleared. Each codec's stream lies where its input does in the load. */
typedef struct {
    Load load;
    uint8_t slack[DEFLATE_OVERREAD];
    uint8_t rans[LOAD_BYTES];
    uint8_t deflated[LOAD_BYTES + LOAD_PIECES * PIECE_GROWTH];
    union {
        DeflateScratch scratch[LOAD_DEFLATERS]; /* for the first stage */
        uint8_t smallest_forms[LOAD_BYTES];     /* from the second */
    };
} LoadMemory;

typedef union {
    DeflateShared deflate;
    RansShared rans;
} LoadShared;

HOST_DEVICE uint8_t *deflated_piece(LoadMemory *memory, int number) {
    const LoadPiece *piece = &memory->load.pieces[number];
    return &memory->deflated[memory->load.blocks[piece->block].start + piece->offset + number * PIECE_GROWTH];
}

/* The first `kept` of `size` bytes are the BGZF block's own. Any others end an empty stored block. */
HOST_DEVICE void take_deflated(const DeflateScratch *scratch, int kept, int size, bool is_last, uint8_t *out,
                               int thread) {
    const volatile uint8_t *bytes = (const uint8_t *)scratch->output + BGZF_HEADER_BYTES; /* atomics wrote them */
    for (int at = thread; at < size; at += DEFLATE_THREADS) {
        int byte = at < kept ? bytes[at] : at < size - 2 ? 0 : 0xff;
        out[at] = (uint8_t)(at == 0 && !is_last ? byte & ~1 : byte);
    }
}

/* Readers take one gzip member a block, so the pieces must join into one stream. All but the last lose the mark of a
 * final DEFLATE block, and an empty stored block brings them to a whole byte. */
HOST_DEVICE void deflate_piece(LoadMemory *memory, int number, DeflateScratch *scratch, DeflateShared *shared) {
    LoadPiece *piece = &memory->load.pieces[number];
    const LoadBlock *block = &memory->load.blocks[piece->block];
    DeflateInput input = {(const uint32_t *)&memory->load.bytes[block->start + piece->offset],
                          piece_size(block, piece)};
    int kept = deflate_in_parallel(input, scratch, shared) - BGZF_HEADER_BYTES - GZIP_TRAILER_BYTES, size = kept;
    bool is_last = number + 1 == block->end_piece, is_stored = kept == STORED_HEADER_BYTES + input.size;
    if (!is_last && !is_stored) {
        int end = slice_place(&shared->codes, DEFLATE_THREADS) + shared->codes.literals.bits[END_OF_BLOCK];
        size = (end + EMPTY_BLOCK_BITS + 7) / 8 - BGZF_HEADER_BYTES + EMPTY_BLOCK_SIZES;
    }
    ALL_THREADS(take_deflated(scratch, kept, size, is_last, deflated_piece(memory, number), thread));
    ALL_THREADS(thread == 0 ? (void)(piece->deflated = size, piece->crc = shared->crc) : (void)0);
}

HOST_DEVICE void code_with_rans(LoadMemory *memory, LoadBlock *block, RansShared *shared) {
    const uint8_t *bytes = memory->load.bytes;
    RansInput input = {(const RansTable *)(bytes + block->table), bytes + block->start, block->size};
    int size = block->rans_opening ? rans_in_parallel(input, memory->rans + block->start, shared) : 0;
    ALL_THREADS(thread == 0 ? (void)(block->rans_stream = size) : (void)0);
}

/* Both codecs are in one stage, so that the deflating is done while the longest rANS stream is. */
HOST_DEVICE void code_load(LoadMemory *memory, LoadShared *shared, int item) {
    if (item >= LOAD_DEFLATERS) {
        code_with_rans(memory, &memory->load.blocks[item - LOAD_DEFLATERS], &shared->rans);
        return;
    }
    for (int piece = item; piece < memory->load.piece_count; piece += LOAD_DEFLATERS)
        deflate_piece(memory, piece, &memory->scratch[item], &shared->deflate);
}

HOST_DEVICE void copy_together(uint8_t *__restrict__ to, const uint8_t *__restrict__ from, int size, int thread) {
    for (int at = thread; at < size; at += DEFLATE_THREADS)
        to[at] = from[at];
}

/* Copies a piece's share of its block's smallest form. */
HOST_DEVICE void place_piece(LoadMemory *memory, int number) {
    Load *load = &memory->load;
    const LoadPiece *piece = &load->pieces[number];
    const LoadBlock *block = &load->blocks[piece->block];
    uint8_t *place = memory->smallest_forms + smallest_form_start(load, piece->block);
    BlockMethod method = smallest_form(load, block).method;
    if (method == METHOD_RAW) {
        const uint8_t *bytes = load->bytes + block->start + piece->offset;
        ALL_THREADS(copy_together(place + piece->offset, bytes, piece_size(block, piece), thread));
    } else if (method == METHOD_GZIP) {
        place += GZIP_OPENING_BYTES + deflated_size(load, block, number);
        ALL_THREADS(copy_together(place, deflated_piece(memory, number), piece->deflated, thread));
    } else if (piece->offset < block->rans_stream) {
        const uint8_t *stream = memory->rans + block->start + block->size - block->rans_stream;
        int size = min_int(block->rans_stream - piece->offset, PIECE_BYTES);
        ALL_THREADS(copy_together(place + block->rans_opening + piece->offset, stream + piece->offset, size, thread));
    }
}
