/* How a reader reaches the sort's collation, which sort/collate.h describes. */
#pragma once
#include <stdint.h>

#include "support/buffer.h"

typedef struct {
    size_t memory;      /* in bytes */
    const char *folder; /* for temporary files; borrowed */
    int threads;
    int64_t file_bytes; /* of the compressed input, or negative if unknown; it only bears on the speed */
} CollationOptions;

typedef struct Collation Collation;

typedef struct {
    Collation *(*open)(const CollationOptions *options, Error *error);
    bool (*add)(Collation *collation, int thread, Buffer *records, uint64_t first_number, Error *error);
    bool (*finish)(Collation *collation, Error *error);
    size_t (*part_count)(const Collation *collation);
    bool (*load)(Collation *collation, size_t part, int thread, Buffer *records, Error *error);
    void (*close)(Collation *collation);
} Collator;
