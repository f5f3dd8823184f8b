#include "signature.h"

#include "batch/cigar.h"
#include "batch/mate_score.h"
#include "molecules.h"
#include "order.h"
#include "support/limits.h"

enum {
    MAX_READ_SCORE = INT16_MAX / 2,       /* Picard's cap */
    PASSED_QC_SCORE = MAX_READ_SCORE + 1, /* what Picard takes from a read that failed */
    CONTIG_GAP = 2 * MAX_READ_LENGTH,     /* keeps ends that hang off neighbouring contigs apart */
};

_Static_assert(2 * (REFERENCE_MARGIN + MAX_GENOME_LENGTH + (int64_t)MAX_CONTIGS * CONTIG_GAP) < INT64_C(1)
                                                                                                    << END_BOTTOM_SHIFT,
               "a position stays below the rest");

static Key item_key(const void *context, const char *item) {
    (void)context;
    Signature signature = is_mate_end(item) ? (Signature){.first_end = mate_end_of(item)} : signature_of(item);
    return (Key){{ends_hash(signature.first_end, signature.second_end), signature.first_end, signature.second_end}};
}

/* With 1,024 bins, a table of the sets of 100 million pairs has slots that fit the second-level cache. */
const ItemKind SIGNATURE_ITEMS = {.size = plain_item_size,
                                  .key = item_key,
                                  .overhead = SET_BYTES_PER_ITEM,
                                  .max_bins = 1024,
                                  .max_block_size = 16 << 10};

const ItemKind UMI_SIGNATURE_ITEMS = {.size = umi_item_size,
                                      .key = item_key,
                                      .overhead = SET_BYTES_PER_ITEM + MOLECULE_BYTES_PER_ITEM,
                                      .max_bins = 4096,
                                      .max_block_size = 4 << 10};

static bool is_from_bottom_strand(const char *record) {
    const uint8_t *tag = record_tag(record, "YD");
    return tag && tag[0] == 'Z' && tag[1] == 'r';
}

/* From one end inwards: another program's record may have a soft clip inside a hard one. */
static int clipped_bases(const char *record, int outermost, int step) {
    uint32_t outer = record_operation(record, outermost);
    bool may_go_on = cigar_kind(outer) == CIGAR_HARD_CLIP && record_core(record).cigar_length > 1;
    return clip_length(outer) + (may_go_on ? clip_length(record_operation(record, outermost + step)) : 0);
}

static uint64_t end_of(const SignatureContext *context, const char *record, uint64_t library) {
    BamCore core = record_core(record);
    bool reverse = core.flags & BAM_FREVERSE;
    int64_t position = context->reference->contigs[core.place.contig].start + (int64_t)core.place.contig * CONTIG_GAP +
                       core.place.position;
    position += reverse ? record_span(record) - 1 + clipped_bases(record, core.cigar_length - 1, -1)
                        : -clipped_bases(record, 0, 1);
    uint64_t bottom = context->bisulfite && is_from_bottom_strand(record);
    return library << END_LIBRARY_SHIFT | bottom << END_BOTTOM_SHIFT | (uint64_t)position << 1 | reverse;
}

static uint32_t score_of(const char *record) {
    uint32_t sum = record_quality_sum(record);
    return (sum < MAX_READ_SCORE ? sum : MAX_READ_SCORE) +
           (record_core(record).flags & BAM_FQCFAIL ? 0 : PASSED_QC_SCORE);
}

static Location hashed_location(const char *record) {
    uint64_t hash = name_hash(record);
    return (Location){(int32_t)(hash >> 48) + INT16_MIN, (int32_t)(hash >> 32 & UINT16_MAX) + INT16_MIN,
                      (int32_t)(hash >> 16 & UINT16_MAX) + INT16_MIN};
}

Signature make_signature(const SignatureContext *context, const char *record, const char *mate, uint64_t read,
                         bool *is_swapped) {
    size_t group = group_of(&context->libraries.groups, record);
    uint64_t library = context->libraries.of_groups[group];
    uint64_t end = end_of(context, record, library), mate_end = mate ? end_of(context, mate, library) : 0;
    bool swapped = *is_swapped = mate && mate_end < end;
    Location location;
    bool has_location = parse_location(record_name(record), &location);
    return (Signature){
        .first_end = swapped ? mate_end : end,
        .second_end = (swapped ? end : mate_end) & low_bits(END_LIBRARY_SHIFT),
        .read = read,
        .group = group,
        .has_location = has_location,
        .first_is_reverse = end & 1,
        .score = (uint16_t)(score_of(record) + (mate ? score_of(mate) : 0)),
        .location = has_location ? location : hashed_location(record),
    };
}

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
static Key rank(const Signature *signature) {
    return (Key){{(uint64_t)(UINT16_MAX - signature->score) << 48 | location_bits(signature->location, 0),
                  location_bits(signature->location, 16) << GROUP_BITS | signature->group, signature->read}};
}

bool is_better(const Signature *signature, const Signature *other) {
    Key own = rank(signature), others = rank(other);
    return compare_keys(&own, &others) < 0;
}
