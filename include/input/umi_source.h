/* Where the reads' UMIs are. The reader leaves each in RX. */
#pragma once
#include <stdint.h>

#include "support/error.h"

typedef enum { UMI_NONE, UMI_IN_NAME, UMI_IN_TAG, UMI_IN_BASES, UMI_IN_FILE } UmiPlace;

enum { MAX_SEGMENTS = 8, REST_OF_READ = 0 };

typedef struct {
    uint16_t kind;   /* T for the template, M for the UMI, B for a sample barcode, S to skip */
    uint16_t length; /* or REST_OF_READ */
} Segment;

/* As fgbio writes it, such as 5M2S+T. It has one T, and ends with a kind of 0. */
typedef struct {
    Segment segments[MAX_SEGMENTS + 1];
} ReadStructure;

/* Zeroed, there are no UMIs. */
typedef struct {
    UmiPlace place;
    int structure_count;
    ReadStructure structures[2]; /* of read 1 and single reads, and of read 2 */
    const char *path;            /* of the UMIs' own FASTQ file; borrowed */
} UmiSource;

/* `text` is --umi's value, which the result borrows. */
MUST_CHECK bool umi_source_parse(const char *text, UmiSource *source, Error *error);

uint32_t umi_structures_checksum(const UmiSource *source);
