/* The tally's stage on a GPU. */
#include "device/launch.cuh"
#include "statistics/tally_stage.h"

DEFINE_LAUNCH(tally_placements, TallyWork, 1, work, tally_placements(work, item))

const Kernel tally_placements_gpu = {"tally_placements", tally_placements_launch};
