/* Walking the tags of a BAM record that another program may have written. */
#pragma once
#include "batch/record_tags.h"

static inline const char *record_tags(const char *record) {
    return (const char *)record_qualities(record) + record_core(record).length;
}

/* 0 for a type that is no number or letter. */
static inline size_t tag_value_size(char type) {
    switch (type) {
    case 'A':
    case 'c':
    case 'C':
        return 1;
    case 's':
    case 'S':
        return 2;
    case 'i':
    case 'I':
    case 'f':
        return 4;
    default:
        return type == 'd' ? 8 : 0;
    }
}

/* Where the tag ends, or NULL if it is malformed or runs past `end`. */
static inline const char *tag_end(const char *tag, const char *end) {
    if (end - tag <= TAG_OPENING)
        return NULL;
    const char *value = tag + TAG_OPENING;
    if (tag[2] == 'Z' || tag[2] == 'H') {
        const char *nul = memchr(value, '\0', (size_t)(end - value));
        return nul ? nul + 1 : NULL;
    }
    size_t size = tag_value_size(tag[2]);
    uint32_t count;
    if (tag[2] == 'B' && (size_t)(end - value) > sizeof count && tag_value_size(*value)) {
        memcpy(&count, value + 1, sizeof count);
        size = 1 + sizeof count + count * tag_value_size(*value);
    }
    return size > 0 && size <= (size_t)(end - value) ? value + size : NULL;
}

/* As tag_end. Most tags are a byte or a few letters, and bam_aux_get takes several times as long over those. */
static inline const char *usual_tag_end(const char *tag, const char *end) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t letters;
    if (end - tag >= (ptrdiff_t)(TAG_OPENING + sizeof letters)) {
        if (tag[2] == 'C')
            return tag + TAG_OPENING + 1;
        memcpy(&letters, tag + TAG_OPENING, sizeof letters);
        uint64_t nuls = (letters - ones) & ~letters & ones << 7; /* the lowest is exact */
        if (tag[2] == 'Z' && nuls)
            return tag + TAG_OPENING + __builtin_ctzll(nuls) / 8 + 1;
    }
    return tag_end(tag, end);
}

/* `names` has two letters for each, and a space between. */
static inline bool tag_is_among(const char *tag, const char *names) {
    for (;; names += 3) {
        if (tag[0] == names[0] && tag[1] == names[1])
            return true;
        if (!names[2])
            return false;
    }
}

/* Empty when there is none. */
static inline const char *record_read_group(const char *record) {
    const uint8_t *tag = record_tag(record, "RG");
    return tag && *tag == 'Z' ? (const char *)tag + 1 : "";
}
