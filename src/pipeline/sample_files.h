/* The outputs of many samples, as a whole. */
#pragma once
#include "pipeline/samples.h"

/* Makes the folders that the outputs' names need, and adds their paths to `made`, each with a NUL. */
MUST_CHECK bool make_sample_folders(const SamplesOptions *options, Buffer *made, Error *error);

/* Removes those of them that have stayed empty, and frees the list. */
void remove_empty_folders(Buffer *made);

/* Refuses a file that two samples would write, also where only the case of its name differs. The folders must exist. */
MUST_CHECK bool check_sample_files(const SamplesOptions *options, Error *error);
