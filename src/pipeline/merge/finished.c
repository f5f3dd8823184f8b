#include "finished.h"

#include <pthread.h>

#include "output/cram_reference.h"
#include "support/log.h"
#include "support/parallel.h"

/* The reading of one file. */
typedef struct {
    Collation *collation;
    const Adoption *adoption;
    uint64_t first_number;

    pthread_mutex_t lock; /* guards the rest */
    MergeInput *input;
    double last_line;
    uint64_t first_fault; /* the number before the failed stretch that comes first in the file, or UINT64_MAX */
    Error error;
} Reading;

/* The records are empty at the end, and once another thread has failed. */
static bool take_records(Reading *reading, Buffer *records, uint64_t *number, Error *error) {
    pthread_mutex_lock(&reading->lock);
    MergeInput *input = reading->input;
    records->size = 0;
    *number = input->bam.count;
    bool done = reading->first_fault != UINT64_MAX || bam_stream_take(&input->bam, records, error);
    if (log_progress_is_due(&reading->last_line))
        log_progress("reading %s, %d%% done", input->path, (int)(100 * stream_progress(input->stream)));
    pthread_mutex_unlock(&reading->lock);
    return done;
}

static bool read_records(void *context, size_t item, int thread, Error *error) {
    (void)item;
    Reading *reading = context;
    Buffer records = {0}, adopted = {0};
    uint64_t number = 0;
    bool done = true;
    while (done && (done = take_records(reading, &records, &number, error)) && records.size > 0)
        done = adopt_records(reading->adoption, &records, number, &adopted, error) &&
               collation_add(reading->collation, thread, &adopted, reading->first_number + number, error);
    pthread_mutex_lock(&reading->lock);
    if (!done && number < reading->first_fault) {
        reading->first_fault = number;
        reading->error = *error;
    }
    pthread_mutex_unlock(&reading->lock);
    buffer_free(&records);
    buffer_free(&adopted);
    return true;
}

static bool read_file(const FinishedFiles *files, int number, const char *fasta, Collation *collation, Error *error) {
    int threads = files->collation.threads;
    Reading reading = {.collation = collation,
                       .adoption = &files->adoptions[number],
                       .first_number = (uint64_t)number << COLLATION_FILE_SHIFT,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .input = &files->inputs[number],
                       .last_line = clock_seconds(),
                       .first_fault = UINT64_MAX};
    bool done = merge_input_resume(reading.input, fasta, threads, error) &&
                parallel_for(threads, (size_t)threads, read_records, &reading, error);
    merge_input_pause(reading.input);
    if (reading.first_fault != UINT64_MAX)
        *error = reading.error;
    return done && reading.first_fault == UINT64_MAX;
}

Collation *collate_finished_files(const FinishedFiles *files, Error *error) {
    CollationOptions options = files->collation;
    bool has_cram = false;
    for (const MergeInput *input = files->inputs; input < files->inputs + files->count; input++) {
        options.file_bytes += input->is_shard ? 0 : input->stamp.opened.st_size;
        has_cram |= input->is_cram;
    }
    CramReference copy = {0};
    Collation *collation = collation_new(&options, error);
    bool done = collation && (!has_cram || cram_reference_write(&copy, files->index, options.folder, error));
    for (int i = 0; done && i < files->count; i++)
        done = files->inputs[i].is_shard || read_file(files, i, copy.fasta, collation, error);
    cram_reference_remove(&copy);
    if (done && collation_finish(collation, error))
        return collation;
    collation_free(collation);
    return NULL;
}
