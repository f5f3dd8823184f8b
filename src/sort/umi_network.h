/* Joins the UMIs of one position into molecules, without comparing each with every other.
 *
 * A UMI's letters are dealt into k groups. Two UMIs that differ in d letters agree in at least k - d groups, so they
 * meet in one of the hash tables that there are for each choice of k - d groups. */
#pragma once
#include "sort/sort.h"
#include "umi_code.h"

typedef struct {
    Umi umi;
    uint64_t count;
    uint32_t label; /* the caller's */
    uint32_t root;  /* the result: the number of its molecule's commonest UMI */
} UmiNode;

/* One thread's working memory. Zeroed, it is ready. */
typedef struct {
    Buffer links;
    uint64_t comparisons; /* so far */
} UmiNetwork;

/* The UMIs must all differ. Sorts them, commonest first, so their order doesn't change the result. */
MUST_CHECK bool join_umis(UmiNetwork *network, const UmiOptions *options, UmiNode *nodes, uint32_t count, Error *error);
