/* A mapped read's CIGAR and bases as CRAM's "read features": whatever doesn't match the reference. */
#pragma once
#include "columns.h"

enum { SUBSTITUTION_MATRIX_BYTES = 5 };

/* For the compression header. */
void substitution_matrix(uint8_t matrix[SUBSTITUTION_MATRIX_BYTES]);

typedef struct {
    int32_t read_length; /* by the CIGAR, when SEQ is * */
    int32_t span;        /* on the reference */
    ImpliedTags implied;
} Features;

/* Adds the features and MAPQ, or an unmapped read's bases. */
void add_features(Columns *columns, const char *record, Features *features);
