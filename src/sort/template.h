/* A template: all the records of a single read or of a pair. The sort may add tags to them as they enter. */
#pragma once
#include "batch/bam_record.h"
#include "batch/umi.h"
#include "sort/sort.h"

typedef struct {
    const char *start, *end;
    const char *reads[2]; /* the primary records; the second is NULL for a single read */
} Template;

/* Fails if it has none. */
MUST_CHECK bool template_umi(const Template *template, bool is_in_name, UmiText *umi, Error *error);

typedef struct {
    const char *umi, *molecule; /* RX and MI, or NULL */
} TemplateTags;

/* Appends the records with those tags, in place of any old ones. MI comes last, and an RX that stays gets hyphens.
 * Leaves RECORD_SLACK after them. */
MUST_CHECK bool append_tagged(const Template *template, TemplateTags tags, Buffer *out, Error *error);
