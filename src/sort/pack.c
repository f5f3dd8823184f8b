/* A packed item is, in order:
 *
 *   its size in two bytes; the low bits, for a large one
 *   the patches to the baseline's head
 *   the bases at two bits each, unless the reference gives them
 *   the patches to the guess at the body, which is all that follows the core; or a large body as it is */
#include "pack.h"

#include "base_guesses.h"
#include "batch/bam_record.h"
#include "batch/cigar.h"
#include "patches.h"
#include "support/limits.h"
#include "support/prefetch.h"

enum {
    MAX_GUESSED_BODY = 4096,
    UNGUESSED = UINT8_MAX,
    FIRST_SMALLEST_BIN = 4681, /* of a BAM index; nearly every record is in one of those */
};

_Static_assert(sizeof(RecordHead) == 48, "the head has no padding");

typedef char Letters __attribute__((vector_size(PACK_SLACK), aligned(1), may_alias));

typedef struct {
    GroupCodes groups;
    BaseCodes bases;
} Codes;

static inline size_t tags_size_of(const RecordHead *head) {
    return (size_t)head->tags_size_high << 16 | head->tags_size_low;
}

static inline size_t size_before_tags(size_t name_size, size_t cigar_length, size_t length) {
    return name_size + cigar_length * sizeof(uint32_t) + (length + 1) / 2 + length;
}

static inline size_t body_size_of(const RecordHead *head) {
    return size_before_tags(head->name_size, head->cigar_length, head->length) + tags_size_of(head);
}

/* The highest quality is usually the commonest too. */
static inline uint8_t usual_quality(const uint8_t *qualities, size_t count) {
    return (
        uint8_t)(count ? max_int(max_int(qualities[count / 4], qualities[count / 2]), qualities[count - count / 4 - 1])
                       : 0);
}

/* The reference is a good guess for a read that follows it without a gap, and is little clipped. */
static inline uint8_t find_clip(const Reference *reference, const char *record) {
    BamCore core = record_core(record);
    if (!reference || core.flags & BAM_FUNMAP || core.length > MAX_READ_LENGTH ||
        (uint32_t)core.place.contig >= reference->contig_count ||
        (uint32_t)core.place.position >= (uint32_t)reference->contigs[core.place.contig].length)
        return UNGUESSED;
    int64_t first = 0, clipped = 0;
    for (int i = 0; i < core.cigar_length; i++) {
        uint32_t operation = record_operation(record, i);
        int kind = cigar_kind(operation);
        if (kind == BAM_CINS || kind == BAM_CDEL || kind == BAM_CREF_SKIP)
            return UNGUESSED;
        clipped += kind == CIGAR_SOFT_CLIP ? cigar_count(operation) : 0;
        first = i == 0 ? clipped : first;
    }
    return 3 * clipped <= core.length && first < UNGUESSED ? (uint8_t)first : UNGUESSED;
}

/* That of inward mates of one length. */
static inline uint32_t usual_template_length(uint32_t distance, uint32_t length, int flags) {
    return !(flags & BAM_FPROPER_PAIR) ? 0 : flags & BAM_FREVERSE ? distance - length : distance + length;
}

static inline uint16_t usual_bin(uint32_t position) {
    return (uint16_t)(FIRST_SMALLEST_BIN + (position >> WINDOW_SHIFT));
}

static inline RecordHead head_of(const Reference *reference, uint64_t word, const char *record) {
    BamCore core = record_core(record);
    uint32_t position = (uint32_t)core.place.position;
    uint32_t distance = (uint32_t)core.mate_place.position - (core.flags & BAM_FPAIRED ? position : 0);
    size_t tags_size =
        record_size(record) - sizeof core - size_before_tags(core.name_size, core.cigar_length, core.length);
    return (RecordHead){
        .word_middle = (uint32_t)(word >> 16),
        .position = position,
        .mate_distance = distance << 1 ^ -(distance >> 31),
        .flags = core.flags,
        .tags_size_low = (uint16_t)tags_size,
        .template_length = (uint32_t)core.template_length - usual_template_length(distance, core.length, core.flags),
        .mapq = core.mapq,
        .name_size = core.name_size,
        .usual_quality = usual_quality(record_qualities(record), core.length),
        .clip = find_clip(reference, record),
        .cigar_length = core.cigar_length,
        .bin = core.bin ^ usual_bin(position),
        .length = core.length,
        .word_ends = (uint32_t)(word >> 48 << 16 | (word & UINT16_MAX)),
        .contig = (uint32_t)core.place.contig,
        .mate_contig = (uint32_t)core.mate_place.contig,
        .tags_size_high = (uint32_t)(tags_size >> 16),
    };
}

static inline void restore_core(const RecordHead *head, char *item) {
    uint64_t word =
        (uint64_t)(head->word_ends >> 16) << 48 | (uint64_t)head->word_middle << 16 | (head->word_ends & UINT16_MAX);
    uint32_t distance = head->mate_distance >> 1 ^ -(head->mate_distance & 1);
    memcpy(item, &word, sizeof word);
    ((LooseCore *)(item + sizeof word))->core = (BamCore){
        .size = (uint32_t)(sizeof(BamCore) - sizeof(uint32_t) + body_size_of(head)),
        .place = {(int32_t)head->contig, (int32_t)head->position},
        .name_size = head->name_size,
        .mapq = head->mapq,
        .bin = head->bin ^ usual_bin(head->position),
        .cigar_length = head->cigar_length,
        .flags = head->flags,
        .length = head->length,
        .mate_place = {(int32_t)head->mate_contig,
                       (int32_t)(distance + (head->flags & BAM_FPAIRED ? head->position : 0))},
        .template_length =
            (int32_t)(head->template_length + usual_template_length(distance, head->length, head->flags)),
    };
}

static size_t at_most(size_t size, size_t limit) {
    return size < limit ? size : limit;
}

void baseline_init(Baseline *baseline, const Reference *reference, uint64_t word, const char *record) {
    RecordHead head = head_of(reference, word, record);
    *baseline = (Baseline){.reference = reference, .head = head};
    size_t tags_size = tags_size_of(&head), last = at_most(tags_size, BASELINE_LAST_TAGS);
    const char *end = record + record_size(record);
    memcpy(baseline->name, record_name(record), at_most(head.name_size, BASELINE_NAME));
    memcpy(baseline->first_tags, end - tags_size, at_most(tags_size, BASELINE_FIRST_TAGS));
    memcpy(baseline->last_tags + BASELINE_LAST_TAGS - last, end - last, last);
}

/* These two write whole vectors, and return the end of `count` bytes. */
static inline char *fill(char *out, char letter, size_t count) {
    for (size_t at = 0; at < count; at += sizeof(Letters)) {
        *(Letters *)(out + at) = (Letters){0} + letter;
        __asm__ volatile(""); /* or GCC calls memset, which takes longer over so few bytes */
    }
    return out + count;
}

static inline char *copy(char *out, const char *bytes, size_t count) {
    _Static_assert(BASELINE_NAME <= 2 * sizeof(Letters) && BASELINE_LAST_TAGS <= 2 * sizeof(Letters), "two vectors");
    *(Letters *)out = *(const Letters *)bytes;
    if (count > sizeof(Letters))
        ((Letters *)out)[1] = ((const Letters *)bytes)[1];
    return out + count;
}

static inline char *guess_name(const Baseline *baseline, size_t size, char *out) {
    size_t known = at_most(size, BASELINE_NAME);
    return fill(copy(out, baseline->name, known), 0, size - known);
}

/* The bytes that the bases take at two bits each. The last one to three bases are left to the patches. */
static inline size_t two_bit_size(const RecordHead *head) {
    return head->clip == UNGUESSED && body_size_of(head) <= MAX_GUESSED_BODY ? head->length / 4 : 0;
}

FOR_ANY_CODES char *guess_bases(Codes codes, const Reference *reference, const RecordHead *head, const char *two_bits,
                                char *out) {
    size_t size = (head->length + 1) / 2;
    if (head->clip == UNGUESSED) {
        codes.bases.take_two_bits(two_bits, out, head->length / 4);
        fill(out + head->length / 4 * 2, 0, 2);
    } else {
        int64_t start = reference->contigs[head->contig].start + head->position - head->clip;
        for (size_t at = 0; at < size; at += PACK_SLACK)
            codes.bases.spell(bases_from(reference->words, start + 2 * (int64_t)at), out + at);
    }
    if (head->length % 2)
        out[size - 1] = (char)(out[size - 1] & 0xf0);
    return out + size;
}

/* The sections are written in order, as each scribbles on the next. */
FOR_ANY_CODES void guess_body(Codes codes, const Baseline *baseline, const RecordHead *head, const char *two_bits,
                              char *out) {
    char *cigar = guess_name(baseline, head->name_size, out);
    out = fill(cigar, 0, head->cigar_length * sizeof(uint32_t));
    memcpy(cigar, &(uint32_t){head->length << CIGAR_SHIFT | CIGAR_MATCH}, sizeof(uint32_t));
    out = guess_bases(codes, baseline->reference, head, two_bits, out);
    char *tags = fill(out, (char)head->usual_quality, head->length);
    size_t size = tags_size_of(head), last = at_most(size, BASELINE_LAST_TAGS);
    copy(fill(tags, 0, size - last), baseline->last_tags + BASELINE_LAST_TAGS - last, last);
    memcpy(tags, baseline->first_tags, BASELINE_FIRST_TAGS);
}

FOR_ANY_CODES char *pack(Codes codes, const Baseline *baseline, uint64_t word, const char *record, char *start) {
    const RecordHead heads[2] = {head_of(baseline->reference, word, record)}, *head = heads; /* the second is slack */
    char *two_bits = put_patches(codes.groups, start + sizeof(uint16_t), (const char *)head,
                                 (const char *)&baseline->head, sizeof *head);
    char *out = two_bits + two_bit_size(head);
    size_t size = body_size_of(head);
    if (size > MAX_GUESSED_BODY) {
        out = mempcpy(out, record_name(record), size);
    } else {
        char guess[MAX_GUESSED_BODY + PACK_SLACK];
        codes.bases.put_two_bits(two_bits, (const char *)record_qualities(record) - (head->length + 1) / 2,
                                 two_bit_size(head));
        guess_body(codes, baseline, head, two_bits, guess);
        out = put_patches(codes.groups, out, record_name(record), guess, size);
    }
    memcpy(start, &(uint16_t){(uint16_t)(out - start)}, sizeof(uint16_t));
    return out;
}

FOR_ANY_CODES const char *unpack(Codes codes, const Baseline *baseline, const char *start, ItemPart part, char *item) {
    uint16_t packed_size;
    memcpy(&packed_size, start, sizeof packed_size);
    RecordHead head = baseline->head;
    const char *two_bits = take_patches(codes.groups, start + sizeof packed_size, (char *)&head, sizeof head);
    restore_core(&head, item);
    if (part == ITEM_PLACE)
        return start + packed_size;
    char *body = item + sizeof(uint64_t) + sizeof(BamCore);
    const char *in = two_bits + two_bit_size(&head);
    size_t size = body_size_of(&head);
    if (size > MAX_GUESSED_BODY) {
        memcpy(body, in, part == ITEM_NAME ? head.name_size : size);
        return in + size;
    }
    if (part == ITEM_NAME) {
        guess_name(baseline, head.name_size, body);
        take_chunk(codes.groups, in, body, chunk_size(size), head.name_size);
        return start + packed_size;
    }
    guess_body(codes, baseline, &head, two_bits, body);
    return take_patches(codes.groups, in, body, size);
}

#ifdef __x86_64__
static const Codes AVX2_CODES = {{compare_with_avx2, gather_with_avx2, scatter_with_avx2},
                                 {spell_with_avx2, put_two_bits_with_avx2, take_two_bits_with_avx2}};

AVX2_CODE __attribute__((flatten)) static char *pack_with_avx2(const Baseline *baseline, uint64_t word,
                                                               const char *record, char *out) {
    return pack(AVX2_CODES, baseline, word, record, out);
}

AVX2_CODE __attribute__((flatten)) static const char *unpack_with_avx2(const Baseline *baseline, const char *packed,
                                                                       ItemPart part, char *out) {
    return unpack(AVX2_CODES, baseline, packed, part, out);
}
#endif

static const Codes PLAIN_CODES = {{compare_plainly, gather_plainly, scatter_plainly},
                                  {spell_plainly, put_two_bits_plainly, take_two_bits_plainly}};

static char *pack_plainly(const Baseline *baseline, uint64_t word, const char *record, char *out) {
    return pack(PLAIN_CODES, baseline, word, record, out);
}

static const char *unpack_plainly(const Baseline *baseline, const char *packed, ItemPart part, char *out) {
    return unpack(PLAIN_CODES, baseline, packed, part, out);
}

void pack_prefetch(const Reference *reference, const char *record) {
    enum { USUAL_WORDS = 4 };
    Place place = record_core(record).place;
    if (place.contig < 0)
        return;
    const BaseWord *first = &reference->words[(reference->contigs[place.contig].start + place.position) >> 6];
    prefetch_bytes((const char *)first, USUAL_WORDS * sizeof *first);
    prefetch((const char *)(first + USUAL_WORDS) - 1);
}

char *pack_item(const Baseline *baseline, uint64_t word, const char *record, char *out) {
    return AVX2_OR(pack_with_avx2, pack_plainly)(baseline, word, record, out);
}

const char *unpack_item(const Baseline *baseline, const char *packed, ItemPart part, char *out) {
    return AVX2_OR(unpack_with_avx2, unpack_plainly)(baseline, packed, part, out);
}

void unpack_items(const Baseline *baseline, const char *packed, char *out, size_t size) {
    for (const char *end = out + size; out < end; out += sizeof(uint64_t) + record_size(out + sizeof(uint64_t)))
        packed = unpack_item(baseline, packed, ITEM_WHOLE, out);
}
