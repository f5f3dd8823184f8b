/* Walking the tags of a BAM record that another program may have written. */
#pragma once
#include "batch/record_tags.h"

HOST_DEVICE const char *record_tags(const char *record) {
    return (const char *)record_qualities(record) + record_core(record).length;
}

/* 0 for a type that is no number or letter. */
HOST_DEVICE size_t tag_value_size(char type) {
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

/* Or NULL. */
HOST_DEVICE const char *find_nul(const char *text, const char *end) {
#ifdef __CUDA_ARCH__
    while (text < end && *text)
        text++;
    return text < end ? text : NULL;
#else
    return (const char *)memchr(text, '\0', (size_t)(end - text));
#endif
}

/* Where the tag ends, or NULL if it is malformed or runs past `end`. */
HOST_DEVICE const char *tag_end(const char *tag, const char *end) {
    if (end - tag <= TAG_OPENING)
        return NULL;
    const char *value = tag + TAG_OPENING;
    if (tag[2] == 'Z' || tag[2] == 'H') {
        const char *nul = find_nul(value, end);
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
HOST_DEVICE const char *usual_tag_end(const char *tag, const char *end) {
    uint64_t letters;
    if (end - tag >= (ptrdiff_t)(TAG_OPENING + sizeof letters)) {
        if (tag[2] == 'C')
            return tag + TAG_OPENING + 1;
        memcpy(&letters, tag + TAG_OPENING, sizeof letters);
        uint64_t nuls = (letters - EVERY_BYTE) & ~letters & EVERY_BYTE << 7; /* the lowest is exact */
        if (tag[2] == 'Z' && nuls)
            return tag + TAG_OPENING + lowest_bit(nuls) / 8 + 1;
    }
    return tag_end(tag, end);
}

/* As bam_aux_get gives it: NULL when the record has no such tag. */
HOST_DEVICE const uint8_t *record_tag(const char *record, const char name[2]) {
    const char *end = record + record_size(record);
    for (const char *tag = record_tags(record), *next; (next = usual_tag_end(tag, end)) != NULL; tag = next)
        if (tag[0] == name[0] && tag[1] == name[1])
            return (const uint8_t *)tag + 2;
    return NULL;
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
HOST_DEVICE const char *record_read_group(const char *record) {
    const uint8_t *tag = record_tag(record, "RG");
    return tag && *tag == 'Z' ? (const char *)tag + 1 : "";
}
