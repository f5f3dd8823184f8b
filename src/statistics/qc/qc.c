#include <stdlib.h>

#include "batch/bam_record.h"
#include "qc_state.h"

struct QcRegions {
    Targets targets;
    ReferenceCounts composition;
};

QcRegions *qc_regions_new(const QcOptions *options, const Index *index, int threads, Error *error) {
    QcRegions *regions = allocate_zeroed(1, sizeof *regions, error);
    if (regions && (!options->targets_path || targets_read(&regions->targets, options->targets_path, index, error)) &&
        count_reference(index_reference(index), threads, &regions->composition, error))
        return regions;
    qc_regions_free(regions);
    return NULL;
}

void qc_regions_free(QcRegions *regions) {
    if (regions)
        targets_free(&regions->targets);
    free(regions);
}

Qc *qc_new(const QcOptions *options, const QcRegions *regions, const Index *index, const char *header, int threads,
           Error *error) {
    static const Targets NO_TARGETS;
    Qc *qc = allocate_zeroed(1, sizeof *qc, error);
    if (!qc)
        return NULL;
    *qc = (Qc){.options = options,
               .index = index,
               .has_coverage = regions,
               .targets = regions ? &regions->targets : &NO_TARGETS};
    if (yield_init(&qc->yield, header ? header : "", threads, error) &&
        (!regions || coverage_init(&qc->coverage, index_reference(index), &regions->composition, qc->targets,
                                   options->min_mapq, threads, error)))
        return qc;
    qc_free(qc);
    return NULL;
}

void qc_free(Qc *qc) {
    if (!qc)
        return;
    yield_free(&qc->yield);
    coverage_free(&qc->coverage);
    free(qc);
}

bool qc_add_slice(Qc *qc, int thread, const ReadBatch *batch, ReadSlice slice, Error *error) {
    return yield_add_slice(&qc->yield, thread, batch, slice, error);
}

bool qc_add_records(Qc *qc, int thread, const char *records, size_t size, Error *error) {
    for (const char *record = records; record < records + size; record += record_size(record))
        if (record_is_primary(record) && !yield_add_record(&qc->yield, thread, record, error))
            return false;
    return true;
}

static bool process(void *context, const SortedPart *part, Error *error) {
    Qc *qc = context;
    if (part->is_first)
        coverage_start_part(&qc->coverage, part);
    for (size_t i = 0; i < part->count; i++)
        if (!coverage_add(&qc->coverage, part, part->records[i], error))
            return false;
    return !part->is_last || coverage_end_part(&qc->coverage, part, error);
}

static bool commit(void *context, int slot, Error *error) {
    return coverage_commit(&((Qc *)context)->coverage, slot, error);
}

PartConsumer qc_consumer(Qc *qc) {
    return (PartConsumer){.context = qc, .process = process, .commit = commit};
}

bool qc_finish(Qc *qc, Error *error) {
    if (qc->has_coverage)
        coverage_finish(&qc->coverage);
    return yield_finish(&qc->yield, error);
}
