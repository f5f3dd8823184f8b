#include "shared_junctions.h"

#include "support/log.h"

/* About 99 in 100 of a true annotation's introns have a splice motif, and 2 in 100 at random places. */
enum { JUNCTIONS_TO_JUDGE = 20, LEAST_MOTIF_PERCENT = 50 };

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

static void check_motifs(const JunctionTable *table, const Reference *reference) {
    uint64_t with_motif = 0;
    for (uint32_t i = 0; i < table->count; i++) {
        const Junction *junction = &table->by_side[0].items[i];
        with_motif += intron_motif(reference, junction->start, junction->length) != MOTIF_OTHER;
    }
    if (table->count >= JUNCTIONS_TO_JUDGE && 100 * with_motif < LEAST_MOTIF_PERCENT * (uint64_t)table->count)
        log_warning("only %.0f%% of the annotation's introns have a splice motif; is it for another assembly?",
                    100.0 * (double)with_motif / table->count);
}

bool share_annotated_junctions(SharedJunctions *shared, const Genes *genes, int max_intron, const Aligners *aligners,
                               Error *error) {
    if (genes->gene_count == 0)
        return true;
    Buffer list = {0};
    bool ok = genes_list_junctions(genes, max_intron, &list, error) && share_junctions(shared, &list, aligners, error);
    buffer_free(&list);
    if (!ok)
        return false;
    const JunctionTable *table = &shared->sets->table;
    log_info("annotation: %u gene%s, %u transcript%s and %u junction%s", genes->gene_count, plural(genes->gene_count),
             genes->transcript_count, plural(genes->transcript_count), table->count, plural(table->count));
    check_motifs(table, index_reference(aligners->index));
    return true;
}

void shared_junctions_free(SharedJunctions *shared) {
    for (int i = 0; i <= MAX_CARDS; i++)
        junction_set_free(&shared->sets[i]);
}
