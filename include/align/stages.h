/* The stages' code, in the order that a read meets it. */
#pragma once
#include "align/stage_list.h"

#include "index/qgroups/qgroup_stages.h"

#include "align/reads/non_directional.h"
#include "align/seeds/mismatch_search.h"
#include "align/seeds/seeds.h"

#include "align/candidates/candidates.h"
#include "align/candidates/shortlist.h"

#include "align/dp/backtrack.h"
#include "align/engines/half_end.h"

#include "align/mapq/report.h"
