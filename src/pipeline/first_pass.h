/* RNA-seq's first pass. The whole input is aligned, whatever the shard, and only the junctions that it crosses are
 * kept. They are tallied in the input's order, so what is learned follows from the input and the options alone. */
#pragma once
#include "run.h"

/* Part of run_start. Sets the run's junctions, and leaves its inputs as it found them. */
MUST_CHECK bool first_pass_run(Run *run, Error *error);
