/* The stages of recalibration on the CPU. */
#include "device/simd.h"
#include "recalibration/recalibration_stages.h"

#define DEFINE_STAGE(name) __attribute__((flatten)) DEFINE_LOOP(name, RecalibrationWork, work, name(work, item))
RECALIBRATION_STAGES(DEFINE_STAGE)

#define LIST_STAGE(name) {#name, name##_loop},
const RecalibrationCode FOR_THIS_SET(recalibration_code) = {RECALIBRATION_STAGES(LIST_STAGE)};
