#include "cram_caches.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "layout.h"
#include "output/cram_reference.h"
#include "support/parallel.h"

enum {
    MAX_CACHES = 8,
    COPYING_THREADS = 2, /* one decodes while one writes; the kernel makes more spin for the file's lock */
    MIN_CACHE_BASES = 1 << 15,
    BASES_AT_ONCE = 16 << 20, /* between looks at `stopped` */
};

static const OutputOptions UNSORTED = {.format = FORMAT_CRAM};

struct CramCaches {
    sam_hdr_t *header;
    CramReference copy;
    CramEncoder *holders[MAX_CACHES];
    CramHolders shared;

    pthread_t opener, loader; /* the first starts the second */
    bool has_opener, has_loader, is_open;
    Error error; /* unless they are open */
    atomic_bool stopped;
};

static bool open_caches(CramCaches *caches) {
    if (!cram_reference_fill(&caches->copy, min_int(caches->shared.count, COPYING_THREADS), &caches->error))
        return false;
    for (int i = 0; i < caches->shared.count; i++)
        if (!(caches->holders[i] =
                  cram_encoder_new(&UNSORTED, caches->header, caches->copy.fasta, NULL, &caches->error)))
            return false;
    return true;
}

static bool append_filler(Buffer *records, int contig, Error *error) {
    CramFiller filler = cram_filler(contig);
    return buffer_append(records, &filler, sizeof filler, error);
}

static int first_contig(const CramHolders *shared, int cache) {
    int contig = 0;
    while (contig < (int)shared->reference->contig_count && cram_holder_of(shared, contig) < cache)
        contig++;
    return contig;
}

/* htslib has no call for this. But it keeps every contig that it loads for a file whose records have once returned to
 * an earlier contig, so such records are encoded, and thrown away. */
static bool load_cache(void *context, size_t cache, int thread, Error *error) {
    (void)thread;
    CramCaches *caches = context;
    int contig = first_contig(&caches->shared, (int)cache), end = first_contig(&caches->shared, (int)cache + 1);
    Buffer records = {0};
    bool done =
        end - contig < 2 || (append_filler(&records, contig, error) && append_filler(&records, contig + 1, error));
    for (; done && contig < end && !caches->stopped; records.size = 0) {
        for (int64_t bases = 0; done && contig < end && bases < BASES_AT_ONCE; contig++) {
            bases += caches->shared.reference->contigs[contig].length;
            done = append_filler(&records, contig, error);
        }
        done = done && cram_encode_in_place(caches->holders[cache], &records, error);
    }
    buffer_free(&records);
    return done;
}

static void *load_caches(void *context) {
    CramCaches *caches = context;
    int count = caches->shared.count;
    Error ignored; /* the encoders will meet it again */
    if (!parallel_for(count, (size_t)count, load_cache, caches, &ignored))
        caches->stopped = true;
    return NULL;
}

static void *open_and_load(void *context) {
    CramCaches *caches = context;
    caches->is_open = open_caches(caches);
    caches->has_loader = caches->is_open && pthread_create(&caches->loader, NULL, load_caches, caches) == 0;
    return NULL;
}

CramCaches *cram_caches_start(const OutputOptions *options, const Index *index, sam_hdr_t *header, Error *error) {
    CramCaches *caches = allocate_zeroed(1, sizeof *caches, error);
    if (!caches)
        return NULL;
    const Reference *reference = index_reference(index);
    int count = (int)min_int64(min_int(options->threads, MAX_CACHES), reference->length / MIN_CACHE_BASES + 1);
    caches->header = header;
    caches->shared = (CramHolders){reference, caches->holders, options->sorted ? count : 1, PTHREAD_MUTEX_INITIALIZER};
    if (!cram_reference_create(&caches->copy, index, temporary_folder(options), error)) {
        cram_caches_free(caches);
        return NULL;
    }
    caches->has_opener = options->sorted && pthread_create(&caches->opener, NULL, open_and_load, caches) == 0;
    if (!caches->has_opener)
        caches->is_open = open_caches(caches);
    return caches;
}

static void wait_for_opener(CramCaches *caches) {
    if (caches->has_opener)
        pthread_join(caches->opener, NULL);
    caches->has_opener = false;
}

bool cram_caches_finish(CramCaches *caches, CramEncoder *const *encoders, int count, Error *error) {
    wait_for_opener(caches);
    if (!caches->is_open) {
        *error = caches->error;
        return false;
    }
    for (int i = 0; i < count; i++)
        if (!cram_encoder_share(encoders[i], &caches->shared, error))
            return false;
    return true;
}

void cram_caches_free(CramCaches *caches) {
    if (!caches)
        return;
    caches->stopped = true;
    wait_for_opener(caches);
    if (caches->has_loader)
        pthread_join(caches->loader, NULL);
    for (int i = 0; i < caches->shared.count; i++)
        cram_encoder_free(caches->holders[i]);
    pthread_mutex_destroy(&caches->shared.lock);
    cram_reference_remove(&caches->copy);
    free(caches);
}
