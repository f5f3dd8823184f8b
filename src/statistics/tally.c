#include <stdlib.h>

#include "batch/look_ahead.h"
#include "statistics/statistics.h"
#include "statistics/tally_stage.h"
#include "support/counters.h"

Tally *tally_new(const Index *index, bool detailed, Error *error) {
    Tally *tally = allocate_zeroed(1, sizeof *tally, error);
    if (!tally)
        return NULL;
    tally->index = index;
    if (!detailed ||
        (tally->contigs = allocate_zeroed(index_reference(index)->contig_count, sizeof(ContigCounters), error)))
        return tally;
    free(tally);
    return NULL;
}

void tally_free(Tally *tally) {
    if (tally)
        free(tally->contigs);
    free(tally);
}

static size_t contig_bytes(const Tally *tally) {
    return tally->contigs ? index_reference(tally->index)->contig_count * sizeof(ContigCounters) : 0;
}

void tally_add(Tally *sum, const Tally *tally) {
    add_counters(&sum->counters, &tally->counters, sizeof(Counters));
    add_counters(sum->contigs, tally->contigs, contig_bytes(tally));
}

static void tally_on_cpu(const void *arguments, uint32_t first, uint32_t end, void *stream) {
    (void)stream;
    const TallyWork *work = arguments;
    for (uint32_t number = first; number < end; number++) {
        if (work->sums.contigs)
            look_ahead(&work->sums.reference, &work->batch, &work->results, number);
        else
            look_ahead_in_results(&work->results, work->batch.count, number);
        tally_placements(work, number);
    }
}

void tally_slice(Tally *tally, const ReadBatch *batch, const BatchResults *results, ReadSlice slice) {
    tally_on_cpu(&(TallyWork){tally_sums(tally), *batch, *results}, slice.first, slice.end, NULL);
}

static const Kernel *stage_for(const Device *device) {
    static const Kernel ON_CPU = {"tally_placements", tally_on_cpu};
    return device->is_gpu ? GPU_CODE(tally_placements_gpu) : &ON_CPU;
}

void tally_load_stage(Device *device) {
    device_load_kernel(device, stage_for(device), &(TallyWork){0});
}

/* The card's sums come back with each piece. Those of a great many contigs would take longer than counting does. */
bool tally_piece(Tally *tally, const CardPiece *piece, const BatchResults *host_results, Error *error) {
    Device *device = piece->device;
    size_t bytes = sizeof(Counters) + contig_bytes(tally);
    if (!tally->contigs || contig_bytes(tally) > piece->records.size || bytes > arena_room(&piece->spare) ||
        bytes > arena_room(&piece->pinned)) {
        tally_slice(tally, piece->host_batch, host_results, piece->reads);
        return true;
    }
    Counters *on_card = (Counters *)piece->spare.memory, *copy = (Counters *)piece->pinned.memory;
    TallyWork work = {{piece->reference, on_card, (ContigCounters *)(on_card + 1)}, piece->batch, piece->results};
    device->zero(device, on_card, bytes);
    device->run(device, stage_for(device), &work, piece->records.count);
    device->copy(device, copy, on_card, bytes);
    if (!device->wait(device, error))
        return false;
    add_counters(&tally->counters, copy, sizeof *copy);
    add_counters(tally->contigs, copy + 1, contig_bytes(tally));
    return true;
}
