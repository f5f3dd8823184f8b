/* One table of junctions, wherever reads are aligned. */
#pragma once
#include "aligners.h"
#include "genes/genes.h"

/* Zeroed, it is empty. It mustn't change while a job that uses it is in flight. */
typedef struct {
    JunctionSet sets[1 + MAX_CARDS]; /* as job_use_junctions takes them */
} SharedJunctions;

/* Of a list as junction_set_build takes it. Call shared_junctions_free even after a failure. */
MUST_CHECK bool share_junctions(SharedJunctions *shared, Buffer *list, const Aligners *aligners, Error *error);

/* The same for an annotation's, which may have no genes. */
MUST_CHECK bool share_annotated_junctions(SharedJunctions *shared, const Genes *genes, int max_intron,
                                          const Aligners *aligners, Error *error);
void shared_junctions_free(SharedJunctions *shared);
