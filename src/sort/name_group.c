#include "name_group.h"

#include <stdlib.h>

#include "batch/mates.h"
#include "bins.h"
#include "sort/collate.h"

/* A key, from the highest bits down: its fragment, counted from 1; whether it is read 2; its kind; its own place. */
enum { KIND_SHIFT = 16, MATE_SHIFT = 18, FRAGMENT_SHIFT = 19 };
enum { KIND_SUPPLEMENTARY = 1, KIND_SECONDARY = 2 };

/* How well two records fit each other. */
enum { FITS = 1, SAME_FILE = 1, SAME_PLACES = 2, BEST_FIT = FITS + SAME_FILE + SAME_PLACES };

static uint64_t number_of(const char *record) {
    return item_word(record - sizeof(uint64_t));
}

static int compare_keys_alone(const void *first, const void *second) {
    const TemplateRecord *a = first, *b = second;
    return (a->key > b->key) - (a->key < b->key);
}

int compare_template_records(const void *first, const void *second) {
    const char *a = ((const TemplateRecord *)first)->record, *b = ((const TemplateRecord *)second)->record;
    int order = compare_keys_alone(first, second);
    order = order ? order : strcmp(record_name(a), record_name(b));
    order = order ? order : strcmp(record_read_group(a), record_read_group(b));
    return order ? order : (number_of(a) > number_of(b)) - (number_of(a) < number_of(b));
}

static bool is_same_place(Place a, Place b) {
    return a.contig == b.contig && a.position == b.position;
}

/* Of a read 1 to a read 2, or of a further record to a primary one. */
static int fit_of(const char *record, const char *primary) {
    BamCore own = record_core(record), other = record_core(primary);
    bool same_places = record_is_primary(record)
                           ? is_same_place(own.mate_place, other.place) && is_same_place(other.mate_place, own.place)
                           : is_same_place(own.mate_place, other.mate_place);
    bool same_file = (number_of(record) ^ number_of(primary)) >> COLLATION_FILE_SHIFT == 0;
    return FITS + same_file * SAME_FILE + same_places * SAME_PLACES;
}

/* The first primary record of that mate number among those that fit best, and at least so well; or NULL. A read 2 that
 * already has its read 1 is no other's. */
static TemplateRecord *find_primary(TemplateRecord *records, size_t count, const char *record, int mate, int least) {
    TemplateRecord *best = NULL;
    for (TemplateRecord *other = records; other < records + count && least <= BEST_FIT; other++) {
        if ((record_is_primary(record) && other->key >> MATE_SHIFT & 1) || !record_is_primary(other->record) ||
            record_mate_number(other->record) != mate)
            continue;
        int fit = fit_of(record, other->record);
        best = fit >= least ? other : best;
        least = fit >= least ? fit + 1 : least;
    }
    return best;
}

/* Until it has a mate, a read 1 has no fragment. */
static void join_mates(TemplateRecord *records, size_t count, int least_fit) {
    for (size_t i = 0; i < count; i++) {
        const char *record = records[i].record;
        if (records[i].key || !record_is_primary(record) || record_mate_number(record) != 1)
            continue;
        TemplateRecord *mate = find_primary(records, count, record, 2, least_fit);
        if (mate) {
            records[i].key = (i + 1) << FRAGMENT_SHIFT;
            mate->key = records[i].key | 1 << MATE_SHIFT;
        }
    }
}

void arrange_template(TemplateRecord *records, size_t count) {
    for (size_t i = 0; i < count; i++)
        records[i].key = 0;
    join_mates(records, count, FITS + SAME_PLACES);
    join_mates(records, count, FITS);
    for (size_t i = 0; i < count; i++)
        if (!records[i].key && record_is_primary(records[i].record))
            records[i].key = (i + 1) << FRAGMENT_SHIFT;
    for (size_t i = 0; i < count; i++) {
        const char *record = records[i].record;
        if (record_is_primary(record))
            continue;
        const TemplateRecord *primary = find_primary(records, count, record, record_mate_number(record), FITS);
        uint64_t kind = record_core(record).flags & BAM_FSUPPLEMENTARY ? KIND_SUPPLEMENTARY : KIND_SECONDARY;
        records[i].key = (primary ? primary->key : 0) | kind << KIND_SHIFT | i;
    }
    qsort(records, count, sizeof *records, compare_keys_alone);
}
