/* RNA-seq's first pass. The whole input is aligned, whatever the shard, and only the junctions that it crosses are
 * kept. They are tallied in the input's order, so what is learned follows from the input and the options alone. */
#pragma once
#include "flow.h"
#include "genes/crossings.h"

/* Between run_read_openings and run_start. Sets the run's junctions, and leaves its inputs as it found them. */
MUST_CHECK bool first_pass_run(struct Run *run, Error *error);

/* For a worker, in place of encoding. */
MUST_CHECK bool first_pass_list(Parcel *parcel, const BatchResults *results, Error *error);

/* For the writer, in place of writing. */
MUST_CHECK bool first_pass_add(const Parcel *parcel, Error *error);
