#include "carriers.h"

#include <stdlib.h>

/* -1 when it is missing, or past the sample's ploidy. */
static int allele_in(int32_t value) {
    return value < 0 ? -1 : bcf_gt_allele(value);
}

void carriers_read(Carriers *carriers, const bcf_hdr_t *header, bcf1_t *record) {
    int samples = bcf_hdr_nsamples(header);
    int values = samples > 0 ? bcf_get_genotypes(header, record, &carriers->genotypes, &carriers->genotype_room) : 0;
    carriers->ploidy = values > 0 ? values / samples : 0;
    carriers->lacks_phase = carriers->lacks_genotype = false;
}

static double stated_frequency(Carriers *carriers, const bcf_hdr_t *header, bcf1_t *record, int allele) {
    int stated = bcf_get_info_float(header, record, "AF", &carriers->frequencies, &carriers->frequency_room);
    if (stated >= allele && carriers->frequencies[allele - 1] >= 0) /* a missing value is not a number */
        return carriers->frequencies[allele - 1];
    if (bcf_get_info_int32(header, record, "AN", &carriers->counts, &carriers->count_room) < 1)
        return -1;
    int32_t total = carriers->counts[0];
    stated = bcf_get_info_int32(header, record, "AC", &carriers->counts, &carriers->count_room);
    return total > 0 && stated >= allele && carriers->counts[allele - 1] >= 0
               ? (double)carriers->counts[allele - 1] / total
               : -1;
}

double carriers_of(Carriers *carriers, const bcf_hdr_t *header, bcf1_t *record, int allele, uint64_t *bits) {
    int64_t called = 0, carried = 0;
    const int ploidy = carriers->ploidy, samples = ploidy > 0 ? bcf_hdr_nsamples(header) : 0;
    const int32_t *genotype = carriers->genotypes;
    for (int sample = 0; sample < samples; sample++, genotype += ploidy) {
        uint64_t copies = 0;
        for (int i = 0; i < ploidy && genotype[i] != bcf_int32_vector_end; i++) {
            called += allele_in(genotype[i]) >= 0;
            carried += allele_in(genotype[i]) == allele;
            carriers->lacks_genotype |= allele_in(genotype[i]) < 0;
            copies |= i < 2 ? (uint64_t)(allele_in(genotype[i]) == allele) << i : 0;
        }
        if ((copies == 1 || copies == 2) && ploidy > 1 && genotype[1] >= 0 && !bcf_gt_is_phased(genotype[1]))
            carriers->lacks_phase = true;
        else
            bits[sample / 32] |= copies << 2 * (sample % 32);
    }
    return called > 0 ? (double)carried / (double)called : stated_frequency(carriers, header, record, allele);
}

void carriers_free(Carriers *carriers) {
    free(carriers->genotypes);
    free(carriers->counts);
    free(carriers->frequencies);
}
