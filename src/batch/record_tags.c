#include "batch/tag_walk.h"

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

const uint8_t *record_tag(const char *record, const char name[2]) {
    const char *end = record + record_size(record);
    for (const char *tag = record_tags(record), *next; (next = usual_tag_end(tag, end)); tag = next)
        if (memcmp(tag, name, 2) == 0)
            return (const uint8_t *)tag + 2;
    return NULL;
}

char *record_set_tag(char *record, const char name[2], char type, size_t size) {
    uint8_t *tags = (uint8_t *)record_qualities(record) + record_core(record).length;
    bam1_t only_tags = {.data = tags, .l_data = (int)(record + record_size(record) - (char *)tags)};
    uint8_t *old = bam_aux_get(&only_tags, name);
    if (old)
        (void)bam_aux_del(&only_tags, old); /* fails only for a damaged tag, which bam_aux_get doesn't return */
    char *tag = (char *)tags + only_tags.l_data;
    memcpy(tag, (char[]){name[0], name[1], type}, TAG_OPENING);
    uint32_t rest = (uint32_t)(tag + TAG_OPENING + size - record - sizeof rest);
    memcpy(record, &rest, sizeof rest);
    return tag + TAG_OPENING;
}
