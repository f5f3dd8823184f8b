/* CRAM's blocks on their way to a card and back. The card codes each with rANS and also deflates it, and only the
 * smallest form of each comes back. The host puts what opens and closes a stream around it. */
#pragma once
#include "device/device.h"
#include "support/bgzf_format.h"
#include "support/portable.h"

/* The specification's numbers. */
typedef enum { METHOD_RAW = 0, METHOD_GZIP = 1, METHOD_RANS = 4 } BlockMethod;

enum {
    LOAD_BYTES = 9 << 20, /* four containers of 2x150 reads, so the host takes longer to fill one than the card needs */
    LOAD_PIECES = 1024,
    LOAD_ALIGNMENT = 16,
    PIECE_BYTES = 0xff00, /* the most that is deflated at once */
    LOAD_DEFLATERS = 24,  /* those of 16 threads nearly fill an H100 */
    GZIP_OPENING_BYTES = 10,
};

#define GZIP_OPENING "\x1f\x8b\x08\0\0\0\0\0\0\xff" /* with no name and no time */

typedef struct {
    int32_t id;
    int start, size;  /* among the load's bytes */
    int table;        /* where its RansTable lies there */
    int rans_opening; /* the size of what the host puts before that stream; 0 if rANS is not tried */
    int first_piece, end_piece;
    int rans_stream; /* from the card: its size, or 0 for none */
} LoadBlock;

typedef struct {
    int block, offset; /* in that block */
    int deflated;      /* from the card: the size */
    uint32_t crc;      /* likewise */
} LoadPiece;

/* The same on both sides. Only the bytes in use travel. On the way back, they are the blocks' smallest forms. */
typedef struct {
    int block_count, piece_count;
    LoadBlock blocks[LOAD_PIECES];
    LoadPiece pieces[LOAD_PIECES];
    alignas(LOAD_ALIGNMENT) uint8_t bytes[LOAD_BYTES];
} Load;

HOST_DEVICE int piece_size(const LoadBlock *block, const LoadPiece *piece) {
    return min_int(block->size - piece->offset, PIECE_BYTES);
}

/* Of the block's pieces before `end`. */
HOST_DEVICE int deflated_size(const Load *load, const LoadBlock *block, int end) {
    int size = 0;
    for (int piece = block->first_piece; piece < end; piece++)
        size += load->pieces[piece].deflated;
    return size;
}

typedef struct {
    BlockMethod method;
    int size; /* with what the host adds */
} BlockChoice;

HOST_DEVICE BlockChoice smallest_form(const Load *load, const LoadBlock *block) {
    const BlockChoice raw = {METHOD_RAW, block->size}, rans = {METHOD_RANS, block->rans_opening + block->rans_stream};
    const BlockChoice gzip = {METHOD_GZIP,
                              GZIP_OPENING_BYTES + deflated_size(load, block, block->end_piece) + GZIP_TRAILER_BYTES};
    BlockChoice best = block->rans_stream && rans.size < raw.size ? rans : raw;
    return gzip.size < best.size ? gzip : best;
}

/* Where the block's smallest form comes back. For the end of the blocks, that is the size of them all. */
HOST_DEVICE int smallest_form_start(const Load *load, int block) {
    int start = 0;
    for (int earlier = 0; earlier < block; earlier++)
        start += smallest_form(load, &load->blocks[earlier]).size;
    return start;
}

/* The argument of each is a pointer to the LoadMemory of load_stages.h. */
typedef struct {
    Kernel code;  /* its items are the LOAD_DEFLATERS, and then the blocks */
    Kernel place; /* its items are the pieces */
} LoadKernels;

#ifdef __cplusplus
extern "C" {
#endif

extern const LoadKernels load_kernels_gpu;

#ifdef __cplusplus
}
#endif
