/* What a BAM record's tags say of how it was aligned, by us or by another program. */
#pragma once
#include "batch/placement.h"
#include "batch/tag_walk.h"

/* Other programs use the same names for numbers. */
HOST_DEVICE Conversion conversion_in(const char *tag) {
    if (bytes_match(tag, "YDZ", TAG_OPENING) || bytes_match(tag, "YDA", TAG_OPENING))
        return tag[TAG_OPENING] == 'f'   ? CONVERSION_C_TO_T
               : tag[TAG_OPENING] == 'r' ? CONVERSION_G_TO_A
                                         : CONVERSION_NONE;
    if (texts_match(tag, "XGZCT") || texts_match(tag, "ZSZ++") || texts_match(tag, "ZSZ+-"))
        return CONVERSION_C_TO_T;
    return texts_match(tag, "XGZGA") || texts_match(tag, "ZSZ-+") || texts_match(tag, "ZSZ--") ? CONVERSION_G_TO_A
                                                                                               : CONVERSION_NONE;
}

/* The conversion that the forward strand shows, from bwa-meth's and BISCUIT's YD, Bismark's XG or BSMAP's ZS. */
HOST_DEVICE Conversion record_conversion(const char *record) {
    const char *end = record + record_size(record);
    Conversion conversion = CONVERSION_NONE;
    for (const char *tag = record_tags(record), *next; !conversion && (next = usual_tag_end(tag, end)) != NULL;
         tag = next)
        conversion = tag[0] >= 'X' && tag[2] != 'C' ? conversion_in(tag) : CONVERSION_NONE;
    return conversion;
}

/* From our ZT. Every kind of adapter comes back as TAIL_ADAPTER. */
HOST_DEVICE TailKind record_tail(const char *record) {
    const char *tag = (const char *)record_tag(record, "ZT");
    if (!tag || *tag != 'Z')
        return TAIL_NONE;
    /* bowtie2 has a ZT of its own. */
    return texts_match(tag + 1, tail_name(TAIL_ADAPTER))  ? TAIL_ADAPTER
           : texts_match(tag + 1, tail_name(TAIL_POLY_G)) ? TAIL_POLY_G
                                                          : TAIL_NONE;
}
