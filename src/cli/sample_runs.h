/* With {sample} in the outputs' names, each sample of the sheet gets a run of its own. */
#pragma once
#include "commands.h"
#include "pipeline/pipeline.h"

bool names_samples(const Arguments *arguments);

/* `common` has all the options but the inputs. */
MUST_CHECK ExitStatus run_samples(const Arguments *arguments, const RunOptions *common, Error *error);
