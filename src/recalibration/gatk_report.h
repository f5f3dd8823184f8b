/* The counts as the GATKReport that BaseRecalibrator writes and ApplyBQSR reads. */
#pragma once
#include "error_counts.h"
#include "platform_units.h"

/* `counts` has an entry for each unit. ApplyBQSR will refuse reads longer than `longest_read`. */
void print_gatk_report(FILE *file, const PlatformUnits *units, const ErrorCounts *counts, uint32_t longest_read);
