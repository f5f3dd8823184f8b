/* Writes the sort's parts as CRAM. Where parts end depends on the threads and the memory, and the file's bytes must
 * not. So the records are encoded in runs of CONTAINER_RECORDS, counted from the file's first. A run that lies across
 * parts is gathered in a "seam", and encoded by the thread that completes it. A thread doesn't wait for a card
 * at the end of a part, so a run may be written at a later part's commit. */
#pragma once
#include "batch/sorted_part.h"
#include "cram_file.h"

/* Borrows the file. The caller owns the result, which must last as long as the consumer is used. */
typedef struct CramParts CramParts;
MUST_CHECK CramParts *cram_parts_new(CramFile *file, int threads, PartConsumer *consumer, Error *error);

/* Accepts NULL. */
void cram_parts_free(CramParts *parts);
