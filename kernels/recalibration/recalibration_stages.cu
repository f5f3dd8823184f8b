/* The stages of recalibration on a GPU. */
#include "device/launch.cuh"
#include "recalibration/recalibration_stages.h"

#define DEFINE_STAGE(name) DEFINE_LAUNCH(name, RecalibrationWork, 1, work, name(work, item))
RECALIBRATION_STAGES(DEFINE_STAGE)

#define LIST_STAGE(name) {#name, name##_launch},
const RecalibrationCode recalibration_code_gpu = {RECALIBRATION_STAGES(LIST_STAGE)};
