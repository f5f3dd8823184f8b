/* The stages' code, in the order that a read meets it. */
#pragma once
#include "align/stages.h"

#include "align/reads/non_directional.h"
#include "align/reads/pack_read.h"
#include "align/reads/trim.h"

#include "align/seeds/edit_search.h"
#include "align/seeds/hits.h"
#include "align/seeds/mismatch_search.h"
#include "align/seeds/seeds.h"
#include "align/seeds/triage.h"

#include "align/candidates/candidates.h"
#include "align/candidates/extend.h"
#include "align/candidates/shortlist.h"

#include "align/engines/deep_dp.h"
#include "align/engines/half_end.h"
#include "align/engines/single_end.h"
#include "align/engines/wide_dp.h"

#include "align/dp/backtrack.h"
#include "align/dp/band.h"

#include "align/haplotypes/haplotype_stage.h"

#include "align/pairing/likelihood.h"
#include "align/pairing/pairing.h"

#include "align/mapq/report.h"

#include "align/reads/restore_tails.h"
