/* Shrinks BAM records one at a time, so that they can be sorted without being unpacked.
 *
 * A record keeps only the bytes that differ from a guess. Its bases are guessed from the reference, and its qualities
 * from its usual one. The rest is guessed from a baseline: a record of the same bin, with which much of the place, the
 * name and the tags agree. sort/unpacking.h has the format.
 *
 * `reference` is that of the records, or NULL. `word` is what a bin keeps before a record: its serial number. */
#pragma once
#include "sort/unpacking.h"
#include "support/avx2.h"
#include "support/limits.h"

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
        .usual_quality = (uint8_t)usual_quality(record_qualities(record), (int)core.length),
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

void baseline_init(Baseline *baseline, const Reference *reference, uint64_t word, const char *record);

/* The most that a record of this size and its word can take. */
static inline size_t packed_bound(size_t size) {
    return size + size / 3 + 32;
}

/* Asks for the bases of the reference that packing the record will need. */
void pack_prefetch(const Reference *reference, const char *record);

typedef struct {
    /* Returns the end of the output. */
    char *(*pack)(const Reference *reference, const Baseline *baseline, uint64_t word, const char *record, char *out);
    /* Returns the word. */
    uint64_t (*unpack)(const Reference *reference, const Baseline *baseline, const char *packed, char *record);
} PackCode;

extern const PackCode pack_code_portable, pack_code_avx2, pack_code_avx512;

static inline const PackCode *pack_code(void) {
    return AVX2_OR(&pack_code_avx2, &pack_code_portable);
}

/* Restores the words and records that follow the baseline, each record after its word, until they fill `size` bytes. */
void unpack_items(const Reference *reference, const Baseline *baseline, char *out, size_t size);
