/* Brings each template's BAM records together, whatever order they come in, within a memory bound.
 *
 * Templates come out in the order of a hash of their names, so any stretch of them is a fair sample of the whole, and
 * the order doesn't depend on the memory or the threads. Within one, records that lack their primary record come first.
 * Then read 1's primary, supplementary and secondary records are followed by read 2's. Mates that
 * are named NAME.1 and NAME.2, or so with _ or /, both become NAME. */
#pragma once
#include "batch/collator.h"

/* A record's number is its file's, and below that its own in the file. */
enum { COLLATION_FILE_SHIFT = 48, COLLATION_FILES = 1 << (64 - COLLATION_FILE_SHIFT) };

/* The functions below. */
extern const Collator COLLATOR;

/* The caller owns the result. */
MUST_CHECK Collation *collation_new(const CollationOptions *options, Error *error);
void collation_free(Collation *collation);

/* Makes collation_load fail on a read that comes twice. `paths` are borrowed, and go by the files' numbers. */
void collation_refuse_repeats(Collation *collation, const char *const *paths);

/* The records are numbered from `first_number`, which orders those of one name. May move the buffer's data. No two
 * calls may run with the same `thread` at once. */
MUST_CHECK bool collation_add(Collation *collation, int thread, Buffer *records, uint64_t first_number, Error *error);

/* After the last collation_add: cuts the templates into parts. */
MUST_CHECK bool collation_finish(Collation *collation, Error *error);

size_t collation_part_count(const Collation *collation);

/* `part` may be the count of parts. */
uint64_t collation_records_before(const Collation *collation, size_t part);

/* Replaces the contents of `records`, and leaves RECORD_SLACK after them. No two calls may run with the same `thread`
 * at once. */
MUST_CHECK bool collation_load(Collation *collation, size_t part, int thread, Buffer *records, Error *error);
