/* rANS 4x8, the entropy coder of CRAM 3.0, as the specification "CRAM codecs" has it. Order 0 codes each byte by its
 * frequency, and order 1 by its frequency after the byte before it. */
#pragma once
#include "output/cram/rans_rounds.h"
#include "support/buffer.h"

/* One thread's tables. The caller frees the result with free. */
typedef struct Rans Rans;
MUST_CHECK Rans *rans_new(Error *error);

/* Replaces the buffer's bytes with the stream, in whichever order is smaller. `size` is from 1 to 2^30. */
MUST_CHECK bool rans_encode(Rans *rans, const char *text, size_t size, Buffer *out, Error *error);

/* The same in steps, for a stream that rans_in_parallel codes. The first makes only its opening, with the tables. The
 * next two give the codes of the last plan. The last notes the whole stream's size in its opening. */
MUST_CHECK bool rans_plan(Rans *rans, const char *text, size_t size, Buffer *out, Error *error);
size_t rans_table_size(const Rans *rans);
void rans_list_codes(const Rans *rans, RansTable *table);
void rans_state_size(char *stream, size_t size);

/* Of the last stream: the bytes that its tables take, and the bits that some of its input take, not from the first
 * byte. */
size_t rans_table_bytes(const Rans *rans);
size_t rans_bits(const Rans *rans, const char *text, size_t count);
