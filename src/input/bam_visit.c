/* Threads take a file's records in turn, and each visits its own. */
#include <pthread.h>

#include "input/bam_stream.h"
#include "support/log.h"
#include "support/parallel.h"

#define NO_FAULT UINT64_MAX

typedef struct {
    BamVisitor *visit;
    void *context;

    pthread_mutex_t lock; /* guards the rest */
    BamStream *bam;
    double last_line;
    uint64_t first_fault; /* the records before the earliest stretch that failed, so that any run names the same one */
    Error error;
} Visiting;

/* The records are empty at the end, and once another thread has failed. They are copied without the lock. */
static bool take_stretch(Visiting *visiting, BamStretch *stretch, Error *error) {
    pthread_mutex_lock(&visiting->lock);
    BamStream *bam = visiting->bam;
    stretch->records.size = 0;
    stretch->records_before = bam->count;
    bool done = visiting->first_fault != NO_FAULT || bam_stream_widen(bam, error);
    BamRecords taken = done && visiting->first_fault == NO_FAULT ? bam->view : (BamRecords){0};
    Block *block = taken.size ? bam->block : NULL;
    if (block) {
        block_retain(block);
        bam->view = (BamRecords){taken.next + taken.size, 0};
    }
    if (!done) {
        visiting->first_fault = stretch->records_before;
        visiting->error = *error;
    }
    if (log_progress_is_due(&visiting->last_line))
        log_progress("bringing mates together: %llu records of %s", (unsigned long long)bam->count, bam->name);
    pthread_mutex_unlock(&visiting->lock);
    done = done && buffer_append(&stretch->records, taken.next, taken.size, error);
    block_release(block);
    return done;
}

static bool visit_stretches(void *context, size_t item, int thread, Error *error) {
    (void)item;
    Visiting *visiting = context;
    BamStretch stretch = {.thread = thread};
    bool done = true;
    while (done && (done = take_stretch(visiting, &stretch, error)) && stretch.records.size > 0)
        done = visiting->visit(visiting->context, &stretch, error);
    pthread_mutex_lock(&visiting->lock);
    if (!done && stretch.records_before < visiting->first_fault) {
        visiting->first_fault = stretch.records_before;
        visiting->error = *error;
    }
    pthread_mutex_unlock(&visiting->lock);
    buffer_free(&stretch.records);
    buffer_free(&stretch.spare);
    return true;
}

bool bam_stream_visit(BamStream *bam, int threads, BamVisitor *visit, void *context, Error *error) {
    Visiting visiting = {.visit = visit,
                         .context = context,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .bam = bam,
                         .last_line = clock_seconds(),
                         .first_fault = NO_FAULT};
    bool done = parallel_for(threads, (size_t)threads, visit_stretches, &visiting, error);
    if (visiting.first_fault != NO_FAULT)
        *error = visiting.error;
    return done && visiting.first_fault == NO_FAULT;
}
