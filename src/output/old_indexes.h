/* The indexes that readers would find for an earlier file at the alignments' path, and trust for the new one. */
#pragma once
#include "destination.h"
#include "output/output_options.h"
#include "support/buffer.h"

/* Fills the empty `list` with the paths of those that exist, each with a NUL. It looks beside the file and beside every
 * link that leads to it. The caller frees the list, even after a failure. */
MUST_CHECK bool list_old_indexes(const Destination *alignments, const OutputOptions *options, Buffer *list,
                                 Error *error);
