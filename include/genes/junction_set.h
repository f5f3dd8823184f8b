/* A JunctionTable that owns its arrays. */
#pragma once
#include "device/device.h"
#include "genes/junctions.h"
#include "support/buffer.h"

/* Zeroed, it is empty. */
typedef struct {
    JunctionTable table;
    Device *device; /* whose memory it is; NULL for the host's */
    char *memory;
    size_t bytes;
} JunctionSet;

/* `list` holds Junctions in any order, and is left in another. Those that stand twice are joined. A junction's strand
 * is its motif's, unless the list gives one and doesn't contradict itself. */
MUST_CHECK bool junction_set_build(JunctionSet *set, Buffer *list, const Reference *reference, Error *error);

/* Copies a set of the host's to `device`, which the copy takes over. Call junction_set_free even after a failure. */
MUST_CHECK bool junction_set_copy(JunctionSet *copy, const JunctionSet *set, Device *device, Error *error);

void junction_set_free(JunctionSet *set);
