#include "covariates.h"

/* From SEQ's codes, which are 1, 2, 4 and 8 for A, C, G and T. */
static Bytes bases_of_codes(Bytes codes) {
    Bytes is_other = (Bytes)((codes & (codes - 1)) != 0) | (Bytes)(codes == 0);
    return (((codes >> 1) - (codes >> 3)) & 3) | (is_other & NO_CONTEXT);
}

static void decode_plainly(Covariates *covariates, const uint8_t *codes, int length) {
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

/* Also hides the qualities that are never recalibrated. */
static void find_contexts_plainly(Covariates *covariates) {
    const uint8_t *bases = covariates->bases, *earlier_bases = bases - covariates->cycle_step;
    uint8_t complement = covariates->cycle_step < 0 ? CONTEXTS - 1 : 0;
    for (int i = covariates->begin, end = covariates->end; i < end; i += (int)sizeof(Bytes)) {
        Bytes own = load_bytes(bases + i), earlier = load_bytes(earlier_bases + i);
        store_bytes(covariates->contexts + i, ((earlier & 3) << 2 | (earlier & NO_CONTEXT) | own) ^ complement);
        Bytes quality = load_bytes(covariates->qualities + i);
        Bytes is_usable = (Bytes)(quality >= MIN_RECALIBRATED_QUALITY) & (Bytes)(quality <= MAX_BASE_QUALITY);
        store_bytes(covariates->qualities + i, quality & is_usable);
    }
}

#ifdef __x86_64__
AVX2_CODE static void decode_with_avx2(Covariates *covariates, const uint8_t *codes, int length) {
    enum { N = NO_CONTEXT };
    static const char BASES[16] = {N, 0, 1, N | 1, 2, N | 2, N | 3, N | 3, 3, N | 3, N, N, N | 1, N | 1, N | 2, N | 2};
    if (length < (int)sizeof(__m128i)) { /* too few qualities follow for a vector to end among them */
        decode_plainly(covariates, codes, length);
        return;
    }
    uint8_t *bases = covariates->bases;
    for (int i = 0; i < length; i += AVX2_BYTES) {
        __m256i pairs = _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)(codes + i / 2)));
        __m256i apart = (_mm256_srli_epi16(pairs, 4) | _mm256_slli_epi16(pairs, 8)) & _mm256_set1_epi8(15);
        store_vector(bases + i, look_up_nibbles(BASES, apart));
    }
}

AVX2_CODE static void find_contexts_with_avx2(Covariates *covariates) {
    static const char AS_EARLIER[16] = {0, 4, 8, 12};
    const uint8_t *bases = covariates->bases, *earlier_bases = bases - covariates->cycle_step;
    __m256i complement = _mm256_set1_epi8(covariates->cycle_step < 0 ? CONTEXTS - 1 : 0);
    for (int i = covariates->begin, end = covariates->end; i < end; i += AVX2_BYTES) {
        __m256i earlier = load_vector(earlier_bases + i), quality = load_vector(covariates->qualities + i);
        earlier = look_up_nibbles(AS_EARLIER, earlier) | (earlier & _mm256_set1_epi8(NO_CONTEXT));
        store_vector(covariates->contexts + i, (earlier | load_vector(bases + i)) ^ complement);
        __m256i is_usable = _mm256_cmpgt_epi8(quality, _mm256_set1_epi8(MIN_RECALIBRATED_QUALITY - 1)) &
                            _mm256_cmpgt_epi8(_mm256_set1_epi8(MAX_BASE_QUALITY + 1), quality);
        store_vector(covariates->qualities + i, quality & is_usable);
    }
}
#endif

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
    AVX2_OR(decode_with_avx2, decode_plainly)(covariates, qualities - (core.length + 1) / 2, end);
    memcpy(covariates->qualities, qualities, (size_t)end);
    hide_ends(covariates);

    AVX2_OR(find_contexts_with_avx2, find_contexts_plainly)(covariates);
}
