/* The stages' code, in the order that a read meets it. */
#pragma once
#include "core/stage_list.h"

#include "core/qgroup_build.h"

#include "core/mismatch_search.h"
#include "core/non_directional.h"
#include "core/seed.h"

#include "core/candidate.h"
#include "core/shortlist.h"

#include "core/backtrack.h"
#include "core/rescue.h"

#include "core/report.h"
