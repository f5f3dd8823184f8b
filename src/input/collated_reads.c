#include "collated_reads.h"

#include <pthread.h>
#include <stdlib.h>

#include "batch/bam_record.h"

/* Loads every `threads`th part, each while those before it are taken. */
typedef struct Loader {
    const CollatedReads *reads;
    size_t part;
    pthread_t thread;
    bool is_running, is_loaded;
    Buffer records;
    Error error;
} Loader;

static void *load_part(void *argument) {
    Loader *loader = argument;
    const CollatedReads *reads = loader->reads;
    loader->is_loaded = reads->collator->load(reads->collation, loader->part, (int)(loader - reads->loaders),
                                              &loader->records, &loader->error);
    return NULL;
}

/* Without a thread, the part is loaded when it is taken. */
static void start_loading(CollatedReads *reads, size_t part) {
    Loader *loader = &reads->loaders[part % (size_t)reads->threads];
    loader->reads = reads;
    loader->part = part;
    loader->is_running = part < reads->part_count && pthread_create(&loader->thread, NULL, load_part, loader) == 0;
}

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
    if (!(reads->loaders = allocate_zeroed((size_t)options.threads, sizeof(Loader), error)) ||
        !(reads->collation = collator->open(&options, error)) ||
        !bam_stream_visit(bam, options.threads, add_primaries, reads, error) ||
        !collator->finish(reads->collation, error))
        return false;
    reads->part_count = collator->part_count(reads->collation);
    for (int part = 0; part < options.threads; part++)
        start_loading(reads, (size_t)part);
    return true;
}

bool collated_reads_take(CollatedReads *reads, Buffer *records, Error *error) {
    for (; records->size == 0 && reads->taken < reads->part_count; reads->taken++) {
        Loader *loader = &reads->loaders[reads->taken % (size_t)reads->threads];
        if (loader->is_running)
            pthread_join(loader->thread, NULL);
        else
            (void)load_part(loader);
        loader->is_running = false;
        if (!loader->is_loaded) {
            *error = loader->error;
            return false;
        }
        Buffer spare = *records;
        *records = loader->records;
        loader->records = spare;
        start_loading(reads, reads->taken + (size_t)reads->threads);
    }
    if (reads->taken == reads->part_count)
        collated_reads_free(reads);
    return true;
}

void collated_reads_free(CollatedReads *reads) {
    for (int i = 0; reads->loaders && i < reads->threads; i++) {
        if (reads->loaders[i].is_running)
            pthread_join(reads->loaders[i].thread, NULL);
        buffer_free(&reads->loaders[i].records);
    }
    if (reads->collation)
        reads->collator->close(reads->collation);
    free(reads->loaders);
    reads->collation = NULL;
    reads->loaders = NULL;
}
