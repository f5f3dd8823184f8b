#include "umi_signs.h"

#include "batch/tag_walk.h"
#include "umi_code.h"

enum {
    MIN_PLAIN_LENGTH = 4, /* a shorter field may be bases by chance */
    MIN_READS = 20,
};

void umi_signs_note(UmiSigns *signs, const char *record) {
    if (!record_is_primary(record) || record_core(record).flags & BAM_FUNMAP)
        return;
    UmiText umi = umi_from_name(record_name(record), record_core(record).name_size - 1U);
    signs->reads++;
    signs->tagged += record_tag(record, "RX") != NULL;
    if (umi.length >= MIN_PLAIN_LENGTH)
        signs->named[umi_hash(umi_code(&umi, 0), 0) % UMI_KINDS]++;
}

/* RX may be on only one of the mates. */
UnusedUmis umi_signs_verdict(const UmiSigns *signs) {
    uint64_t named = 0, commonest = 0;
    for (int i = 0; i < UMI_KINDS; i++) {
        named += signs->named[i];
        commonest = signs->named[i] > commonest ? signs->named[i] : commonest;
    }
    if (signs->reads < MIN_READS)
        return NO_UNUSED_UMIS;
    if (2 * named > signs->reads && 2 * commonest < named)
        return UNUSED_UMIS_IN_NAMES;
    return 3 * signs->tagged > signs->reads ? UNUSED_UMIS_IN_TAGS : NO_UNUSED_UMIS;
}
