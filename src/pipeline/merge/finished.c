#include "finished.h"

#include "output/cram_reference.h"

/* The reading of one file. */
typedef struct {
    const Sink *sink;
    Collation *collation;
    const Adoption *adoption;
    uint64_t first_number;
} Reading;

static bool add_stretch(void *context, BamStretch *stretch, Error *error) {
    const Reading *reading = context;
    return sink_check(reading->sink, error) &&
           adopt_records(reading->adoption, &stretch->records, stretch->records_before, &stretch->spare, error) &&
           collation_add(reading->collation, stretch->thread, &stretch->spare,
                         reading->first_number + stretch->records_before, error);
}

static bool read_file(const FinishedFiles *files, int number, const char *fasta, Collation *collation, Error *error) {
    int threads = files->collation.threads;
    MergeInput *input = &files->inputs[number];
    Reading reading = {files->sink, collation, &files->adoptions[number], (uint64_t)number << COLLATION_FILE_SHIFT};
    bool done = merge_input_resume(input, fasta, threads, error) &&
                bam_stream_visit(&input->bam, threads, add_stretch, &reading, error);
    merge_input_pause(input);
    return done;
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
