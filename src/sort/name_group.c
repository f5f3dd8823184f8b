#include "name_group.h"

#include <stdlib.h>

#include "batch/mates.h"
#include "sort/collate.h"
#include "sort/record_keys.h"
#include "support/limits.h"

/* A key, from the highest bits down: its fragment, counted from 1; whether it is read 2; its kind; its own place. */
enum { KIND_SHIFT = 16, MATE_SHIFT = 18, FRAGMENT_SHIFT = 19 };
enum { KIND_SUPPLEMENTARY = 1, KIND_SECONDARY = 2 };

/* How well two records fit each other. */
enum { FITS = 1, SAME_FILE = 1, SAME_PLACES = 2, BEST_FIT = FITS + SAME_FILE + SAME_PLACES };

size_t file_of_record(const TemplateRecord *record) {
    return record->number >> COLLATION_FILE_SHIFT;
}

static int compare_keys_alone(const void *first, const void *second) {
    const TemplateRecord *a = first, *b = second;
    return (a->key > b->key) - (a->key < b->key);
}

int compare_template_records(const void *first, const void *second) {
    const TemplateRecord *a = first, *b = second;
    int order = compare_keys_alone(a, b);
    order = order ? order : strcmp(record_name(a->record), record_name(b->record));
    order = order ? order : strcmp(record_read_group(a->record), record_read_group(b->record));
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

static bool is_same_place(Place a, Place b) {
    return a.contig == b.contig && a.position == b.position;
}

/* Of a read 1 to a read 2, or of a further record to a primary one. */
static int fit_of(const TemplateRecord *item, const TemplateRecord *primary) {
    BamCore own = record_core(item->record), other = record_core(primary->record);
    bool same_places = record_is_primary(item->record)
                           ? is_same_place(own.mate_place, other.place) && is_same_place(other.mate_place, own.place)
                           : is_same_place(own.mate_place, other.mate_place);
    bool same_file = file_of_record(item) == file_of_record(primary);
    return FITS + same_file * SAME_FILE + same_places * SAME_PLACES;
}

bool arrange_plain_pair(TemplateRecord *records, size_t count) {
    if (count != 2)
        return false;
    bool is_swapped = record_mate_number(records[0].record) == 2;
    TemplateRecord first = records[is_swapped], second = records[!is_swapped];
    if (!record_is_primary(first.record) || !record_is_primary(second.record) ||
        !are_mates(first.record, second.record))
        return false;
    records[0] = first;
    records[1] = second;
    return true;
}

static bool suffixes_tell_mates(const TemplateRecord *records, size_t count) {
    char suffixes[2] = {0, 0};
    const TemplateRecord *first = NULL;
    for (const TemplateRecord *item = records; item < records + count; item++) {
        int mate = record_mate_number(item->record) - 1;
        char suffix = mate_suffix(item->record);
        if (!suffix || (mate != 0 && mate != 1) || (suffixes[mate] && suffixes[mate] != suffix))
            return false;
        suffixes[mate] = suffix;
        first = !first && mate == 0 && record_is_primary(item->record) ? item : first;
    }
    for (const TemplateRecord *item = records; first && suffixes[0] != suffixes[1] && item < records + count; item++)
        if (record_mate_number(item->record) == 2 && fit_of(first, item) >= FITS + SAME_PLACES)
            return true;
    return false;
}

void drop_mate_suffixes(TemplateRecord *records, size_t count) {
    if (!suffixes_tell_mates(records, count))
        return;
    for (const TemplateRecord *item = records; item < records + count; item++) {
        char *record = item->record;
        BamCore core = record_core(record);
        char *nul = record + sizeof core + core.name_size - 1;
        memmove(nul - MATE_SUFFIX_LENGTH, nul, (size_t)(record + record_size(record) - nul));
        core.size -= MATE_SUFFIX_LENGTH;
        core.name_size -= MATE_SUFFIX_LENGTH;
        memcpy(record, &core, sizeof core);
    }
    qsort(records, count, sizeof *records, compare_template_records);
}

/* A hash of the mate's number and of the bases as they were read, or else of the place; 0 when there is neither. STAR
 * can flag several of a read's hits as primary, and then numbers them in HI. */
static uint64_t read_hash(const char *record) {
    BamCore core = record_core(record);
    if (!record_is_primary(record) || (core.length == 0 && core.flags & BAM_FUNMAP))
        return 0;
    const uint8_t *hit = record_tag(record, "HI"), *codes = record_qualities(record) - (core.length + 1) / 2;
    uint64_t hash = core.length ? core.length : hash_bytes((const char *)&core.place, sizeof core.place);
    hash = mix64(hash) + (uint64_t)record_mate_number(record) + 4 * (uint64_t)(hit ? max_int64(bam_aux2i(hit), 1) : 1);
    char letters[MAX_READ_LENGTH];
    if (core.length > MAX_READ_LENGTH) /* it is unmapped, and so as it was read */
        return mix64(hash ^ hash_bytes((const char *)codes, core.length / 2)) | 1;
    decode_bases(codes, core.length, core.flags & BAM_FREVERSE, letters);
    return mix64(hash ^ hash_bytes(letters, core.length)) | 1;
}

static bool has_two_of_a_mate(const TemplateRecord *records, size_t count) {
    bool seen[4] = {false};
    for (const TemplateRecord *item = records; item < records + count; item++) {
        if (!record_is_primary(item->record))
            continue;
        if (seen[record_mate_number(item->record)])
            return true;
        seen[record_mate_number(item->record)] = true;
    }
    return false;
}

const TemplateRecord *find_repeated_read(TemplateRecord *records, size_t count) {
    if (!has_two_of_a_mate(records, count))
        return NULL;
    for (size_t i = 0; i < count; i++)
        records[i].key = read_hash(records[i].record);
    qsort(records, count, sizeof *records, compare_template_records);
    for (size_t i = 1; i < count; i++)
        if (records[i].key && records[i].key == records[i - 1].key)
            return &records[i - 1];
    for (size_t i = 0; i < count; i++)
        records[i].key = 0;
    qsort(records, count, sizeof *records, compare_template_records);
    return NULL;
}

/* The first primary record of that mate number among those that fit `records[own]` best, and at least so well; or NULL.
 * The search starts with its own file, where it nearly always ends. A read 2 that already has its read 1 is no other's.
 */
static TemplateRecord *find_primary(TemplateRecord *records, size_t count, size_t own, int mate, int least) {
    const TemplateRecord *item = &records[own];
    while (own > 0 && file_of_record(&records[own - 1]) == file_of_record(item))
        own--;
    TemplateRecord *best = NULL;
    for (size_t i = own; i < own + count && least <= BEST_FIT; i++) {
        TemplateRecord *other = &records[i < count ? i : i - count];
        if ((record_is_primary(item->record) && other->key >> MATE_SHIFT & 1) || !record_is_primary(other->record) ||
            record_mate_number(other->record) != mate)
            continue;
        int fit = fit_of(item, other);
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
        TemplateRecord *mate = find_primary(records, count, i, 2, least_fit);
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
        const TemplateRecord *primary = find_primary(records, count, i, record_mate_number(record), FITS);
        uint64_t kind = record_core(record).flags & BAM_FSUPPLEMENTARY ? KIND_SUPPLEMENTARY : KIND_SECONDARY;
        records[i].key = (primary ? primary->key : 0) | kind << KIND_SHIFT | i;
    }
    qsort(records, count, sizeof *records, compare_keys_alone);
}
