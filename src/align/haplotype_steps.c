/* What an index with haplotypes adds to the step that reports reads. */
#include "align/chains/runs.h"
#include "steps.h"

/* CIGAR operations to make room for: most alignments keep their own, and few that are lifted have two gaps. */
enum { OPERATIONS_AN_ALIGNMENT = 4, SPARE_LIFTED_OPERATIONS = 1 << 12 };

size_t lifted_operations(const JobRun *run, size_t alignments) {
    if (!has_haplotypes(&run->work.context.haplotypes))
        return 0;
    return run_is_smallest_piece(run) ? alignments * MAX_RUN_OPERATIONS
                                      : alignments * OPERATIONS_AN_ALIGNMENT + SPARE_LIFTED_OPERATIONS;
}

bool lift_alignments(JobRun *run, size_t alignments, uint32_t slots) {
    Work *work = &run->work;
    if (!has_haplotypes(&work->context.haplotypes))
        return true;
    work->cigars = (CigarList){.capacity = (uint32_t)lifted_operations(run, alignments),
                               .count = &work->counts->lifted_operations,
                               .overflowed = &work->counts->overflowed};
    if (!TAKE_BRIEF(&run->arena, work->cigars.items, work->cigars.capacity))
        return false;
    run_stage(run, STAGE_lift_alignment, slots);
    run_stage(run, STAGE_drop_partial_fit, slots);
    if (work->context.haplotypes.insertion_count > 0)
        run_stage(run, STAGE_drop_repeated_insertion, slots);
    return true;
}
