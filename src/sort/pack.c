#include "pack.h"

#include "support/prefetch.h"

#ifdef __x86_64__
uint8_t group_gatherings[256][GROUP_BYTES], group_scatterings[256][GROUP_BYTES];

__attribute__((constructor)) static void make_shuffles(void) {
    memset(group_scatterings, 0x80, sizeof group_scatterings);
    for (int flags = 0; flags < 256; flags++)
        for (uint8_t place = 0, taken = 0; place < (uint8_t)GROUP_BYTES; place++)
            if (flags >> place & 1) {
                group_gatherings[flags][taken] = place;
                group_scatterings[flags][place] = taken++;
            }
}
#endif

void baseline_init(Baseline *baseline, const Reference *reference, uint64_t word, const char *record) {
    RecordHead head = head_of(reference, word, record);
    size_t tags_size = tags_size_of(&head), last = at_most(tags_size, BASELINE_LAST_TAGS);
    const char *end = record + record_size(record);
    *baseline = (Baseline){0};
    memcpy(baseline->head, &head, sizeof head);
    memcpy(baseline->name, record_name(record), at_most(head.name_size, BASELINE_NAME));
    memcpy(baseline->first_tags, end - tags_size, at_most(tags_size, BASELINE_FIRST_TAGS));
    memcpy(baseline->last_tags + BASELINE_LAST_TAGS - last, end - last, last);
}

void pack_prefetch(const Reference *reference, const char *record) {
    enum { USUAL_WORDS = 4 };
    Place place = record_core(record).place;
    if (place.contig < 0)
        return;
    const BaseWord *first = &reference->words[(reference->contigs[place.contig].start + place.position) >> 6];
    prefetch_bytes((const char *)first, USUAL_WORDS * sizeof *first);
    prefetch((const char *)(first + USUAL_WORDS) - 1);
}

void unpack_items(const Reference *reference, const Baseline *baseline, char *out, size_t size) {
    const char *packed = (const char *)(baseline + 1);
    for (const char *end = out + size; out < end; packed = next_packed(packed)) {
        uint64_t word = pack_code()->unpack(reference, baseline, packed, out + sizeof word);
        memcpy(out, &word, sizeof word);
        out += sizeof word + record_size(out + sizeof word);
    }
}
