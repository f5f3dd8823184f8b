/* Makes the text to be sorted, and its difference cover. */
#pragma once
#include "../genome.h"
#include "index/bwt/suffix.h"

void cover_fill(Cover *cover);

/* Writes both strands into `words`, in the layout of Text. With `bisulfite`, each strand has T for its C. */
MUST_CHECK bool text_pack(Pages *words, const Genome *genome, bool bisulfite, int threads, Error *error);
