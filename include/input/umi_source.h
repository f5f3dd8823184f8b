/* Where the reads' UMIs are. The reader leaves each in RX. */
#pragma once
#include <stdint.h>

#include "batch/adapter_text.h"

typedef enum { UMI_NONE, UMI_IN_NAME, UMI_IN_TAG, UMI_IN_BASES, UMI_IN_FILE, UMI_IN_ADAPTER } UmiPlace;

enum { MAX_SEGMENTS = 8, REST_OF_READ = 0 };

typedef struct {
    uint16_t kind;   /* T for the template, M for the UMI, B for a sample barcode, S to skip */
    uint16_t length; /* or REST_OF_READ */
} ReadSegment;

/* As fgbio writes it, such as 5M2S+T. A read's has one T, and an adapter's none. It ends with a kind of 0. */
typedef struct {
    ReadSegment segments[MAX_SEGMENTS + 1];
} ReadStructure;

/* Zeroed, there are no UMIs. */
typedef struct {
    UmiPlace place;
    int structure_count;
    ReadStructure structures[2]; /* of read 1 and single reads, and of read 2 */
    const char *path;            /* of the UMIs' own FASTQ file; borrowed */
    AdapterList adapter;         /* the one that holds the UMI; the first structure says where */
} UmiSource;

/* `text` is --umi's value, which the result borrows. */
MUST_CHECK bool umi_source_parse(const char *text, UmiSource *source, Error *error);

/* For UMI_IN_ADAPTER. `text` is --adapter's value, or NULL. */
MUST_CHECK bool umi_source_set_adapters(UmiSource *source, const char *text, Error *error);

/* The bases before the template. */
int template_start(const ReadStructure *structure);

uint32_t umi_structures_checksum(const UmiSource *source);
