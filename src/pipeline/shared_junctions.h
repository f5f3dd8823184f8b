/* One table of junctions, wherever reads are aligned. */
#pragma once
#include "aligners.h"

/* Zeroed, it is empty. It mustn't change while a job that uses it is in flight. */
typedef struct {
    JunctionSet sets[1 + MAX_CARDS]; /* as job_use_junctions takes them */
} SharedJunctions;

/* Of a list as junction_set_build takes it. Call shared_junctions_free even after a failure. */
MUST_CHECK bool share_junctions(SharedJunctions *shared, Buffer *list, const Aligners *aligners, Error *error);

/* The same for those of an annotation that aren't too long. */
MUST_CHECK bool share_annotated_junctions(SharedJunctions *shared, const JunctionTable *annotated, int max_intron,
                                          const Aligners *aligners, Error *error);

/* Continues a CRC-32. */
uint32_t checksum_junctions(uint32_t checksum, const SharedJunctions *shared);
void shared_junctions_free(SharedJunctions *shared);
