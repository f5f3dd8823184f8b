#include "alleles.h"

#include <math.h>
#include <string.h>

/* An allele with more SNPs than this, in more than a quarter of its bases, needs further gaps or is other sequence. */
enum { FEW_SNPS = 8, SNP_SHARE_DIVISOR = 4 };

static int base_of(char letter) {
    return letter == 'A' ? BASE_A : letter == 'C' ? BASE_C : letter == 'G' ? BASE_G : BASE_T;
}

static int64_t paired_bases(const Spelling *spelling) {
    return min_int64(spelling->reference_length, spelling->alternative_length);
}

/* Where the paired base `number` stands in an allele of this length, with the gap before or after it. */
static int64_t offset_of(const Spelling *spelling, int64_t length, int64_t number, bool after_gap) {
    return number + (after_gap ? length - paired_bases(spelling) : 0);
}

static bool differs(const Spelling *spelling, int64_t number, bool after_gap) {
    return spelling->reference[offset_of(spelling, spelling->reference_length, number, after_gap)] !=
           spelling->alternative[offset_of(spelling, spelling->alternative_length, number, after_gap)];
}

AlleleFate allele_simplify(Spelling *spelling) {
    if (spelling->alternative_length == 0 ||
        (int64_t)strspn(spelling->alternative, "ACGT") < spelling->alternative_length)
        return ALLELE_SYMBOLIC;
    while (paired_bases(spelling) > 0 && !differs(spelling, paired_bases(spelling) - 1, true))
        spelling->reference_length--, spelling->alternative_length--;
    while (paired_bases(spelling) > 0 && !differs(spelling, 0, false)) {
        spelling->position++, spelling->reference++, spelling->alternative++;
        spelling->reference_length--, spelling->alternative_length--;
    }
    if (max_int64(spelling->reference_length, spelling->alternative_length) > MAX_ALLELE_LENGTH)
        return ALLELE_TOO_LONG;
    int64_t paired = paired_bases(spelling), snps = 0;
    for (int64_t i = 0; i < paired; i++)
        snps += differs(spelling, i, true);
    int64_t fewest = snps;
    spelling->gap_at = 0;
    for (int64_t i = 0; i < paired; i++) {
        snps += differs(spelling, i, false) - differs(spelling, i, true);
        if (snps < fewest)
            fewest = snps, spelling->gap_at = i + 1;
    }
    return fewest > FEW_SNPS && fewest > paired / SNP_SHARE_DIVISOR ? ALLELE_COMPLEX : ALLELE_USED;
}

bool append_bases(HaplotypeTables *tables, const char *letters, int64_t count, Error *error) {
    const BaseWord empty = {0};
    if (tables->base_count + (uint64_t)count > UINT32_MAX)
        return FAIL(error, "the panel has too many inserted bases for an index; raise --min-allele-frequency");
    while (tables->bases.size / sizeof empty < (tables->base_count + (uint64_t)count) / 64 + 2)
        if (!buffer_append(&tables->bases, &empty, sizeof empty, error))
            return false;
    for (int64_t i = 0; i < count; i++, tables->base_count++) {
        BaseWord *word = (BaseWord *)tables->bases.data + tables->base_count / 64;
        word->low |= (uint64_t)(base_of(letters[i]) & 1) << tables->base_count % 64;
        word->high |= (uint64_t)(base_of(letters[i]) >> 1) << tables->base_count % 64;
    }
    return true;
}

/* A long one's `start` is among the tables' bases, until the panel has been read. */
static bool keep_insertion(WindowMaker *maker, const Variant *variant, const char *letters, Error *error) {
    LongInsertion insertion = {variant->bases, variant->position, variant->change, maker->contig};
    return append_bases(maker->tables, letters, variant->change, error) &&
           (variant->change < LONG_INSERTION ||
            buffer_append(&maker->tables->insertions, &insertion, sizeof insertion, error));
}

bool allele_add(WindowMaker *maker, const Spelling *spelling, double frequency, const uint64_t *carriers,
                Error *error) {
    Variant variant = {.rarity = (uint8_t)lround(fmin(UINT8_MAX, fmax(0, -8 * log2(frequency))))};
    for (int64_t i = 0; i < paired_bases(spelling); i++) {
        bool after_gap = i >= spelling->gap_at;
        variant.position = spelling->position + offset_of(spelling, spelling->reference_length, i, after_gap);
        variant.bases =
            (uint32_t)base_of(spelling->alternative[offset_of(spelling, spelling->alternative_length, i, after_gap)]);
        if (differs(spelling, i, after_gap) && !windows_add(maker, &variant, carriers, error))
            return false;
    }
    variant.position = spelling->position + spelling->gap_at;
    variant.change = (int16_t)(spelling->alternative_length - spelling->reference_length);
    variant.bases = variant.change > 0 ? (uint32_t)maker->tables->base_count : 0;
    if (variant.change > 0 && !keep_insertion(maker, &variant, spelling->alternative + spelling->gap_at, error))
        return false;
    return variant.change == 0 || windows_add(maker, &variant, carriers, error);
}
