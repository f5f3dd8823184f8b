/* Tells apart the molecules in one bin of signatures with UMIs. The sets are then found as without UMIs, from
 * signatures that have their molecule's number in place of their first end's position. */
#pragma once
#include "molecule_ids.h"
#include "sets.h"
#include "umi_network.h"

/* Besides the item's own and its set's: its Barcode, its slots and its node. */
enum { MOLECULE_BYTES_PER_ITEM = 112 };

/* One thread's. Zeroed apart from its options, it is ready. */
typedef struct {
    const UmiOptions *options;
    Buffer changes; /* of IdChange, from all its bins */

    Buffer barcodes, nodes, renumbered;
    Pages slots;
    size_t slot_mask;
    UmiNetwork network;
    Buffer stored; /* a block from disk */
} MoleculeFinder;

/* As mark_bin, for UMI_SIGNATURE_ITEMS. */
MUST_CHECK bool mark_molecules(MoleculeFinder *finder, SetFinder *sets, const Bins *bins, const Bin *bin, Error *error);
void molecule_finder_free(MoleculeFinder *finder);
