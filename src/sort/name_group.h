/* The order of the records that share a name. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum { MAX_TEMPLATE_RECORDS = UINT16_MAX }; /* as many as the sort can number within one read */

typedef struct {
    uint64_t key;       /* the caller's, until arrange_template overwrites it */
    const char *record; /* follows its number in memory */
} TemplateRecord;

/* For qsort: by key, name, read group and number. */
int compare_template_records(const void *first, const void *second);

/* Takes all the records of one name and read group, in the order of their numbers, and leaves them as collate.h says.
 * Where several reads have the name, the mate fields tell whose a record is, and then the file does. */
void arrange_template(TemplateRecord *records, size_t count);
