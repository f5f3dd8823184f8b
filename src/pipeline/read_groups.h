/* Which read groups a run's records have: the options', those of BAM and CRAM files, or for a sheet's row both joined.
 */
#pragma once
#include "run.h"

/* Fills the run's header lines, tells each input and its reader which groups its reads have, and readies its insert
 * models for those. It comes before any read is parsed, and may wait for a pipe's first bytes. */
MUST_CHECK bool gather_header_lines(Run *run, Error *error);
