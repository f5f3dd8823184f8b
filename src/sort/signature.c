#include "signature.h"

#include "molecules.h"

static Key item_key(const char *item) {
    Signature signature = is_mate_end(item) ? (Signature){.first_end = mate_end_of(item)} : signature_of(item);
    return (Key){{ends_hash(signature.first_end, signature.second_end), signature.first_end, signature.second_end}};
}

static ItemFacts describe_plain_item(const void *context, const char *item) {
    (void)context;
    return (ItemFacts){item_key(item), plain_item_size(item), plain_item_size(item)};
}

static ItemFacts describe_umi_item(const void *context, const char *item) {
    (void)context;
    return (ItemFacts){item_key(item), umi_item_size(item), umi_item_size(item)};
}

/* With 1,024 bins, a table of the sets of 100 million pairs has slots that fit the second-level cache. */
const ItemKind SIGNATURE_ITEMS = {
    .describe = describe_plain_item, .overhead = SET_BYTES_PER_ITEM, .max_bins = 1024, .max_block_size = 16 << 10};

const ItemKind UMI_SIGNATURE_ITEMS = {.describe = describe_umi_item,
                                      .overhead = SET_BYTES_PER_ITEM + MOLECULE_BYTES_PER_ITEM,
                                      .max_bins = 4096,
                                      .max_block_size = 4 << 10};

SignatureUmis orient_umi(const UmiText *text, const Signature *signature, bool read2_is_first) {
    const char *hyphen = strchr(text->letters, '-');
    bool is_dual = hyphen && !strchr(hyphen + 1, '-');
    Umi of_read1 = umi_code(text, 0),
        of_read2 = is_dual ? umi_code(text, (size_t)(hyphen + 1 - text->letters)) : of_read1;
    /* Mates with one end have no order but their UMIs'. */
    if (signature->second_end && pair_end(signature, 0) == pair_end(signature, 1))
        read2_is_first = compare_umis(of_read2, of_read1) < 0;
    return (SignatureUmis){
        {read2_is_first ? of_read2 : of_read1, read2_is_first ? of_read1 : of_read2}, is_dual, read2_is_first};
}

/* Sixteen bits of each of the tile, x and y, from bit `shift` up, in the order that they have as signed numbers. */
static uint64_t location_bits(Location location, int shift) {
    const int32_t numbers[] = {location.tile, location.x, location.y};
    uint64_t bits = 0;
    for (int i = 0; i < 3; i++)
        bits = bits << 16 | (((uint32_t)numbers[i] >> shift & UINT16_MAX) ^ 0x8000);
    return bits;
}

/* Picard breaks ties by the location's low 16 bits. Any order is as good, and that one keeps the copy that it keeps. */
static Key rank_among_equals(const Signature *signature) {
    return (Key){{location_bits(signature->location, 0),
                  location_bits(signature->location, 16) << GROUP_BITS | signature->group, signature->read}};
}

bool is_better(const Signature *signature, const Signature *other) {
    if (signature->score != other->score)
        return signature->score > other->score;
    Key own = rank_among_equals(signature), others = rank_among_equals(other);
    return key_is_less(&own, &others);
}
