#include "shared_junctions.h"

#include <libdeflate.h>

bool share_junctions(SharedJunctions *shared, Buffer *list, const Aligners *aligners, Error *error) {
    Reference reference = index_searched_reference(aligners->index);
    if (!junction_set_build(shared->sets, list, &reference, error))
        return false;
    for (int i = 0; shared->sets->table.count > 0 && i < aligners->gpu_count; i++) {
        Device *device = gpu_device_new(aligners->devices.cards[i], false, error);
        if (!device || !junction_set_copy(&shared->sets[1 + i], shared->sets, device, error))
            return false;
    }
    return true;
}

bool share_annotated_junctions(SharedJunctions *shared, const JunctionTable *annotated, int max_intron,
                               const Aligners *aligners, Error *error) {
    Buffer list = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < annotated->count; i++) {
        const Junction *junction = &annotated->by_side[0].items[i];
        ok = junction->length > max_intron || buffer_append(&list, junction, sizeof *junction, error);
    }
    ok = ok && share_junctions(shared, &list, aligners, error);
    buffer_free(&list);
    return ok;
}

uint32_t checksum_junctions(uint32_t checksum, const SharedJunctions *shared) {
    const JunctionTable *table = &shared->sets->table;
    for (uint32_t i = 0; i < table->count; i++) {
        const Junction *junction = &table->by_side[0].items[i];
        const int64_t values[] = {junction->start, junction->length, junction->strand, junction->is_annotated,
                                  junction->support};
        checksum = libdeflate_crc32(checksum, values, sizeof values);
    }
    return checksum;
}

void shared_junctions_free(SharedJunctions *shared) {
    for (int i = 0; i <= MAX_CARDS; i++)
        junction_set_free(&shared->sets[i]);
}
