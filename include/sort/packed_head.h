/* What packed records are guessed from, and how their fixed fields are kept. unpacking.h has the whole format. */
#pragma once
#include "batch/bam_record.h"

enum {
    PACK_SLACK = RECORD_SLACK, /* the vector loops may read and scribble this far past their input and output */
    BASELINE_NAME = 64,
    BASELINE_FIRST_TAGS = 8,
    BASELINE_LAST_TAGS = 64,
    MAX_GUESSED_BODY = 4096,
    UNGUESSED = UINT8_MAX,
    FIRST_SMALLEST_BIN = 4681, /* of a BAM index; nearly every record is in one of those */
};

/* A record's word and core. What can be foreseen from the other fields is taken away, and the fields that then still
 * vary lie together. */
typedef struct {
    uint32_t position, contig;

    uint32_t mate_distance; /* with the sign in its lowest bit */
    uint16_t flags, tags_size_low;

    uint32_t template_length;
    uint8_t mapq, name_size, usual_quality;
    uint8_t clip; /* where the reference's bases start in the read; or UNGUESSED */
    uint16_t cigar_length, bin;
    uint32_t length;

    uint32_t word_low, word_high;
    uint32_t mate_contig; /* xor its own */
    uint32_t tags_size_high;
} RecordHead;
static_assert(sizeof(RecordHead) == 48, "the head has no padding");

/* One record's head, name and tags, from which those that were added soon after it are guessed. */
typedef struct {
    RecordHead head;
    char first_tags[BASELINE_FIRST_TAGS], last_tags[BASELINE_LAST_TAGS]; /* those between vary most in length */
    char name[BASELINE_NAME];
} Baseline;

/* How a packed item opens. */
typedef struct {
    uint16_t size;     /* of the whole item; the low bits, for a large one */
    uint16_t baseline; /* its number */
} PackedOpening;

HOST_DEVICE size_t tags_size_of(const RecordHead *head) {
    return (size_t)head->tags_size_high << 16 | head->tags_size_low;
}

HOST_DEVICE size_t size_before_tags(size_t name_size, size_t cigar_length, size_t length) {
    return name_size + cigar_length * sizeof(uint32_t) + (length + 1) / 2 + length;
}

/* The body is all that follows the core. */
HOST_DEVICE size_t body_size_of(const RecordHead *head) {
    return size_before_tags(head->name_size, head->cigar_length, head->length) + tags_size_of(head);
}

/* That of inward mates of one length. */
HOST_DEVICE uint32_t usual_template_length(uint32_t distance, uint32_t length, int flags) {
    return !(flags & BAM_FPROPER_PAIR) ? 0 : flags & BAM_FREVERSE ? distance - length : distance + length;
}

HOST_DEVICE uint16_t usual_bin(uint32_t position) {
    return (uint16_t)(FIRST_SMALLEST_BIN + (position >> WINDOW_SHIFT));
}

HOST_DEVICE uint64_t word_of_head(const RecordHead *head) {
    return (uint64_t)head->word_high << 32 | head->word_low;
}

HOST_DEVICE BamCore core_of_head(const RecordHead *head) {
    uint32_t distance = head->mate_distance >> 1 ^ -(head->mate_distance & 1);
    BamCore core;
    core.size = (uint32_t)(sizeof core - sizeof core.size + body_size_of(head));
    core.place.contig = (int32_t)head->contig;
    core.place.position = (int32_t)head->position;
    core.name_size = head->name_size;
    core.mapq = head->mapq;
    core.bin = head->bin ^ usual_bin(head->position);
    core.cigar_length = head->cigar_length;
    core.flags = head->flags;
    core.length = head->length;
    core.mate_place.contig = (int32_t)(head->mate_contig ^ head->contig);
    core.mate_place.position = (int32_t)(distance + (head->flags & BAM_FPAIRED ? head->position : 0));
    core.template_length =
        (int32_t)(head->template_length + usual_template_length(distance, head->length, head->flags));
    return core;
}
