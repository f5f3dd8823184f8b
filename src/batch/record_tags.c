#include "batch/record_tags.h"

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
