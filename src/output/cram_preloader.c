/* htslib has no call for this. But it keeps every contig that it loads for a file whose records have once returned to
 * an earlier contig, so such records are encoded, and thrown away. */
#include "cram_preloader.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { BASES_AT_ONCE = 16 << 20 }; /* between looks at `stopped` */

static const OutputOptions UNSORTED = {.format = FORMAT_CRAM};

struct CramPreloader {
    sam_hdr_t *header;
    CramEncoder *encoder;
    pthread_t thread;
    bool has_thread;
    atomic_bool stopped;
};

static bool append_filler(Buffer *records, int contig, Error *error) {
    CramFiller filler = cram_filler(contig);
    return buffer_append(records, &filler, sizeof filler, error);
}

static void *load_contigs(void *context) {
    CramPreloader *preloader = context;
    int count = sam_hdr_nref(preloader->header);
    Buffer records = {0};
    Error ignored; /* the encoders will meet it again */
    bool done = count == 1 || (append_filler(&records, 0, &ignored) && append_filler(&records, 1, &ignored));
    for (int contig = 0; done && contig < count && !preloader->stopped; records.size = 0) {
        for (int64_t bases = 0; done && contig < count && bases < BASES_AT_ONCE; contig++) {
            bases += sam_hdr_tid2len(preloader->header, contig);
            done = append_filler(&records, contig, &ignored);
        }
        done = done && cram_encode_in_place(preloader->encoder, &records, &ignored);
    }
    buffer_free(&records);
    return NULL;
}

CramPreloader *cram_preloader_start(sam_hdr_t *header, const CramEncoder *first, Error *error) {
    CramPreloader *preloader = allocate_zeroed(1, sizeof *preloader, error);
    if (!preloader || !(preloader->encoder = cram_encoder_new(&UNSORTED, header, NULL, NULL, first, error))) {
        free(preloader);
        return NULL;
    }
    preloader->header = header;
    preloader->has_thread = pthread_create(&preloader->thread, NULL, load_contigs, preloader) == 0;
    return preloader;
}

void cram_preloader_stop(CramPreloader *preloader) {
    if (!preloader)
        return;
    preloader->stopped = true;
    if (preloader->has_thread)
        pthread_join(preloader->thread, NULL);
    cram_encoder_free(preloader->encoder);
    free(preloader);
}
