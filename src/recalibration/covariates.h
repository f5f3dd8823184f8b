/* What a base's chance of being wrong is taken to depend on, besides its read group: its quality, its cycle, and its
 * context, which is the base itself and the one sequenced before it. */
#pragma once
#include "batch/bam_record.h"
#include "recalibration/recalibration.h"
#include "support/avx2.h"
#include "support/limits.h"

enum {
    QUALITIES = MAX_BASE_QUALITY + 1,
    MATES = 2,
    CONTEXTS = 16,   /* four times the earlier base, plus this one */
    NO_CONTEXT = 16, /* a bit of a base that isn't A, C, G or T, and of the contexts that hold one */
    NO_CONTEXT_PLANE = 4,
    CONTEXT_CODES = 32,
    LOW_TAIL_QUALITY = 2, /* bases of at most this at a read's ends make no context */
};

/* The compiler's own vectors, of a size that every CPU has. */
typedef uint8_t Bytes __attribute__((vector_size(16)));

static inline Bytes load_bytes(const uint8_t *from) {
    Bytes bytes;
    memcpy(&bytes, from, sizeof bytes);
    return bytes;
}

static inline void store_bytes(uint8_t *to, Bytes bytes) {
    memcpy(to, &bytes, sizeof bytes);
}

#ifdef __x86_64__
/* The same bit of each of 64 bytes. */
AVX2_CODE static inline uint64_t plane_with_avx2(const uint8_t *bytes, int plane) {
    uint64_t first = top_bits(_mm256_slli_epi16(load_vector(bytes), 7 - plane));
    return first | (uint64_t)top_bits(_mm256_slli_epi16(load_vector(bytes + AVX2_BYTES), 7 - plane)) << AVX2_BYTES;
}
#endif

enum { COVARIATE_SLACK = 64 }; /* loops work on whole vectors and words */

/* Of a record's bases from `begin` to `end`, as if it had no others. The arrays are in SEQ's order, from its start. */
typedef struct {
    int begin, end;
    int mate;                    /* 1 for read 2 */
    int first_cycle, cycle_step; /* of the base at `begin`, from 0; and 1 or -1 */
    uint8_t *bases;              /* in `padded_bases`, so that the first has one before it */
    uint8_t padded_bases[MAX_READ_LENGTH + 2 * COVARIATE_SLACK];
    uint8_t contexts[MAX_READ_LENGTH + COVARIATE_SLACK];
    uint8_t qualities[MAX_READ_LENGTH + COVARIATE_SLACK]; /* 0 for those that are never recalibrated */
} Covariates;

static inline bool has_qualities(const char *record) {
    return record_core(record).length > 0 && *record_qualities(record) != MISSING_QUALITY;
}

/* The record has at most MAX_READ_LENGTH bases, and the range isn't empty. */
void find_covariates(Covariates *covariates, const char *record, int begin, int end);
