#include "record_places.h"

#include "batch/mates.h"

static bool add_placement(KeptResults *kept, ReadResult *read, const char *record, PlacementKind kind, Error *error) {
    BamCore core = record_core(record);
    Placement placement = {.contig = (uint32_t)core.place.contig,
                           .position = core.place.position,
                           .cigar = (uint32_t)(kept->cigars.size / sizeof(uint32_t)),
                           .cigar_length = core.cigar_length,
                           .kind = kind,
                           .reverse = core.flags & BAM_FREVERSE};
    if (core.flags & BAM_FUNMAP || read->count == UINT16_MAX)
        return true;
    read->count++;
    return buffer_append(&kept->cigars, record_name(record) + core.name_size, core.cigar_length * sizeof(uint32_t),
                         error) &&
           buffer_append(&kept->placements, &placement, sizeof placement, error);
}

/* Under -M, a split read's further parts are flagged as secondary. */
static PlacementKind kind_of_other(const char *record) {
    return record_core(record).flags & BAM_FSECONDARY && !record_tag(record, "SA") ? PLACEMENT_SECONDARY
                                                                                   : PLACEMENT_SUPPLEMENTARY;
}

/* A file may lack the secondary records that NH counts. The primary one then stands in for them. */
static bool take_read(const char **records, const char *end, KeptResults *kept, Error *error) {
    const char *primary = *records;
    ReadResult *read = (ReadResult *)kept->reads.data + (record_mate_number(primary) == 2);
    *read = (ReadResult){.first = (uint32_t)(kept->placements.size / sizeof(Placement))};
    bool ok = add_placement(kept, read, primary, PLACEMENT_PRIMARY, error);
    for (*records += record_size(primary); *records < end && !record_is_primary(*records);
         *records += record_size(*records))
        ok = ok && (read->count == 0 || add_placement(kept, read, *records, kind_of_other(*records), error));
    const uint8_t *places = record_tag(primary, "NH");
    return ok && (!places || bam_aux2i(places) < 2 || add_placement(kept, read, primary, PLACEMENT_SECONDARY, error));
}

bool take_fragment(const char **records, const char *end, bool has_mates, KeptResults *kept, Error *error) {
    if (!kept_results_start(kept, 2, error))
        return false;
    memset(kept->reads.data, 0, 2 * sizeof(ReadResult));
    bool is_pair = has_mates && record_mate_number(*records) == 1;
    return take_read(records, end, kept, error) && (!is_pair || take_read(records, end, kept, error));
}
