#include "first_pass.h"

#include "genes/learning.h"
#include "run.h"
#include "support/log.h"

bool first_pass_list(Parcel *parcel, const BatchResults *results, Error *error) {
    const Reference *reference = index_reference(parcel->run->crew->aligners.index);
    parcel->crossings.size = 0;
    for (uint32_t first = 0; first < parcel->batch.count; first++)
        if (mate_offset(&parcel->batch, first) >= 0 &&
            !list_crossings(fragment_from(&parcel->batch, results, first), reference, &parcel->crossings, error))
            return false;
    return true;
}

bool first_pass_add(const Parcel *parcel, Error *error) {
    return junction_tally_add(parcel->run->candidates, &parcel->crossings, error);
}

static bool use_learned(Run *run, JunctionTally *candidates, Error *error) {
    const Aligners *aligners = &run->crew->aligners;
    const JunctionTable *annotated = &run->junctions->sets->table;
    Buffer list = {0};
    bool ok = learn_junctions(candidates, annotated, index_reference(aligners->index), &list, error) &&
              (!annotated->count ||
               buffer_append(&list, annotated->by_side[0].items, annotated->count * sizeof(Junction), error)) &&
              share_junctions(&run->own_junctions, &list, aligners, error);
    buffer_free(&list);
    run->junctions = &run->own_junctions;
    uint32_t learned = run->junctions->sets->table.count - annotated->count;
    if (ok)
        log_info("first pass: reads cross %zu junction%s, and %u new one%s learned, in %.2f s", candidates->count,
                 plural((long long)candidates->count), learned, learned == 1 ? " is" : "s are",
                 clock_seconds() - run->progress.aligning_since);
    return ok;
}

bool first_pass_run(Run *run, Error *error) {
    JunctionTally candidates = {.limit = MAX_CANDIDATE_JUNCTIONS};
    run->candidates = &candidates;
    run->shard = (Shard){0};
    log_info("first pass: looking for new junctions");
    bool ok = run_batches(run, error) && use_learned(run, &candidates, error);
    run->candidates = NULL;
    run->shard = run->options->shard;
    junction_tally_free(&candidates);
    return ok && run_reopen_inputs(run, error);
}
