/* Shrinks BAM records one at a time on either device, so that they can be sorted without being unpacked.
 *
 * A record keeps only the bytes that differ from a guess. Its bases are guessed from the reference, and its qualities
 * from its usual one. The rest is guessed from a baseline, with which much of the name and the tags agree.
 * unpacking.h has the format.
 *
 * `reference` is that of the records, or has no contigs. `word` is kept with a record: its serial number. */
#pragma once
#include "sort/unpacking.h"
#include "support/limits.h"

/* The reference is a good guess for a read that follows it without a gap, and is little clipped. */
HOST_DEVICE uint8_t find_clip(const Reference *reference, const char *record) {
    BamCore core = record_core(record);
    if (core.flags & BAM_FUNMAP || core.length > MAX_READ_LENGTH ||
        (uint32_t)core.place.contig >= reference->contig_count ||
        (uint32_t)core.place.position >= (uint32_t)reference->contigs[core.place.contig].length)
        return UNGUESSED;
    int64_t first = 0, clipped = 0;
    for (int i = 0; i < core.cigar_length; i++) {
        uint32_t operation = record_operation(record, i);
        int kind = cigar_kind(operation);
        if (kind == CIGAR_INSERTION || kind == CIGAR_DELETION || kind == CIGAR_SKIP)
            return UNGUESSED;
        clipped += kind == CIGAR_SOFT_CLIP ? cigar_count(operation) : 0;
        first = i == 0 ? clipped : first;
    }
    return (uint8_t)(3 * clipped <= core.length ? min_int64(first, UNGUESSED) : (int64_t)UNGUESSED);
}

HOST_DEVICE RecordHead head_of(const Reference *reference, uint64_t word, const char *record) {
    BamCore core = record_core(record);
    uint32_t position = (uint32_t)core.place.position;
    uint32_t distance = (uint32_t)core.mate_place.position - (core.flags & BAM_FPAIRED ? position : 0);
    size_t tags_size =
        record_size(record) - sizeof core - size_before_tags(core.name_size, core.cigar_length, core.length);
    RecordHead head;
    head.position = position;
    head.contig = (uint32_t)core.place.contig;
    head.mate_distance = distance << 1 ^ -(distance >> 31);
    head.flags = core.flags;
    head.tags_size_low = (uint16_t)tags_size;
    head.template_length = (uint32_t)core.template_length - usual_template_length(distance, core.length, core.flags);
    head.mapq = core.mapq;
    head.name_size = core.name_size;
    head.usual_quality = (uint8_t)usual_quality(record_qualities(record), (int)core.length);
    head.clip = find_clip(reference, record);
    head.cigar_length = core.cigar_length;
    head.bin = core.bin ^ usual_bin(position);
    head.length = core.length;
    head.word_low = (uint32_t)word;
    head.word_high = (uint32_t)(word >> 32);
    head.mate_contig = (uint32_t)core.mate_place.contig ^ head.contig;
    head.tags_size_high = (uint32_t)(tags_size >> 16);
    return head;
}

HOST_DEVICE void baseline_init(Baseline *baseline, const Reference *reference, uint64_t word, const char *record) {
    memset(baseline, 0, sizeof *baseline);
    baseline->head = head_of(reference, word, record);
    size_t tags_size = tags_size_of(&baseline->head), last = min_size(tags_size, BASELINE_LAST_TAGS);
    const char *end = record + record_size(record);
    memcpy(baseline->name, record_name(record), min_size(baseline->head.name_size, BASELINE_NAME));
    memcpy(baseline->first_tags, end - tags_size, min_size(tags_size, BASELINE_FIRST_TAGS));
    memcpy(baseline->last_tags + BASELINE_LAST_TAGS - last, end - last, last);
}

/* The most that a record of this size and its word can take. */
HOST_DEVICE size_t packed_bound(size_t size) {
    return size + size / 3 + 32;
}

/* Writes all of the item but its opening, and returns its end. `guess` has room for the record. */
HOST_DEVICE char *pack_record(const Reference *reference, const Baseline *baseline, uint64_t word, const char *record,
                              char *guess, char *packed) {
    alignas(uint64_t) const RecordHead heads[2] = {head_of(reference, word, record)}; /* the second is slack */
    const RecordHead *head = heads;
    char *two_bits =
        put_patches(packed + sizeof(PackedOpening), (const char *)head, (const char *)baseline, sizeof *head);
    char *out = two_bits + two_bit_size(head);
    size_t size = body_size_of(head);
    if (size > MAX_GUESSED_BODY)
        return (char *)memcpy(out, record_name(record), size) + size;
    put_two_bits(two_bits, (const char *)record_codes(record), two_bit_size(head));
    guess_body(reference, baseline, head, two_bits, guess);
    return put_patches(out, record_name(record), guess, size);
}
