/* The order of the records that share a name. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_TEMPLATE_RECORDS = UINT16_MAX }; /* as many as the sort can number within one read */

typedef struct {
    uint64_t key;    /* the caller's, until a function below overwrites it */
    uint64_t number; /* as collation_add gave it */
    char *record;
} TemplateRecord;

size_t file_of_record(const TemplateRecord *record);

/* For qsort: by key, name, read group and number. */
int compare_template_records(const void *first, const void *second);

/* Takes the records of one hash, in any order. Nearly always they are just two mates, and then it puts read 1 first and
 * returns true. The functions below would do the same, in several times as long. */
bool arrange_plain_pair(TemplateRecord *records, size_t count);

/* Takes the records of one hash, as compare_template_records orders them, and leaves them so. Shortens their names in
 * place if the endings go by the mate, and mates point to each other. SRR1.1 and SRR1.2 may also be two pairs. */
void drop_mate_suffixes(TemplateRecord *records, size_t count);

/* Takes all the records of one name and read group, in the order of their numbers. Returns two neighbours that are
 * primary records of one read, or else NULL, and leaves the order as it was. Overwrites the keys. */
const TemplateRecord *find_repeated_read(TemplateRecord *records, size_t count);

/* Takes all the records of one name and read group, in the order of their numbers, and leaves them as collate.h says.
 * Where several reads have the name, the mate fields tell whose a record is, and then the file does. */
void arrange_template(TemplateRecord *records, size_t count);
