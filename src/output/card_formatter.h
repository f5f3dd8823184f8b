/* One thread's way of formatting on a card. It sends a batch there piece by piece, and sleeps until each is back. */
#pragma once
#include "batch/card_piece.h"
#include "copied_tags.h"
#include "output/card_formatters.h"
#include "output/format/format_stages.h"

/* What becomes of a piece's records. */
typedef enum { PIECE_RETURNED, PIECE_DEFLATED, PIECE_KEPT } PieceFate;
PieceFate fate_of_pieces(const OutputOptions *options);

/* Of the device's memory, for pieces whose reads have so much text. */
size_t card_formatter_bytes(size_t piece_bytes, PieceFate fate);

/* Takes over `device`, even on failure. `context` is the run's as that sees it. The caller owns the result. */
MUST_CHECK CardFormatter *card_formatter_new(Device *device, const FormatCode *code, const FormatContext *context,
                                             size_t piece_bytes, PieceFate fate, Error *error);

/* Accepts NULL. */
void card_formatter_free(CardFormatter *formatter);

/* Its arrays are the formatter's, and last until the next piece. */
typedef struct {
    ReadSlice reads;
    const CardPiece *kept;  /* when the records stay on the card; else NULL */
    const char *bytes;      /* NULL then, and when the piece is too large for the card and is left to the host */
    uint32_t blocks;        /* with any, the bytes are BGZF blocks, BGZF_MAX_BYTES apart */
    const uint32_t *starts; /* else they are records, and each read's start there; one more marks the end */
} Piece;

/* Formats the piece of the host's batch that follows `piece`, which starts zeroed. */
MUST_CHECK bool card_format_next(CardFormatter *formatter, const FormatContext *host, CopiedTags *copied, Piece *piece,
                                 Error *error);
