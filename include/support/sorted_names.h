/* Names in strcmp's order. Unlike a NameTable, these lists borrow their names, and never grow. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "support/error.h"

/* For qsort and bsearch, on an array of strings or of structs that open with one. */
int compare_strings(const void *first, const void *second);

typedef struct {
    const char *name;
    uint32_t number; /* its place before sorting */
} NumberedName;

/* Zeroed, it may be freed. */
typedef struct {
    NumberedName *items;
    uint32_t count;
} SortedNames;

MUST_CHECK bool sorted_names_init(SortedNames *sorted, const char *const *names, uint32_t count, Error *error);

/* NULL when the list lacks the name. */
const NumberedName *sorted_names_find(const SortedNames *sorted, const char *name);

void sorted_names_free(SortedNames *sorted);
