/* The stages that count a slice's errors, and that give it new qualities, in a device's memory. */
#pragma once
#include "recalibration/count_bases.h"
#include "recalibration/new_qualities.h"

/* A read group's platform unit, under a hash of its ID. */
typedef struct {
    uint64_t hash;
    uint32_t unit;
} GroupUnit;

typedef struct {
    const GroupUnit *groups; /* in the order of their hashes */
    uint32_t group_count, unit_count;
    uint32_t other_unit; /* of the records in none of those */
} UnitTable;

HOST_DEVICE uint32_t platform_unit_of(const UnitTable *table, const char *record) {
    const char *id = record_read_group(record);
    if (!*id || table->group_count == 0)
        return table->other_unit;
    uint64_t hash = hash_bytes(id, (size_t)(find_nul(id, record + record_size(record)) - id));
    uint32_t low = 0;
    for (uint32_t high = table->group_count; high - low > 1;) {
        uint32_t middle = (low + high) / 2;
        if (table->groups[middle].hash <= hash)
            low = middle;
        else
            high = middle;
    }
    return table->groups[low].hash == hash ? table->groups[low].unit : table->other_unit;
}

/* What one device has for all slices. */
typedef struct {
    UnitTable units;

    const uint64_t *known;
    char *cells; /* copies of all units' ErrorCells */
    int cycles;
    uint32_t copies; /* which the records take in turn, so that few of a card's additions meet at one address */

    const QualityModel *models; /* one for each unit */
    const uint8_t *bin_map;     /* or NULL */
    bool keeps_original;
} RecalibrationTables;

HOST_DEVICE ErrorCounts counts_in(const RecalibrationTables *tables, uint32_t copy, uint32_t unit) {
    size_t number = (size_t)copy * tables->units.unit_count + unit;
    ErrorCounts counts = {(ErrorCells *)(void *)(tables->cells + number * error_cell_bytes(tables->cycles)),
                          tables->cycles};
    return counts;
}

typedef struct {
    RecalibrationTables tables;
    Reference reference;
    SliceRecords records;
} RecalibrationWork;

/* Stage, for each record. */
HOST_DEVICE void count_errors(const RecalibrationWork *work, uint32_t number) {
    const RecalibrationTables *tables = &work->tables;
    const char *record = slice_record(work->records, number);
    if (record_core(record).flags & BAM_FUNMAP)
        return;
    ErrorCounts counts = counts_in(tables, number % tables->copies, platform_unit_of(&tables->units, record));
    add_to(&counts.cells->mapped, 1);
    if (!record_is_observed(record))
        return;
    add_to(&counts.cells->observed, 1);
    BaseRange range = observed_range(&work->reference, record);
    if (range.begin >= range.end)
        return;
    Observation seen;
    start_observation(&seen, record, range);
    walk_alignment(&seen, &work->reference, tables->known, record, counts.cells->deamination);
    count_bases(&seen, &counts);
}

/* Stage, for each record. */
HOST_DEVICE void give_qualities(const RecalibrationWork *work, uint32_t number) {
    const RecalibrationTables *tables = &work->tables;
    char *record = slice_record(work->records, number);
    if (!has_qualities(record))
        return;
    const QualityModel *model = &tables->models[platform_unit_of(&tables->units, record)];
    if (tables->keeps_original)
        keep_original_qualities(record);
    if (model->is_fitted && record_core(record).length <= MAX_READ_LENGTH)
        recalibrate_qualities(model, record);
    if (tables->bin_map)
        bin_qualities(tables->bin_map, record);
}

#define RECALIBRATION_STAGES(X) X(count_errors) X(give_qualities)

/* The stages, compiled for one kind of device. */
typedef struct {
    Kernel count_errors, give_qualities;
} RecalibrationCode;

#ifdef __cplusplus
extern "C" {
#endif
DECLARE_CODE(RecalibrationCode, recalibration_code);
#ifdef __cplusplus
}
#endif
