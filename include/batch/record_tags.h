/* Changing a BAM record's tags where it lies. */
#pragma once
#include "batch/bam_record.h"

enum { TAG_OPENING = 3 }; /* the name and the type */

/* Gives the record a last tag, in place of any of that name, and returns where the caller must write the `size` bytes
 * of its value. There must be room for TAG_OPENING + `size` bytes after the record. */
char *record_set_tag(char *record, const char name[2], char type, size_t size);
