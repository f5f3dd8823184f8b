/* Brings the text of a piece's reads to a card. FASTQ records that lie in pinned memory go from there, a run of
 * neighbours at a time. The host gathers the fields of any others. */
#pragma once
#include "copied_tags.h"
#include "device/device.h"

enum { TEXT_AREAS = 3 }; /* on the card: one for what is gathered, and one for each file of a pair */

typedef struct {
    Device *device;
    size_t room;    /* for all of a piece's text */
    char *gathered; /* the host's, with that room */
    char *areas;    /* the card's, each with that room */
    Read *reads;    /* the host's; their offsets are into the areas */
} PieceText;

/* Takes the fragments from `slice->first` on, while they fit and end by `slice->end`, and moves that end to theirs. The
 * read group's ID comes before them. Queues the copies of the text. When even the first fragment doesn't fit, the slice
 * has that alone, and `*fits` is false. */
MUST_CHECK bool send_piece_text(const PieceText *piece, const FormatContext *host, CopiedTags *copied, ReadSlice *slice,
                                bool *fits, Error *error);
