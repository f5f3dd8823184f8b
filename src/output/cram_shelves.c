#include "cram_shelves.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "layout.h"
#include "output/cram_reference.h"
#include "support/parallel.h"

enum {
    MAX_SHELVES = 8,
    MIN_SHELF_BASES = 1 << 15,
    BASES_AT_ONCE = 16 << 20, /* between looks at `stopped` */
};

static const OutputOptions UNSORTED = {.format = FORMAT_CRAM};

struct CramShelves {
    sam_hdr_t *header;
    CramReference copy;
    CramEncoder *holders[MAX_SHELVES];
    CramHolders shared;

    pthread_t opener, loader; /* the first starts the second */
    bool has_opener, has_loader, is_open;
    Error error; /* unless they are open */
    atomic_bool stopped;
};

static bool open_shelves(CramShelves *shelves) {
    if (!cram_reference_fill(&shelves->copy, shelves->shared.count, &shelves->error))
        return false;
    for (int i = 0; i < shelves->shared.count; i++)
        if (!(shelves->holders[i] =
                  cram_encoder_new(&UNSORTED, shelves->header, shelves->copy.fasta, NULL, &shelves->error)))
            return false;
    return true;
}

static bool append_filler(Buffer *records, int contig, Error *error) {
    CramFiller filler = cram_filler(contig);
    return buffer_append(records, &filler, sizeof filler, error);
}

static int first_contig(const CramHolders *shared, int shelf) {
    int contig = 0;
    while (contig < (int)shared->reference->contig_count && cram_holder_of(shared, contig) < shelf)
        contig++;
    return contig;
}

/* htslib has no call for this. But it keeps every contig that it loads for a file whose records have once returned to
 * an earlier contig, so such records are encoded, and thrown away. */
static bool load_shelf(void *context, size_t shelf, int thread, Error *error) {
    (void)thread;
    CramShelves *shelves = context;
    int contig = first_contig(&shelves->shared, (int)shelf), end = first_contig(&shelves->shared, (int)shelf + 1);
    Buffer records = {0};
    bool done =
        end - contig < 2 || (append_filler(&records, contig, error) && append_filler(&records, contig + 1, error));
    for (; done && contig < end && !shelves->stopped; records.size = 0) {
        for (int64_t bases = 0; done && contig < end && bases < BASES_AT_ONCE; contig++) {
            bases += shelves->shared.reference->contigs[contig].length;
            done = append_filler(&records, contig, error);
        }
        done = done && cram_encode_in_place(shelves->holders[shelf], &records, error);
    }
    buffer_free(&records);
    return done;
}

static void *load_shelves(void *context) {
    CramShelves *shelves = context;
    int count = shelves->shared.count;
    Error ignored; /* the encoders will meet it again */
    if (!parallel_for(count, (size_t)count, load_shelf, shelves, &ignored))
        shelves->stopped = true;
    return NULL;
}

static void *open_and_load(void *context) {
    CramShelves *shelves = context;
    shelves->is_open = open_shelves(shelves);
    shelves->has_loader = shelves->is_open && pthread_create(&shelves->loader, NULL, load_shelves, shelves) == 0;
    return NULL;
}

CramShelves *cram_shelves_start(const OutputOptions *options, const Index *index, sam_hdr_t *header, Error *error) {
    CramShelves *shelves = allocate_zeroed(1, sizeof *shelves, error);
    if (!shelves)
        return NULL;
    const Reference *reference = index_reference(index);
    int count = (int)min_int64(min_int(options->threads, MAX_SHELVES), reference->length / MIN_SHELF_BASES + 1);
    shelves->header = header;
    shelves->shared =
        (CramHolders){reference, shelves->holders, options->sorted ? count : 1, PTHREAD_MUTEX_INITIALIZER};
    if (!cram_reference_create(&shelves->copy, index, temporary_folder(options), error)) {
        cram_shelves_free(shelves);
        return NULL;
    }
    shelves->has_opener = options->sorted && pthread_create(&shelves->opener, NULL, open_and_load, shelves) == 0;
    if (!shelves->has_opener)
        shelves->is_open = open_shelves(shelves);
    return shelves;
}

static void wait_for_opener(CramShelves *shelves) {
    if (shelves->has_opener)
        pthread_join(shelves->opener, NULL);
    shelves->has_opener = false;
}

bool cram_shelves_finish(CramShelves *shelves, CramEncoder *const *encoders, int count, Error *error) {
    wait_for_opener(shelves);
    if (!shelves->is_open) {
        *error = shelves->error;
        return false;
    }
    for (int i = 0; i < count; i++)
        if (!cram_encoder_share(encoders[i], &shelves->shared, error))
            return false;
    return true;
}

void cram_shelves_free(CramShelves *shelves) {
    if (!shelves)
        return;
    shelves->stopped = true;
    wait_for_opener(shelves);
    if (shelves->has_loader)
        pthread_join(shelves->loader, NULL);
    for (int i = 0; i < shelves->shared.count; i++)
        cram_encoder_free(shelves->holders[i]);
    pthread_mutex_destroy(&shelves->shared.lock);
    cram_reference_remove(&shelves->copy);
    free(shelves);
}
