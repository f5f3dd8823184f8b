/* The stages' code, in the order that a read meets it. */
#pragma once
#include "align/stages.h"

#include "align/reads/non_directional.h"
#include "align/reads/pack_read.h"
#include "align/reads/trim.h"

#include "align/seeds/edit_search.h"
#include "align/seeds/hits.h"
#include "align/seeds/seeds.h"

#include "align/candidates/candidates.h"
#include "align/candidates/triage.h"

#include "align/chains/chain_alignment.h"
#include "align/chains/extend.h"

#include "align/engines/deep_dp.h"
#include "align/engines/half_end.h"
#include "align/engines/shortlist.h"
#include "align/engines/single_end.h"
#include "align/engines/window_dp.h"

#include "align/dp/backtrack.h"
#include "align/dp/band.h"

#include "align/haplotypes/haplotype_stage.h"

#include "align/likelihood/copies.h"
#include "align/likelihood/likelihood.h"

#include "align/pairing/fragment_ends.h"
#include "align/pairing/pairing.h"
#include "align/pairing/primaries.h"

#include "align/report/choices.h"
#include "align/report/placements.h"

#include "align/reads/poly_a.h"
