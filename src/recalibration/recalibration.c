/* The two consumers. Each thread counts by itself, and sums of whole numbers don't depend on who counted what. */
#include "recalibration/recalibration.h"

#include <inttypes.h>
#include <stdlib.h>

#include "batch/part_tags.h"
#include "empirical.h"
#include "gatk_report.h"
#include "observe.h"
#include "quality_model.h"
#include "support/buffer.h"
#include "support/log.h"
#include "support/parallel.h"
#include "support/prefetch.h"

enum {
    PREFETCH_DISTANCE = 4,
    MIN_CYTOSINES = 200,    /* fewer say little of a library */
    DAMAGE_PERCENT = 5,     /* more C to T at the first cycle than in the middle; modern DNA has well under 1 */
    BISULFITE_PERCENT = 50, /* C to T in the middle, which damage never reaches */
    PHRED_OFFSET = 33,
};

typedef struct {
    Observer observer;
    ErrorCounts **counts; /* for each unit; NULL until it has a record */
    uint32_t longest_read;
    uint64_t mapped, observed;  /* records */
    char apart[2 * CACHE_LINE]; /* from the next thread's, as lines are fetched in pairs */
} Workspace;

struct Recalibration {
    const RecalibrationOptions *options;
    const Reference *reference;
    PlatformUnits units;
    KnownSites *sites;
    int threads;
    Workspace *workspaces;

    ErrorCounts **counts;  /* for each unit, or NULL */
    QualityModel **models; /* likewise */
    uint32_t longest_read;
    uint8_t bin_map[UINT8_MAX + 1];
};

static void *allocate_for_units(const Recalibration *recalibration, Error *error) {
    return allocate_zeroed(recalibration->units.count, sizeof(void *), error);
}

static bool prepare(Recalibration *recalibration, const Index *index, const char *header, int threads, Error *error) {
    if (index_summary(index).bisulfite)
        return FAIL(error, BISULFITE_RECALIBRATION_REFUSAL);
    if (!platform_units_parse(&recalibration->units, header, error) ||
        !(recalibration->counts = (ErrorCounts **)allocate_for_units(recalibration, error)) ||
        !(recalibration->models = (QualityModel **)allocate_for_units(recalibration, error)) ||
        !(recalibration->workspaces = allocate_zeroed((size_t)threads, sizeof(Workspace), error)))
        return false;
    for (; recalibration->threads < threads; recalibration->threads++)
        if (!(recalibration->workspaces[recalibration->threads].counts =
                  (ErrorCounts **)allocate_for_units(recalibration, error)))
            return false;
    return true;
}

Recalibration *recalibration_start(const RecalibrationOptions *options, KnownSites *sites, const Index *index,
                                   const char *header, int threads, Error *error) {
    Recalibration *recalibration = allocate_zeroed(1, sizeof *recalibration, error);
    if (!recalibration)
        return NULL;
    *recalibration = (Recalibration){.options = options, .reference = index_reference(index), .sites = sites};
    if (prepare(recalibration, index, header, threads, error))
        return recalibration;
    recalibration_free(recalibration);
    return NULL;
}

static bool count_part(void *context, const SortedPart *part, Error *error) {
    const Recalibration *recalibration = context;
    Workspace *workspace = &recalibration->workspaces[part->thread];
    for (size_t i = 0; i < part->count; i++) {
        const char *record = part->records[i];
        if (i + PREFETCH_DISTANCE < part->count)
            observe_prefetch(&workspace->observer, part->records[i + PREFETCH_DISTANCE]);
        uint32_t length = record_core(record).length;
        if (length > workspace->longest_read)
            workspace->longest_read = length;
        workspace->mapped += !(record_core(record).flags & BAM_FUNMAP);
        if (!record_is_observed(record))
            continue;
        workspace->observed++;
        ErrorCounts **counts = &workspace->counts[platform_unit_of(&recalibration->units, record)];
        if (!error_counts_reserve(counts, (int)length, error))
            return false;
        observe_record(&workspace->observer, record, *counts);
    }
    return true;
}

static double deaminated_percent(const Recalibration *recalibration, int place) {
    ErrorRate sum = {0};
    for (int i = 0; i < recalibration->threads; i++) {
        sum.observations += recalibration->workspaces[i].observer.deamination[place].observations;
        sum.errors += recalibration->workspaces[i].observer.deamination[place].errors;
    }
    return sum.observations >= MIN_CYTOSINES ? 100.0 * (double)sum.errors / (double)sum.observations : NAN;
}

/* Another aligner's records don't say how their library was made. */
static bool check_library(const Recalibration *recalibration, Error *error) {
    double first = deaminated_percent(recalibration, AT_FIRST_CYCLE);
    double middle = deaminated_percent(recalibration, AT_MIDDLE_CYCLE);
    if (middle > BISULFITE_PERCENT)
        return FAIL(error, "%.0f%% of the reference's Cs are read as T: " BISULFITE_RECALIBRATION_REFUSAL, middle);
    if (first - middle > DAMAGE_PERCENT)
        log_warning("%.1f%% of the Cs at the reads' 5' ends are read as T, as in ancient DNA; recalibration takes that "
                    "damage for the sequencer's errors, so rescale with a model of damage instead",
                    first);
    if (recalibration->longest_read > MAX_READ_LENGTH)
        log_warning("reads of more than %d bases are left out of recalibration", MAX_READ_LENGTH);
    return true;
}

static bool check_something_counted(const Recalibration *recalibration, Error *error) {
    uint64_t mapped = 0, observed = 0;
    for (int i = 0; i < recalibration->threads; i++) {
        mapped += recalibration->workspaces[i].mapped;
        observed += recalibration->workspaces[i].observed;
    }
    for (size_t unit = 0; unit < recalibration->units.count; unit++)
        if (summarize_unit(recalibration->counts[unit]).rate.observations)
            return true;
    return mapped == 0 ||
           FAIL(error, "recalibration counted no base of the %" PRIu64 " mapped records, as %s", mapped,
                observed ? "each lies in a known site or has a quality under 6; check the files of --known-sites"
                         : "each lacks qualities, has a MAPQ of 0 or 255, or is a duplicate, secondary or failed; "
                           "leave out --known-sites");
}

static bool finish_counting(void *context, Error *error) {
    Recalibration *recalibration = context;
    for (int i = 0; i < recalibration->threads; i++) {
        Workspace *workspace = &recalibration->workspaces[i];
        recalibration->longest_read = (uint32_t)max_int64(recalibration->longest_read, workspace->longest_read);
        for (size_t unit = 0; unit < recalibration->units.count; unit++) {
            ErrorCounts **counts = &workspace->counts[unit];
            if (*counts && !error_counts_add(&recalibration->counts[unit], *counts, error))
                return false;
            free(*counts);
            *counts = NULL;
        }
    }
    return check_something_counted(recalibration, error) && check_library(recalibration, error);
}

bool recalibration_counter(Recalibration *recalibration, PartConsumer *consumer, Error *error) {
    *consumer = (PartConsumer){.context = recalibration, .process = count_part, .finish = finish_counting};
    const uint64_t *known = known_sites_wait(recalibration->sites, error);
    for (int i = 0; i < recalibration->threads; i++)
        recalibration->workspaces[i].observer = (Observer){.reference = recalibration->reference, .known = known};
    return known != NULL;
}

/* An OQ that is there already is older, and stays. */
static bool keep_original(const SortedPart *part, size_t number, Error *error) {
    const char *record = part->records[number];
    if (record_tag(record, "OQ"))
        return true;
    size_t length = record_core(record).length;
    char *text = part_set_tag(part, number, "OQ", 'Z', length + 1, error);
    if (!text)
        return false;
    const uint8_t *qualities = record_qualities(record);
    for (size_t i = 0; i < length; i++)
        text[i] = (char)(min_int(qualities[i], MAX_BASE_QUALITY) + PHRED_OFFSET);
    text[length] = '\0';
    return true;
}

static void bin_qualities(const uint8_t *map, char *record) {
    uint8_t *qualities = (uint8_t *)record_qualities(record);
    for (uint32_t i = 0, length = record_core(record).length; i < length; i++)
        qualities[i] = map[qualities[i]];
}

static bool apply_to_part(void *context, const SortedPart *part, Error *error) {
    const Recalibration *recalibration = context;
    const RecalibrationOptions *options = recalibration->options;
    Covariates *covariates = &recalibration->workspaces[part->thread].observer.covariates;
    for (size_t i = 0; i < part->count; i++) {
        if (!has_qualities(part->records[i]))
            continue;
        if (options->keep_original && !keep_original(part, i, error))
            return false;
        char *record = part->records[i];
        const QualityModel *model = recalibration->models[platform_unit_of(&recalibration->units, record)];
        if (model && record_core(record).length <= MAX_READ_LENGTH)
            quality_model_apply(model, record, covariates);
        if (options->bin_count)
            bin_qualities(recalibration->bin_map, record);
    }
    return true;
}

static bool fit_unit(void *context, size_t unit, int thread, Error *error) {
    (void)thread;
    Recalibration *recalibration = context;
    if (!summarize_unit(recalibration->counts[unit]).rate.observations)
        return true;
    if (!(recalibration->models[unit] = allocate_zeroed(1, sizeof(QualityModel), error)))
        return false;
    quality_model_fit(recalibration->models[unit], recalibration->counts[unit]);
    return true;
}

bool recalibration_applier(Recalibration *recalibration, PartConsumer *consumer, Error *error) {
    *consumer = (PartConsumer){.context = recalibration, .process = apply_to_part};
    map_quality_bins(recalibration->options->bins, recalibration->options->bin_count, recalibration->bin_map);
    return parallel_for(recalibration->threads, recalibration->units.count, fit_unit, recalibration, error);
}

void print_recalibration_table(FILE *file, const Recalibration *recalibration) {
    print_gatk_report(file, &recalibration->units, recalibration->counts, recalibration->longest_read);
}

void recalibration_free(Recalibration *recalibration) {
    if (!recalibration)
        return;
    for (size_t unit = 0; recalibration->models && unit < recalibration->units.count; unit++) {
        for (int i = 0; i < recalibration->threads; i++)
            free(recalibration->workspaces[i].counts[unit]);
        free(recalibration->counts[unit]);
        free(recalibration->models[unit]);
    }
    for (int i = 0; i < recalibration->threads; i++)
        free((void *)recalibration->workspaces[i].counts);
    free(recalibration->workspaces);
    free((void *)recalibration->counts);
    free((void *)recalibration->models);
    platform_units_free(&recalibration->units);
    free(recalibration);
}
