/* How common a record's alleles are, and on which of the panel's haplotypes they are known to lie. */
#pragma once
#include <htslib/vcf.h>
#include <stdbool.h>

/* Zeroed, it is empty. htslib grows the arrays. */
typedef struct {
    int32_t *genotypes, *counts;
    float *frequencies;
    int genotype_room, count_room, frequency_room;
    int ploidy;                       /* the record's highest; 0 when it has no genotypes */
    bool lacks_phase, lacks_genotype; /* in some sample */
} Carriers;

void carriers_read(Carriers *carriers, const bcf_hdr_t *header, bcf1_t *record);

/* Sets two bits a sample in `bits`, which the caller has zeroed, and returns the allele's frequency: among the called
 * genotypes, else AF, else AC over AN, else -1. */
double carriers_of(Carriers *carriers, const bcf_hdr_t *header, bcf1_t *record, int allele, uint64_t *bits);

void carriers_free(Carriers *carriers);
