#include "windows.h"

#include <stdlib.h>
#include <string.h>

/* Each costs time for every read that differs from the reference there. Only the likes of HLA have more common ones. */
enum { MAX_WINDOW_HAPLOTYPES = 64 };

/* The panel's haplotypes that agree on a window's variants so far. */
typedef struct {
    int size, first;
    uint64_t members[];
} Group;

static size_t variant_bytes(const WindowMaker *maker) {
    return sizeof(Variant) + carrier_words(maker) * sizeof(uint64_t);
}

static size_t group_bytes(const WindowMaker *maker) {
    return sizeof(Group) + carrier_words(maker) * sizeof(uint64_t);
}

static Variant *variant_at(const WindowMaker *maker, size_t number) {
    return (Variant *)(maker->variants.data + number * variant_bytes(maker));
}

static Group *group_at(const WindowMaker *maker, size_t number) {
    return (Group *)(maker->groups.data + number * group_bytes(maker));
}

static int64_t variant_end(const Variant *variant) {
    return variant->position + replaced_bases(variant->change);
}

/* An insertion comes before the base at its position. */
static bool comes_before(const Variant *a, const Variant *b) {
    return a->position != b->position ? a->position < b->position : a->change > 0 && b->change <= 0;
}

bool windows_add(WindowMaker *maker, const Variant *variant, const uint64_t *carriers, Error *error) {
    size_t bytes = variant_bytes(maker), count = maker->variants.size / bytes, at = count;
    if (!buffer_reserve(&maker->variants, bytes, error))
        return false;
    while (at > 0 && comes_before(variant, variant_at(maker, at - 1)))
        at--;
    memmove(variant_at(maker, at + 1), variant_at(maker, at), (count - at) * bytes);
    *variant_at(maker, at) = *variant;
    memcpy(variant_at(maker, at)->carriers, carriers, bytes - sizeof *variant);
    maker->variants.size += bytes;
    return true;
}

/* Parts each group into the variant's carriers and the others. A part that is too small is left out, as it can only
 * shrink, and that bounds the groups however many people the panel has. */
static bool split_groups(WindowMaker *maker, const Variant *variant, Error *error) {
    size_t bytes = group_bytes(maker), count = maker->groups.size / bytes, words = carrier_words(maker);
    if (!buffer_reserve(&maker->groups, maker->groups.size, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        Group *group = group_at(maker, i), *carrying = group_at(maker, maker->groups.size / bytes);
        carrying->size = 0;
        for (size_t word = 0; word < words; word++) {
            carrying->members[word] = group->members[word] & variant->carriers[word];
            carrying->size += carrying->members[word] ? popcount64(carrying->members[word]) : 0;
            group->members[word] &= ~variant->carriers[word];
        }
        group->size -= carrying->size;
        if (carrying->size >= maker->least_carriers && group->size < maker->least_carriers)
            memcpy(group, carrying, bytes);
        else if (carrying->size >= maker->least_carriers)
            maker->groups.size += bytes;
    }
    return true;
}

static int compare_groups(const void *a, const void *b) {
    const Group *left = a, *right = b;
    return left->size != right->size ? right->size - left->size : left->first - right->first;
}

/* Leaves the groups that agree on the first `count` variants, the largest first. */
static bool find_groups(WindowMaker *maker, size_t count, Error *error) {
    size_t bytes = group_bytes(maker);
    maker->groups.size = 0;
    if (!buffer_reserve(&maker->groups, bytes, error))
        return false;
    maker->groups.size = bytes;
    group_at(maker, 0)->size = (int)maker->haplotypes;
    for (size_t word = 0; word < carrier_words(maker); word++)
        group_at(maker, 0)->members[word] = low_bits((int)(maker->haplotypes - 64 * word));
    for (size_t i = 0; i < count; i++)
        if (!split_groups(maker, variant_at(maker, i), error))
            return false;
    for (size_t i = 0; i < maker->groups.size / bytes; i++) {
        Group *group = group_at(maker, i);
        group->first = 0;
        for (size_t word = carrier_words(maker); word-- > 0;)
            if (group->members[word])
                group->first = (int)word * 64 + lowest_bit(group->members[word]);
    }
    qsort(maker->groups.data, maker->groups.size / bytes, bytes, compare_groups);
    return true;
}

static size_t allele_count(const WindowMaker *maker) {
    return maker->tables->alleles.size / sizeof(Allele);
}

static bool list_variant(WindowMaker *maker, Variant *variant, Error *error) {
    Allele allele = {.bases = variant->bases,
                     .offset = (int16_t)(variant->position - maker->step),
                     .change = variant->change,
                     .rarity = variant->rarity};
    variant->is_listed = true;
    return buffer_append(&maker->tables->alleles, &allele, sizeof allele, error);
}

/* Of two variants that overlap on one haplotype, the first counts. */
static bool list_haplotype(WindowMaker *maker, size_t count, int member, Error *error) {
    size_t first = allele_count(maker);
    int64_t end = 0;
    for (size_t i = 0; i < count && allele_count(maker) - first < UINT16_MAX; i++) {
        Variant *variant = variant_at(maker, i);
        if (!(variant->carriers[member / 64] >> member % 64 & 1) || variant->position < end)
            continue;
        end = variant_end(variant);
        if (!list_variant(maker, variant, error))
            return false;
    }
    for (size_t i = first; i < allele_count(maker); i++)
        ((Allele *)maker->tables->alleles.data)[i].following = (uint16_t)(allele_count(maker) - 1 - i);
    maker->tables->haplotype_count += allele_count(maker) > first;
    return true;
}

/* A variant that none of the kept haplotypes has, as when the panel has no phase, is a haplotype alone. */
static bool make_window(WindowMaker *maker, size_t count, Error *error) {
    HaplotypeTables *tables = maker->tables;
    size_t first = allele_count(maker);
    for (size_t i = 0; i < count; i++)
        variant_at(maker, i)->is_listed = false;
    if (!find_groups(maker, count, error))
        return false;
    for (size_t i = 0; i < maker->groups.size / group_bytes(maker) && i < MAX_WINDOW_HAPLOTYPES; i++)
        if (group_at(maker, i)->size >= maker->least_carriers &&
            !list_haplotype(maker, count, group_at(maker, i)->first, error))
            return false;
    for (size_t i = 0; i < count; i++) {
        tables->haplotype_count += !variant_at(maker, i)->is_listed;
        if (!variant_at(maker, i)->is_listed && !list_variant(maker, variant_at(maker, i), error))
            return false;
    }
    if (allele_count(maker) > UINT32_MAX)
        return FAIL(error, "the panel has too many haplotypes for an index; raise --min-allele-frequency");
    ((Allele *)tables->alleles.data)[allele_count(maker) - 1].ends_window = true;
    ((uint32_t *)tables->windows.data)[window_number(maker->step, maker->contig)] = (uint32_t)first;
    return true;
}

/* Drops the variants that lie before the next window, and returns how many of the others lie in it. */
static size_t keep_variants(WindowMaker *maker) {
    size_t bytes = variant_bytes(maker), kept = 0, inside = 0;
    for (size_t i = 0; i < maker->variants.size / bytes; i++) {
        const Variant *variant = variant_at(maker, i);
        if (variant_end(variant) <= maker->step - WINDOW_REACH)
            continue;
        inside += variant->position < maker->step + WINDOW_STEP + WINDOW_REACH;
        memmove(variant_at(maker, kept++), variant, bytes);
    }
    maker->variants.size = kept * bytes;
    return inside;
}

bool windows_advance(WindowMaker *maker, const Contig *contig, int64_t position, Error *error) {
    for (; maker->step + WINDOW_STEP + WINDOW_REACH <= position && maker->step < contig->start + contig->length;
         maker->step += WINDOW_STEP) {
        size_t count = keep_variants(maker);
        if (count > 0 && !make_window(maker, count, error))
            return false;
    }
    return true;
}

void windows_free(WindowMaker *maker) {
    buffer_free(&maker->variants);
    buffer_free(&maker->groups);
}
