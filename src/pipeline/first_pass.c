#include "first_pass.h"

#include "genes/learning.h"
#include "support/log.h"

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
    if (!ok)
        return false;
    run_close_inputs(run);
    return run_open_inputs(run, error) && run_read_openings(run, error);
}
