#include "collated_reads.h"

#include <stdlib.h>

#include "batch/bam_record.h"
#include "support/parallel.h"

static bool add_primaries(void *context, BamStretch *stretch, Error *error) {
    const CollatedReads *reads = context;
    Buffer *records = &stretch->records;
    size_t kept = 0;
    for (size_t at = 0, size; at < records->size; at += size) {
        size = record_size(records->data + at);
        if (!record_is_primary(records->data + at))
            continue;
        if (kept < at)
            memmove(records->data + kept, records->data + at, size);
        kept += size;
    }
    records->size = kept;
    return reads->collator->add(reads->collation, stretch->thread, records, stretch->records_before, error);
}

bool collated_reads_start(CollatedReads *reads, BamStream *bam, const Collator *collator, CollationOptions options,
                          Error *error) {
    options.file_bytes = stream_source(bam->stream)->size;
    *reads = (CollatedReads){.collator = collator, .threads = options.threads};
    if (!(reads->loaded = allocate_zeroed((size_t)options.threads, sizeof(Buffer), error)) ||
        !(reads->collation = collator->open(&options, error)) ||
        !bam_stream_visit(bam, options.threads, add_primaries, reads, error) ||
        !collator->finish(reads->collation, error))
        return false;
    reads->part_count = collator->part_count(reads->collation);
    return true;
}

static bool load_part(void *context, size_t item, int thread, Error *error) {
    CollatedReads *reads = context;
    size_t part = reads->taken + item;
    return part >= reads->part_count ||
           reads->collator->load(reads->collation, part, thread, &reads->loaded[item], error);
}

bool collated_reads_take(CollatedReads *reads, Buffer *records, Error *error) {
    for (size_t threads = (size_t)reads->threads; records->size == 0 && reads->taken < reads->part_count;) {
        if (reads->taken % threads == 0 && !parallel_for(reads->threads, threads, load_part, reads, error))
            return false;
        Buffer *loaded = &reads->loaded[reads->taken++ % threads], spare = *records;
        *records = *loaded;
        *loaded = spare;
    }
    if (reads->taken == reads->part_count)
        collated_reads_free(reads);
    return true;
}

void collated_reads_free(CollatedReads *reads) {
    if (reads->collation)
        reads->collator->close(reads->collation);
    for (int i = 0; reads->loaded && i < reads->threads; i++)
        buffer_free(&reads->loaded[i]);
    free(reads->loaded);
    reads->collation = NULL;
    reads->loaded = NULL;
}
