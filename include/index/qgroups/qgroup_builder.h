/* Building the reference's q-group index on a device, from its FM-index. */
#pragma once
#include "device/device.h"
#include "index/qgroups/qgroups.h"

/* The most that an index of q-grams takes while it is built. */
size_t qgroups_bytes(int q);

/* Fills the zeroed `index`; `fm` is in the device's memory. It stays empty when q is too small for so large a text.
 * Call qgroups_free even after a failure. */
MUST_CHECK bool qgroups_build(Device *device, const FmIndex *fm, int q, QGroupIndex *index, Error *error);
void qgroups_free(Device *device, QGroupIndex *index);

/* The largest q that is of use for a text of this many rows: past it, most q-grams don't occur. */
int qgroups_longest(uint64_t rows);

/* The longest q when about so many q-grams are worth building, where 0 stands for any number. */
int qgroups_worthwhile(uint64_t qgrams);
