#include "batch/kept_results.h"

bool kept_results_start(KeptResults *kept, uint32_t reads, Error *error) {
    kept->placements.size = kept->cigars.size = 0;
    return buffer_reserve(&kept->reads, reads * sizeof(ReadResult), error);
}

bool keep_read(KeptResults *kept, uint32_t to, const BatchResults *results, uint32_t from, Error *error) {
    ReadResult read = results->reads[from];
    uint32_t first = read.first;
    read.first = (uint32_t)(kept->placements.size / sizeof(Placement));
    ((ReadResult *)kept->reads.data)[to] = read;
    for (uint32_t i = first; i < first + read.count; i++) {
        Placement placement = results->placements[i];
        const uint32_t *cigar = results->cigars + placement.cigar;
        placement.cigar = (uint32_t)(kept->cigars.size / sizeof *cigar);
        if (!buffer_append(&kept->placements, &placement, sizeof placement, error) ||
            !buffer_append(&kept->cigars, cigar, placement.cigar_length * sizeof *cigar, error))
            return false;
    }
    return true;
}

void kept_results_free(KeptResults *kept) {
    buffer_free(&kept->reads);
    buffer_free(&kept->placements);
    buffer_free(&kept->cigars);
}
