#include "support/sorted_names.h"

#include <stdlib.h>
#include <string.h>

#include "support/buffer.h"

int compare_strings(const void *first, const void *second) {
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

bool sorted_names_init(SortedNames *sorted, const char *const *names, uint32_t count, Error *error) {
    *sorted = (SortedNames){allocate_zeroed(count, sizeof(NumberedName), error), count};
    if (!sorted->items)
        return false;
    for (uint32_t i = 0; i < count; i++)
        sorted->items[i] = (NumberedName){names[i], i};
    qsort(sorted->items, count, sizeof(NumberedName), compare_strings);
    return true;
}

const NumberedName *sorted_names_find(const SortedNames *sorted, const char *name) {
    return bsearch(&(NumberedName){.name = name}, sorted->items, sorted->count, sizeof(NumberedName), compare_strings);
}

void sorted_names_free(SortedNames *sorted) {
    free(sorted->items);
    *sorted = (SortedNames){0};
}
