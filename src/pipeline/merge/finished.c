#include "finished.h"

#include "output/cram_reference.h"

/* The reading of one file. */
typedef struct {
    const Sink *sink;
    Collation *collation;
    Adoption *adoption;
    uint64_t first_number;
} Reading;

static bool add_stretch(void *context, BamStretch *stretch, Error *error) {
    const Reading *reading = context;
    return sink_check(reading->sink, error) &&
           adopt_records(reading->adoption, &stretch->records, stretch->records_before, &stretch->spare, error) &&
           collation_add(reading->collation, stretch->thread, &stretch->spare,
                         reading->first_number + stretch->records_before, error);
}

static bool read_file(MergeInput *input, const char *fasta, Reading reading, Error *error) {
    int threads = reading.sink->options->threads;
    bool done = merge_input_resume(input, fasta, threads, error) &&
                bam_stream_visit(&input->bam, threads, add_stretch, &reading, error);
    merge_input_pause(input);
    return done;
}

bool collate_finished_files(MergeSources *sources, const Sink *sink, Collation *collation, Error *error) {
    bool has_cram = false;
    for (int i = 0; i < sources->count; i++)
        has_cram |= sources->inputs[i].is_cram;
    CramReference copy = {0};
    bool done = !has_cram || cram_reference_write(&copy, sink->index, sink->sort_folder, error);
    for (int i = 0; done && i < sources->count; i++) {
        Reading reading = {sink, collation, &sources->adoptions[i], (uint64_t)i << COLLATION_FILE_SHIFT};
        done = sources->inputs[i].is_shard || read_file(&sources->inputs[i], copy.fasta, reading, error);
    }
    cram_reference_remove(&copy);
    return done && merge_sources_check_kinds(sources, error);
}
