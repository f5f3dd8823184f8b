#include "signature.h"

#include "batch/alignment_tags.h"
#include "batch/cigar.h"
#include "batch/mate_score.h"
#include "molecules.h"
#include "sort/record_keys.h"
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

/* From one end inwards: another program's record may have a soft clip inside a hard one. */
static int clipped_bases(const char *record, int outermost, int step) {
    uint32_t outer = record_operation(record, outermost);
    bool may_go_on = cigar_kind(outer) == CIGAR_HARD_CLIP && record_core(record).cigar_length > 1;
    return clip_length(outer) + (may_go_on ? clip_length(record_operation(record, outermost + step)) : 0);
}

/* The end at which a read on that strand would start, `clip` bases outside the record's alignment. */
static uint64_t make_end(const SignatureContext *context, const char *record, bool reverse, int clip) {
    Place place = record_core(record).place;
    int64_t position =
        context->reference->contigs[place.contig].start + (int64_t)place.contig * CONTIG_GAP + place.position;
    position += reverse ? record_span(record) - 1 + clip : -clip;
    uint64_t bottom = context->bisulfite && record_conversion(record) == CONVERSION_G_TO_A;
    return bottom << END_BOTTOM_SHIFT | (uint64_t)position << 1 | reverse;
}

static uint64_t unclipped_end(const SignatureContext *context, const char *record, bool is_right) {
    int last = record_core(record).cigar_length - 1;
    return make_end(context, record, is_right,
                    is_right ? clipped_bases(record, last, -1) : clipped_bases(record, 0, 1));
}

static uint64_t five_prime_end(const SignatureContext *context, const char *record) {
    return unclipped_end(context, record, record_core(record).flags & BAM_FREVERSE);
}

/* Where the molecule of a single read ends, as a mate would give it, or 0 if the read doesn't show that. UMIs tell
 * molecules apart better, and take one end alone. */
static uint64_t three_prime_end(const SignatureContext *context, const char *record) {
    int flags = record_core(record).flags;
    if (flags & BAM_FPAIRED || context->has_umis)
        return 0;
    TailKind tail = record_tail(record);
    if (tail != TAIL_ADAPTER && !context->has_short_molecules)
        return 0;
    bool is_right = !(flags & BAM_FREVERSE);
    return tail == TAIL_NONE ? unclipped_end(context, record, is_right) : make_end(context, record, is_right, 0);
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
    uint64_t end = five_prime_end(context, record);
    uint64_t other_end = mate ? five_prime_end(context, mate) : three_prime_end(context, record);
    bool swapped = *is_swapped = other_end && other_end < end;
    Location location;
    bool has_location = parse_location(record_name(record), &location);
    return (Signature){
        .first_end = library << END_LIBRARY_SHIFT | (swapped ? other_end : end),
        .second_end = swapped ? end : other_end,
        .read = read,
        .group = group,
        .has_location = has_location,
        .first_is_reverse = end & 1,
        .is_pair = mate != NULL,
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
