#include "batch/alignment_tags.h"

#include "batch/tag_walk.h"

/* Other programs use the same names for numbers. */
static Conversion conversion_in(const char *tag) {
    const char *value = tag + TAG_OPENING;
    if (memcmp(tag, "YDZ", TAG_OPENING) == 0 || memcmp(tag, "YDA", TAG_OPENING) == 0)
        return *value == 'f' ? CONVERSION_C_TO_T : *value == 'r' ? CONVERSION_G_TO_A : CONVERSION_NONE;
    if (memcmp(tag, "XGZ", TAG_OPENING) == 0)
        return !strcmp(value, "CT") ? CONVERSION_C_TO_T : !strcmp(value, "GA") ? CONVERSION_G_TO_A : CONVERSION_NONE;
    if (memcmp(tag, "ZSZ", TAG_OPENING) == 0 && strspn(value, "+-") == 2 && !value[2])
        return *value == '+' ? CONVERSION_C_TO_T : CONVERSION_G_TO_A;
    return CONVERSION_NONE;
}

Conversion record_conversion(const char *record) {
    const char *end = record + record_size(record);
    Conversion conversion = CONVERSION_NONE;
    for (const char *tag = record_tags(record), *next; !conversion && (next = usual_tag_end(tag, end)); tag = next)
        conversion = conversion_in(tag);
    return conversion;
}

TailKind record_tail(const char *record) {
    const char *tag = (const char *)record_tag(record, "ZT");
    if (!tag || *tag != 'Z')
        return TAIL_NONE;
    /* bowtie2 has a ZT of its own. */
    return !strcmp(tag + 1, tail_name(TAIL_ADAPTER))  ? TAIL_ADAPTER
           : !strcmp(tag + 1, tail_name(TAIL_POLY_G)) ? TAIL_POLY_G
                                                      : TAIL_NONE;
}
