#include "insert_models.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "batch/text_tags.h"
#include "statistics/statistics.h"
#include "support/log.h"

enum {
    STRETCH_PAIRS = 2000,      /* give a share to about a percent */
    LEAST_STRETCH_PAIRS = 100, /* for the last one */
    WATCHED_AT_ONCE = 512,     /* so that a large batch makes many stretches */
};

/* Two stretches differ when their shares of strays are this far apart, and then further than chance takes the
 * extremes of a million stretches, in standard errors. */
static const double LEAST_CHANGE = 0.03, CHANCE_ERRORS = 7;

bool insert_models_init(InsertModels *models, const char *header_lines, size_t id_prefix, Error *error) {
    models->id_prefix = id_prefix;
    if (!group_table_parse(&models->groups, header_lines ? header_lines : "", error))
        return false;
    if (models->groups.count == 1)
        models->groups.count = 0;
    return true;
}

void insert_models_free(InsertModels *models) {
    for (ModelSet *set = models->latest, *earlier; set; set = earlier) {
        earlier = set->earlier;
        free(set);
    }
    for (Library *library = models->libraries, *earlier; library; library = earlier) {
        earlier = library->earlier;
        pthread_mutex_destroy(&library->lock);
        free(library);
    }
    group_table_free(&models->groups);
}

Library *insert_models_add(InsertModels *models, const InsertInference *inference, Error *error) {
    Library *library = allocate_zeroed(1, sizeof *library, error);
    if (!library)
        return NULL;
    *library = (Library){.earlier = models->libraries, .inference = *inference, .lock = PTHREAD_MUTEX_INITIALIZER};
    return models->libraries = library;
}

bool insert_models_renew(InsertModels *models, Error *error) {
    size_t size = sizeof(ModelSet) + (models->groups.count + 1) * sizeof(Library *);
    ModelSet *set = allocate_zeroed(1, size, error);
    if (!set)
        return false;
    if (models->latest)
        memcpy(set, models->latest, size);
    set->earlier = models->latest;
    set->models = models;
    models->latest = set;
    return true;
}

const InsertModel *first_insert_model(const InsertModels *models) {
    const ModelSet *set = models->latest;
    while (set && set->earlier)
        set = set->earlier;
    return set ? &set->libraries[models->groups.count]->inference.model : NULL;
}

size_t group_of_read(const InsertModels *models, const ReadBatch *batch, const Read *read) {
    size_t length = 0;
    const char *id = models->groups.count ? own_read_group(batch, read, &length) : NULL;
    return id ? group_named(&models->groups, id + models->id_prefix, length - models->id_prefix) : models->groups.count;
}

Library *library_of_read(const ModelSet *set, const ReadBatch *batch, const Read *read) {
    Library *own = set->libraries[group_of_read(set->models, batch, read)];
    return own ? own : set->libraries[set->models->groups.count];
}

static double share_of(StrayCount count) {
    return (double)count.strays / count.pairs;
}

static double variance_of(StrayCount count) {
    return share_of(count) * (1 - share_of(count)) / count.pairs;
}

static void finish_stretch(Library *library) {
    StrayCount stretch = library->open;
    if (!library->fewest.pairs || share_of(stretch) < share_of(library->fewest))
        library->fewest = stretch;
    if (!library->most.pairs || share_of(stretch) > share_of(library->most))
        library->most = stretch;
    library->open = (StrayCount){0};
}

/* Sorted amplicons come one size after another, so in a panel only improper pairs are strays. */
void library_watch(Library *library, const BatchResults *results, uint32_t pairs) {
    for (uint32_t first = 0; first < pairs && !library->is_given; first += WATCHED_AT_ONCE) {
        BatchResults rest = *results;
        rest.reads += 2 * (size_t)first;
        InsertFit fit =
            fit_of_insert_model(&library->inference.model, &rest, (uint32_t)min_int64(WATCHED_AT_ONCE, pairs - first));
        pthread_mutex_lock(&library->lock);
        library->open.pairs += fit.pairs;
        library->open.strays += fit.pairs - (library->inference.may_be_panel ? fit.proper : fit.usual);
        if (library->open.pairs >= STRETCH_PAIRS)
            finish_stretch(library);
        pthread_mutex_unlock(&library->lock);
    }
}

void insert_models_warn(InsertModels *models, const char *label) {
    for (Library *library = models->libraries; library; library = library->earlier) {
        if (library->open.pairs >= LEAST_STRETCH_PAIRS)
            finish_stretch(library);
        StrayCount fewest = library->fewest, most = library->most;
        if (!most.pairs || share_of(most) - share_of(fewest) <
                               LEAST_CHANGE + CHANCE_ERRORS * sqrt(variance_of(most) + variance_of(fewest)))
            continue;
        log_warning(
            "%s changed along the input, and some pairs were aligned with a model that doesn't fit them (%.0f%% "
            "of one stretch), so variant callers may skip them; if libraries were joined, give each its own row "
            "of a --sample-sheet",
            label, percent(most.strays, most.pairs));
        return;
    }
}
