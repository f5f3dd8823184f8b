#include "umi_signs.h"

#include "umi_code.h"

enum {
    MIN_PLAIN_LENGTH = 4, /* a shorter field may be bases by chance */
    MIN_TEMPLATES = 20,
    TAG_SAMPLING = 8, /* finding a tag takes a walk through all of them */
};

void umi_signs_note(UmiSigns *signs, const Template *template, Location location) {
    UmiText umi = umi_from_name(record_name(template->start), record_core(template->start).name_size - 1U);
    signs->templates++;
    if (umi.length >= MIN_PLAIN_LENGTH)
        signs->named[umi_hash(umi_code(&umi, 0), 0) % UMI_KINDS]++;
    if (mix64((uint64_t)location.x << 32 | (uint32_t)location.y) % TAG_SAMPLING == 0) {
        signs->sampled++;
        signs->tagged += template_umi_tag(template) != NULL;
    }
}

void umi_signs_add(UmiSigns *sum, const UmiSigns *signs) {
    sum->templates += signs->templates;
    sum->sampled += signs->sampled;
    sum->tagged += signs->tagged;
    for (int i = 0; i < UMI_KINDS; i++)
        sum->named[i] += signs->named[i];
}

UnusedUmis umi_signs_verdict(const UmiSigns *signs) {
    uint64_t named = 0, commonest = 0;
    for (int i = 0; i < UMI_KINDS; i++) {
        named += signs->named[i];
        commonest = signs->named[i] > commonest ? signs->named[i] : commonest;
    }
    if (signs->templates < MIN_TEMPLATES)
        return NO_UNUSED_UMIS;
    if (2 * named > signs->templates && 2 * commonest < named)
        return UNUSED_UMIS_IN_NAMES;
    return 2 * signs->tagged > signs->sampled ? UNUSED_UMIS_IN_TAGS : NO_UNUSED_UMIS;
}
