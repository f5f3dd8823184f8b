/* From an ALT allele, as a VCF file spells it, to SNPs and at most one insertion or deletion. */
#pragma once
#include "windows.h"

/* What becomes of an ALT allele. */
typedef enum {
    ALLELE_USED,
    ALLELE_RARE,
    ALLELE_NO_FREQUENCY,
    ALLELE_FILTERED,
    ALLELE_SYMBOLIC,
    ALLELE_TOO_LONG,
    ALLELE_COMPLEX,
    ALLELE_FATES,
} AlleleFate;

/* Both are in upper case. */
typedef struct {
    int64_t position;
    const char *reference, *alternative;
    int64_t reference_length, alternative_length;
    int64_t gap_at; /* the bases before the insertion or deletion */
} Spelling;

/* Trims the bases that the two share, and places the gap. */
AlleleFate allele_simplify(Spelling *spelling);

/* For a simplified one. */
MUST_CHECK bool allele_add(WindowMaker *maker, const Spelling *spelling, double frequency, const uint64_t *carriers,
                           Error *error);

/* Adds to the bases that alleles point into. */
MUST_CHECK bool append_bases(HaplotypeTables *tables, const char *letters, int64_t count, Error *error);
