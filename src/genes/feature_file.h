/* The lines of a GTF or GFF3 file, checked and cut into their columns. */
#pragma once
#include "genes/junctions.h"
#include "support/stream.h"

/* Its texts last until the next line is read. */
typedef struct {
    const char *contig, *type;
    int64_t start, end; /* from 0, and up to before `end` */
    TranscriptStrand strand;
    char *attributes;
} Feature;

typedef struct {
    const char *path;
    Stream *stream;
    Buffer text;
    size_t next; /* where the next line starts in that */
    size_t line; /* the number of the last */
    bool is_drained, ended;
} FeatureFile;

#define FAIL_AT_LINE(file, error, format, ...)                                                                         \
    (error_set(error, "%.400s, line %zu: " format, (file)->path, (file)->line, __VA_ARGS__),                           \
     stream_fail_in_text((file)->stream, error))

/* Borrows the path. Call feature_file_close even after a failure. */
MUST_CHECK bool feature_file_open(FeatureFile *file, const char *path, int threads, Error *error);

/* Fills `feature`, or sets `ended`. */
MUST_CHECK bool feature_file_next(FeatureFile *file, Feature *feature, Error *error);
void feature_file_close(FeatureFile *file);

/* Whether they have GFF3's form key=value, and not GTF's key "value". */
bool is_gff3(const char *attributes);

/* Cuts the values of two keys out of the attributes. One that is missing or empty is NULL. False when a quote is
 * left open. */
MUST_CHECK bool cut_attributes(char *attributes, const char *const keys[2], char *values[2]);

/* Undoes GFF3's escapes, such as %2C, in place. */
void unescape(char *value);
