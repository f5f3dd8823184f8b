/* A run's main figures, as MultiQC's general table and the table of all samples show them. */
#pragma once
#include "custom_content.h"
#include "statistics/statistics.h"

enum { MAX_GENERAL_COLUMNS = 32 };

/* Returns how many there are. The first is the count of reads. */
int list_general_columns(const RunFacts *facts, Column columns[MAX_GENERAL_COLUMNS]);
