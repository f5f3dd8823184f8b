/* What a header's @PG lines say of the commands of ours that made the file. */
#pragma once
#include "batch/assay.h"

bool header_has_our_command(const char *header);

/* Sets whichever fields any of the commands sets, and clears none. */
void add_assay_of_header(Assay *assay, const char *header);
