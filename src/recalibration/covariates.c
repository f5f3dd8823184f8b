#include "covariates.h"

/* From SEQ's codes, which are 1, 2, 4 and 8 for A, C, G and T. */
static Bytes bases_of_codes(Bytes codes) {
    Bytes is_other = (Bytes)((codes & (codes - 1)) != 0) | (Bytes)(codes == 0);
    return (((codes >> 1) - (codes >> 3)) & 3) | (is_other & NO_CONTEXT);
}

static void decode(Covariates *covariates, const uint8_t *codes, int length) {
    uint8_t *packed = covariates->contexts; /* a copy, as a vector may reach past the record */
    memcpy(packed, codes, (size_t)(length + 1) / 2);
    for (int i = 0; i < length; i += 2 * (int)sizeof(Bytes)) {
        Bytes pairs = load_bytes(packed + i / 2), even = bases_of_codes(pairs >> 4), odd = bases_of_codes(pairs & 15);
        uint8_t *bases = covariates->bases + i;
        for (size_t j = 0; j < sizeof(Bytes); j++) {
            bases[2 * j] = even[j];
            bases[2 * j + 1] = odd[j];
        }
    }
}

static void hide_ends(Covariates *covariates) {
    int first = covariates->begin, last = covariates->end - 1;
    while (first <= last && covariates->qualities[first] <= LOW_TAIL_QUALITY)
        first++;
    while (last >= first && covariates->qualities[last] <= LOW_TAIL_QUALITY)
        last--;
    covariates->bases[first - 1] = covariates->bases[last + 1] = NO_CONTEXT;
}

void find_covariates(Covariates *covariates, const char *record, int begin, int end) {
    BamCore core = record_core(record);
    bool reverse = core.flags & BAM_FREVERSE;
    covariates->begin = begin;
    covariates->end = end;
    covariates->mate = (core.flags & BAM_FPAIRED) && (core.flags & BAM_FREAD2);
    covariates->first_cycle = reverse ? end - begin - 1 : 0;
    covariates->cycle_step = reverse ? -1 : 1;
    covariates->bases = covariates->padded_bases + COVARIATE_SLACK;

    const uint8_t *qualities = record_qualities(record);
    decode(covariates, qualities - (core.length + 1) / 2, end);
    memcpy(covariates->qualities, qualities, (size_t)end);
    hide_ends(covariates);

    const uint8_t *bases = covariates->bases, *earlier_bases = bases - covariates->cycle_step;
    uint8_t complement = reverse ? CONTEXTS - 1 : 0;
    for (int i = begin; i < end; i += (int)sizeof(Bytes)) {
        Bytes own = load_bytes(bases + i), earlier = load_bytes(earlier_bases + i);
        store_bytes(covariates->contexts + i, ((earlier & 3) << 2 | (earlier & NO_CONTEXT) | own) ^ complement);
        Bytes quality = load_bytes(covariates->qualities + i);
        Bytes is_usable = (Bytes)(quality >= MIN_RECALIBRATED_QUALITY) & (Bytes)(quality <= MAX_BASE_QUALITY);
        store_bytes(covariates->qualities + i, quality & is_usable);
    }
}
