/* Which of the new junctions that a first pass has seen are believed. */
#pragma once
#include "genes/crossings.h"

/* The first pass's tally holds at most so many, in 160 MB. A deep human sample has under a million. */
enum { MAX_CANDIDATE_JUNCTIONS = 1 << 21 };

/* Sorts the tally, and appends a Junction to `list` for each that is annotated or accepted, with its support. */
MUST_CHECK bool learn_junctions(JunctionTally *tally, const JunctionTable *annotated, const Reference *reference,
                                Buffer *list, Error *error);
