/* The records of one container, taken apart into CRAM's data series. Nothing here is compressed. */
#pragma once
#include "batch/bam_record.h"
#include "column.h"
#include "index/index.h"
#include "tag_columns.h"

enum { CONTAINER_RECORDS = 10000 }; /* at most, as samtools has it */

/* How a series holds its values: in ITF-8, as single bytes, or as texts that end in a NUL. */
typedef enum { VALUES_NUMBERS, VALUES_BYTES, VALUES_TEXTS } ValueKind;

/* With the specification's keys. */
#define CRAM_SERIES(X)                                                                                                 \
    X(BAM_FLAGS, "BF", NUMBERS)                                                                                        \
    X(CRAM_FLAGS, "CF", NUMBERS)                                                                                       \
    X(CONTIG, "RI", NUMBERS)                                                                                           \
    X(READ_LENGTH, "RL", NUMBERS)                                                                                      \
    X(POSITION, "AP", NUMBERS)                                                                                         \
    X(READ_GROUP, "RG", NUMBERS)                                                                                       \
    X(NAME, "RN", TEXTS)                                                                                               \
    X(MATE_FLAGS, "MF", NUMBERS)                                                                                       \
    X(MATE_CONTIG, "NS", NUMBERS)                                                                                      \
    X(MATE_POSITION, "NP", NUMBERS)                                                                                    \
    X(TEMPLATE_LENGTH, "TS", NUMBERS)                                                                                  \
    X(RECORDS_TO_MATE, "NF", NUMBERS)                                                                                  \
    X(TAG_LINE, "TL", NUMBERS)                                                                                         \
    X(FEATURE_COUNT, "FN", NUMBERS)                                                                                    \
    X(FEATURE_CODE, "FC", BYTES)                                                                                       \
    X(FEATURE_POSITION, "FP", NUMBERS)                                                                                 \
    X(SUBSTITUTION, "BS", BYTES)                                                                                       \
    X(INSERTION, "IN", TEXTS)                                                                                          \
    X(SOFT_CLIP, "SC", TEXTS)                                                                                          \
    X(DELETION, "DL", NUMBERS)                                                                                         \
    X(SKIP, "RS", NUMBERS)                                                                                             \
    X(PADDING, "PD", NUMBERS)                                                                                          \
    X(HARD_CLIP, "HC", NUMBERS)                                                                                        \
    X(MAPQ, "MQ", NUMBERS)                                                                                             \
    X(BASE, "BA", BYTES)                                                                                               \
    X(QUALITY, "QS", BYTES)

#define SERIES_NAME(name, key, kind) SERIES_##name,
typedef enum { CRAM_SERIES(SERIES_NAME) SERIES_COUNT } Series;

/* The bits of CF. */
enum { CRAM_HAS_QUALITIES = 1, CRAM_DETACHED = 2, CRAM_MATE_FOLLOWS = 4, CRAM_LACKS_BASES = 8 };

enum { SEVERAL_CONTIGS = -2 };

/* What a container's records cover of one contig, counted from 0. */
typedef struct {
    int32_t contig, start, end;
} CramSpan;

/* Zeroed, with the index and the read groups set, it is empty. */
typedef struct {
    const Index *index;
    const ReadGroupNumbers *read_groups;
    bool is_sorted;

    Column series[SERIES_COUNT];
    TagColumns tags;
    int count;
    uint64_t bases;
    Column spans; /* of CramSpan; for sorted records only */

    int32_t last_position;
    struct Mates *mates;
} Columns;

/* For up to CONTAINER_RECORDS. A mapped record has at most MAX_READ_LENGTH bases, a CIGAR that fits them, and lies
 * within its contig. */
MUST_CHECK bool columns_add(Columns *columns, const char *record, Error *error);

/* After the last record. */
MUST_CHECK bool columns_complete(Columns *columns, Error *error);

/* The container's contig, -1 or SEVERAL_CONTIGS, and for a contig its span. Unsorted records count as on several, so
 * that no reader needs the checksum of a whole contig for them. */
CramSpan columns_span(const Columns *columns);

/* Keeps the memory. */
void columns_clear(Columns *columns);
void columns_free(Columns *columns);
