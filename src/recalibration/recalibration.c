/* The two consumers. The counts are kept in several copies, and sums of whole numbers don't depend on who counted what.
 * On the host each thread has a copy, and on a card all share them. */
#include "recalibration/recalibration.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "empirical.h"
#include "gatk_report.h"
#include "library_check.h"
#include "quality_model.h"
#include "support/buffer.h"
#include "support/counters.h"
#include "support/pages.h"
#include "support/parallel.h"

enum {
    MAX_CARD_COPIES = 32,         /* one for each thread of a warp */
    CARD_TABLE_BYTES = 128 << 20, /* for the counts, which take 0.7 MB a platform unit and copy at 150 cycles */
};

struct Recalibration {
    const RecalibrationOptions *options;
    const Reference *reference;
    PlatformUnits units;
    KnownSites *sites;
    int threads;
    uint32_t longest_read;

    RecalibrationTables on_host, on_card;
    Shelf *shelf; /* that holds the second */
    atomic_bool card_has_counts;
    Pages cells, models;
    ErrorCounts *totals; /* for each unit, in the host's first copy */
    uint8_t bin_map[UINT8_MAX + 1];
};

static size_t known_site_bytes(const Reference *reference) {
    return (size_t)reference->length / 8;
}

size_t recalibration_card_bytes(const RecalibrationOptions *options, const Reference *reference) {
    return options->known_sites_count ? known_site_bytes(reference) + CARD_TABLE_BYTES : 0;
}

Recalibration *recalibration_start(const RecalibrationOptions *options, KnownSites *sites, const Index *index,
                                   const char *header, int threads, Error *error) {
    Recalibration *recalibration = allocate_zeroed(1, sizeof *recalibration, error);
    if (!recalibration)
        return NULL;
    *recalibration =
        (Recalibration){.options = options, .reference = index_reference(index), .sites = sites, .threads = threads};
    if ((!index_summary(index).bisulfite || FAIL(error, BISULFITE_RECALIBRATION_REFUSAL)) &&
        platform_units_parse(&recalibration->units, header, error) &&
        (recalibration->totals = allocate_zeroed(recalibration->units.count, sizeof(ErrorCounts), error)))
        return recalibration;
    recalibration_free(recalibration);
    return NULL;
}

/* Of one copy of all units' counts. */
static size_t copy_bytes(const Recalibration *recalibration) {
    return recalibration->units.count * error_cell_bytes(recalibration->on_host.cycles);
}

static RecalibrationTables *stock_units(Recalibration *recalibration, Shelf *shelf) {
    RecalibrationTables *tables = &recalibration->on_card;
    recalibration->shelf = shelf;
    *tables = recalibration->on_host;
    tables->units.groups = shelf_copy(shelf, tables->units.groups, tables->units.group_count * sizeof(GroupUnit));
    return tables;
}

static RecalibrationWork work_on(const Recalibration *recalibration, const DeviceSlice *slice) {
    return (RecalibrationWork){slice->is_on_card ? recalibration->on_card : recalibration->on_host, slice->reference,
                               slice->records};
}

static void stock_for_counting(void *context, Shelf *shelf) {
    Recalibration *recalibration = context;
    RecalibrationTables *tables = stock_units(recalibration, shelf);
    tables->known = shelf_copy(shelf, tables->known, known_site_bytes(recalibration->reference));
    size_t fitting = arena_room(&shelf->arena) / copy_bytes(recalibration);
    tables->copies = (uint32_t)max_int64(min_int64((int64_t)fitting, MAX_CARD_COPIES), 1);
    tables->cells = shelf_zeros(shelf, tables->copies * copy_bytes(recalibration));
    device_load_kernel(shelf->device, &CODE_FOR(shelf->device, recalibration_code)->count_errors,
                       &(RecalibrationWork){0});
}

static void queue_counting(void *context, const DeviceSlice *slice) {
    Recalibration *recalibration = context;
    RecalibrationWork work = work_on(recalibration, slice);
    if (slice->is_on_card)
        recalibration->card_has_counts = true;
    else
        work.tables.cells += (size_t)slice->thread * copy_bytes(recalibration);
    slice->device->run(slice->device, &CODE_FOR(slice->device, recalibration_code)->count_errors, &work, slice->count);
}

/* Most copies of a header's many units are untouched, and take no memory while they stay so. */
static void add_copy(const Recalibration *recalibration, const RecalibrationTables *tables, uint32_t copy) {
    for (uint32_t unit = 0; unit < recalibration->units.count; unit++)
        if (counts_in(tables, copy, unit).cells->mapped)
            add_counters(recalibration->totals[unit].cells, counts_in(tables, copy, unit).cells,
                         error_cell_bytes(tables->cycles));
}

static bool add_card_copies(const Recalibration *recalibration, Error *error) {
    Device *device = recalibration->shelf->device;
    RecalibrationTables fetched = recalibration->on_card;
    size_t bytes = fetched.copies * copy_bytes(recalibration);
    if (!(fetched.cells = allocate_in_huge_pages(bytes, error)))
        return false;
    device->copy(device, fetched.cells, recalibration->on_card.cells, bytes);
    bool done = device->wait(device, error);
    for (uint32_t copy = 0; done && copy < fetched.copies; copy++)
        add_copy(recalibration, &fetched, copy);
    free(fetched.cells);
    return done;
}

static bool finish_counting(void *context, Error *error) {
    const Recalibration *recalibration = context;
    for (int thread = 1; thread < recalibration->threads; thread++)
        add_copy(recalibration, &recalibration->on_host, (uint32_t)thread);
    if (recalibration->card_has_counts && !add_card_copies(recalibration, error))
        return false;
    for (size_t unit = 0; unit < recalibration->units.count; unit++)
        if (recalibration->totals[unit].cells->observed)
            error_counts_settle(&recalibration->totals[unit]);
    return check_counted_library(recalibration->totals, recalibration->units.count, recalibration->longest_read, error);
}

bool recalibration_counter(Recalibration *recalibration, uint32_t longest_read, PartConsumer *consumer, Error *error) {
    *consumer = (PartConsumer){.context = recalibration,
                               .stock_card = stock_for_counting,
                               .queue_stages = queue_counting,
                               .finish = finish_counting};
    RecalibrationTables *tables = &recalibration->on_host;
    recalibration->longest_read = longest_read;
    *tables = (RecalibrationTables){.units = recalibration->units.table,
                                    .known = known_sites_wait(recalibration->sites, error),
                                    .cycles = (int)min_int64(longest_read, MAX_READ_LENGTH),
                                    .copies = 1};
    if (!tables->known ||
        !pages_reserve_sparse(&recalibration->cells, (size_t)recalibration->threads * copy_bytes(recalibration), error))
        return false;
    tables->cells = recalibration->cells.data;
    for (uint32_t unit = 0; unit < recalibration->units.count; unit++)
        recalibration->totals[unit] = counts_in(tables, 0, unit);
    return true;
}

static void stock_for_applying(void *context, Shelf *shelf) {
    Recalibration *recalibration = context;
    RecalibrationTables *tables = stock_units(recalibration, shelf);
    tables->models = shelf_copy(shelf, tables->models, recalibration->units.count * sizeof(QualityModel));
    if (tables->bin_map)
        tables->bin_map = shelf_copy(shelf, tables->bin_map, sizeof recalibration->bin_map);
    device_load_kernel(shelf->device, &CODE_FOR(shelf->device, recalibration_code)->give_qualities,
                       &(RecalibrationWork){0});
}

static void queue_applying(void *context, const DeviceSlice *slice) {
    RecalibrationWork work = work_on(context, slice);
    slice->device->run(slice->device, &CODE_FOR(slice->device, recalibration_code)->give_qualities, &work,
                       slice->count);
}

static bool fit_unit(void *context, size_t unit, int thread, Error *error) {
    (void)thread, (void)error;
    const Recalibration *recalibration = context;
    if (summarize_unit(&recalibration->totals[unit]).rate.observations)
        quality_model_fit((QualityModel *)recalibration->models.data + unit, &recalibration->totals[unit]);
    return true;
}

bool recalibration_applier(Recalibration *recalibration, PartConsumer *consumer, Error *error) {
    const RecalibrationOptions *options = recalibration->options;
    *consumer = (PartConsumer){.context = recalibration,
                               .stock_card = stock_for_applying,
                               .queue_stages = queue_applying,
                               .adds_tag = options->keep_original};
    if (!pages_reserve_sparse(&recalibration->models, recalibration->units.count * sizeof(QualityModel), error))
        return false;
    map_quality_bins(options->bins, options->bin_count, recalibration->bin_map);
    recalibration->on_host.models = recalibration->models.data;
    recalibration->on_host.bin_map = options->bin_count ? recalibration->bin_map : NULL;
    recalibration->on_host.keeps_original = options->keep_original;
    return parallel_for(recalibration->threads, recalibration->units.count, fit_unit, recalibration, error);
}

void print_recalibration_table(FILE *file, const Recalibration *recalibration) {
    print_gatk_report(file, &recalibration->units, recalibration->totals, recalibration->longest_read);
}

void recalibration_free(Recalibration *recalibration) {
    if (!recalibration)
        return;
    pages_free(&recalibration->cells);
    pages_free(&recalibration->models);
    free(recalibration->totals);
    platform_units_free(&recalibration->units);
    free(recalibration);
}
