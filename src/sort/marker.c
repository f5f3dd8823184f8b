#include "marker.h"

#include <stdlib.h>

#include "molecules.h"
#include "support/parallel.h"
#include "support/prefetch.h"
#include "umi_signs.h"

/* Mates' ends go with the reads that show one end, which are few in a paired run, so their tables stay small. Nearly
 * all would meet nothing there. So they are taken from the pairs' signatures at the end, and only if a filter of those
 * reads' ends lets them pass. With UMIs they go at once, as a signature has the UMI of only one end. */
enum { TWO_ENDS, ONE_END, BIN_KINDS };

enum { COUNTS_PADDING = 2 }; /* keeps two threads' counts off one cache line */

enum { WAITING_SIGNATURES = 32 };

enum { SAMPLED_RECORDS = 4096 }; /* for signs of UMIs */

/* Opens as its item does. */
typedef struct {
    Signature signature;
    SignatureUmis umis;
} Waiting;
_Static_assert(offsetof(Waiting, umis.of_ends) == sizeof(Signature), "the UMI follows the signature");

/* One thread's. */
typedef struct {
    Waiting waiting[WAITING_SIGNATURES]; /* for their places in the blocks to reach the cache */
    int waiting_count;
    SetFinder finder;
    MoleculeFinder molecules;
    uint64_t read_limit; /* above every read's number so far */
} Worker;

struct Marker {
    const SortResources *resources;
    Libraries libraries;
    UmiOptions umis;
    size_t umi_size; /* in each item */
    Bins bins[BIN_KINDS];
    Pages end_filter; /* a bit for each hash of an end; unused with UMIs */
    uint64_t end_filter_mask;
    Worker *workers; /* one a thread */
    Pages marks;
    size_t mark_bytes;
    IdChanges id_changes;
    UmiSigns umi_signs;
    uint64_t sampling_step;
    DuplicateCounts counts;
};

static bool start(Marker *marker, const char *header, int optical_distance, size_t block_memory, Error *error) {
    const SortResources *resources = marker->resources;
    if (!libraries_parse(&marker->libraries, header, error) ||
        !(marker->workers = allocate_zeroed((size_t)resources->threads, sizeof(Worker), error)))
        return false;
    for (int i = 0; i < resources->threads; i++) {
        SetFinder *finder = &marker->workers[i].finder;
        finder->optical_distance = optical_distance;
        marker->workers[i].molecules.options = &marker->umis;
        if (!(finder->counts = allocate_zeroed(marker->libraries.count + COUNTS_PADDING, sizeof(LibraryCounts), error)))
            return false;
    }
    const ItemKind *items = marker->umis.are_compared ? &UMI_SIGNATURE_ITEMS : &SIGNATURE_ITEMS;
    for (int kind = 0; kind < BIN_KINDS; kind++)
        if (!bins_init(&marker->bins[kind], resources, items, NULL, SIZE_MAX, block_memory / BIN_KINDS, error))
            return false;
    return true;
}

/* For a human genome, that has about 50 bits for each unpaired read. */
static bool make_end_filter(Marker *marker, const Reference *reference, size_t sort_memory, Error *error) {
    enum { BASES_A_BYTE = 128, ENOUGH_FOR_A_SMALL_GENOME = 1 << 18 };
    int64_t wanted = max_int64(reference->length / BASES_A_BYTE, ENOUGH_FOR_A_SMALL_GENOME);
    size_t size =
        (size_t)1 << highest_bit((uint64_t)max_int64(min_int64(wanted, (int64_t)sort_memory / END_FILTER_DIVISOR), 1));
    marker->end_filter_mask = 8 * size - 1;
    return pages_reserve(&marker->end_filter, size, error);
}

Marker *marker_new(const SortResources *resources, const Reference *reference, const char *header,
                   const SortOptions *options, size_t block_memory, Error *error) {
    Marker *marker = allocate_zeroed(1, sizeof *marker, error);
    if (!marker)
        return NULL;
    *marker = (Marker){
        .resources = resources, .umis = options->umis, .umi_size = options->umis.are_compared ? sizeof(Umi) : 0};
    if (!start(marker, header, options->optical_distance, block_memory, error) ||
        !make_end_filter(marker, reference, options->memory, error)) {
        marker_free(marker);
        return NULL;
    }
    return marker;
}

void marker_free(Marker *marker) {
    if (!marker)
        return;
    for (int i = 0; marker->workers && i < marker->resources->threads; i++) {
        set_finder_free(&marker->workers[i].finder);
        molecule_finder_free(&marker->workers[i].molecules);
        free(marker->workers[i].finder.counts);
    }
    for (int kind = 0; kind < BIN_KINDS; kind++)
        bins_free(&marker->bins[kind]);
    libraries_free(&marker->libraries);
    pages_free(&marker->marks);
    pages_free(&marker->end_filter);
    pages_free(&marker->id_changes.slots);
    free(marker->workers);
    free(marker);
}

/* By the hash's high half, as the tables of sets use its low half. */
static size_t bin_of(const Bins *bins, uint64_t first, uint64_t second) {
    return (ends_hash(first, second) >> 32) * bins->count >> 32;
}

static Bins *bins_for(Marker *marker, const Signature *signature) {
    return &marker->bins[signature->second_end ? TWO_ENDS : ONE_END];
}

typedef struct {
    _Atomic uint8_t *byte;
    uint8_t mask;
} FilterBit;

static FilterBit filter_bit(const Marker *marker, uint64_t end) {
    uint64_t bit = mix64(end) & marker->end_filter_mask;
    return (FilterBit){(_Atomic uint8_t *)marker->end_filter.data + bit / 8, (uint8_t)(1 << bit % 8)};
}

static bool is_set(FilterBit bit) {
    return atomic_load_explicit(bit.byte, memory_order_relaxed) & bit.mask;
}

static bool add_mate_end(Marker *marker, int thread, uint64_t end, Umi umi, Error *error) {
    Bins *bins = &marker->bins[ONE_END];
    const uint64_t item[] = {mate_end_item(end), umi.words[0], umi.words[1]};
    size_t size = sizeof *item + marker->umi_size;
    return bins_add(bins, thread, bin_of(bins, end, 0), item, size, size, error);
}

bool marker_flush(Marker *marker, int thread, Error *error) {
    Worker *worker = &marker->workers[thread];
    while (worker->waiting_count > 0) {
        const Waiting *waiting = &worker->waiting[--worker->waiting_count];
        const Signature *signature = &waiting->signature;
        Bins *bins = bins_for(marker, signature);
        for (int i = 0; signature->is_pair && marker->umi_size && i < 2; i++)
            if (!add_mate_end(marker, thread, pair_end(signature, i), waiting->umis.of_ends[i], error))
                return false;
        FilterBit bit = filter_bit(marker, signature->first_end);
        if (!signature->second_end && !is_set(bit))
            atomic_fetch_or_explicit(bit.byte, bit.mask, memory_order_relaxed);
        size_t size = sizeof *signature + marker->umi_size;
        if (!bins_add(bins, thread, bin_of(bins, signature->first_end, signature->second_end), waiting, size, size,
                      error))
            return false;
    }
    return true;
}

static void prefetch_places(Marker *marker, int thread, const Signature *signature) {
    const Bins *bins = bins_for(marker, signature), *unpaired = &marker->bins[ONE_END];
    bins_prefetch(bins, thread, bin_of(bins, signature->first_end, signature->second_end),
                  sizeof *signature + marker->umi_size);
    if (!signature->second_end)
        prefetch((const void *)filter_bit(marker, signature->first_end).byte);
    for (int i = 0; signature->is_pair && marker->umi_size && i < 2; i++)
        bins_prefetch(unpaired, thread, bin_of(unpaired, pair_end(signature, i), 0),
                      sizeof(uint64_t) + marker->umi_size);
}

const GroupTable *marker_groups(const Marker *marker) {
    return &marker->libraries.groups;
}

bool marker_add(Marker *marker, int thread, MarkedTemplate template, char molecule[MOLECULE_TAG_SIZE], Error *error) {
    Worker *worker = &marker->workers[thread];
    const TemplateEnds *ends = template.ends;
    uint64_t next_read = template.first_read + ends->reads;
    if (next_read > UINT64_C(1) << READ_NUMBER_BITS)
        return FAIL(error, "--markdup takes at most 2^%d reads; mark each library by itself", READ_NUMBER_BITS);
    worker->read_limit = next_read > worker->read_limit ? next_read : worker->read_limit;
    uint32_t library = marker->libraries.of_groups[template.group];
    LibraryCounts *counts = &worker->finder.counts[library];
    counts->unmapped_reads += ends->unmapped_records;
    counts->other_records += ends->other_records;
    if (ends->compared_reads == 0)
        return true;
    ++*(ends->compared_reads == 2 ? &counts->pairs : &counts->unpaired_reads);
    Waiting *waiting = &worker->waiting[worker->waiting_count++];
    const Signature *signature = &waiting->signature;
    waiting->signature = make_signature(ends, template.first_read, template.group, library);
    prefetch_places(marker, thread, signature);
    if (marker->umis.are_compared) {
        SignatureUmis umis = waiting->umis =
            orient_umi(template.umi, signature, ends_are_swapped(ends) || ends->first_compared);
        format_molecule_tag(molecule_id(signature->first_end, signature->second_end, umis.of_ends[0]), umis.is_dual,
                            umis.is_second_strand, molecule);
    }
    return worker->waiting_count < WAITING_SIGNATURES || marker_flush(marker, thread, error);
}

typedef struct {
    Marker *marker;
    int thread;
} EndSearch;

static bool add_mate_ends_of_block(void *context, const char *items, size_t size, Error *error) {
    const EndSearch *search = context;
    for (const char *item = items; item < items + size; item += sizeof(Signature)) {
        Signature signature = signature_of(item);
        for (int i = 0; i < 2; i++)
            prefetch((const void *)filter_bit(search->marker, pair_end(&signature, i)).byte);
    }
    for (const char *item = items; item < items + size; item += sizeof(Signature)) {
        Signature signature = signature_of(item);
        for (int i = 0; signature.is_pair && i < 2; i++)
            if (is_set(filter_bit(search->marker, pair_end(&signature, i))) &&
                !add_mate_end(search->marker, search->thread, pair_end(&signature, i), (Umi){0}, error))
                return false;
    }
    return true;
}

static bool add_mate_ends_of_bin(void *context, size_t number, int thread, Error *error) {
    Marker *marker = context;
    const Bins *bins = &marker->bins[TWO_ENDS];
    return bin_visit(bins, &bins->bins[number], &marker->workers[thread].finder.stored, add_mate_ends_of_block,
                     &(EndSearch){marker, thread}, error);
}

static bool mark_one_bin(void *context, size_t number, int thread, Error *error) {
    Marker *marker = context;
    size_t pair_bins = marker->bins[TWO_ENDS].count;
    const Bins *bins = &marker->bins[number < pair_bins ? TWO_ENDS : ONE_END];
    SetFinder *finder = &marker->workers[thread].finder;
    finder->marks = marker->marks.data;
    const Bin *bin = &bins->bins[number < pair_bins ? number : number - pair_bins];
    return marker->umis.are_compared ? mark_molecules(&marker->workers[thread].molecules, finder, bins, bin, error)
                                     : mark_bin(finder, bins, bin, error);
}

static bool add_id_changes(void *context, size_t owner, int thread, Error *error) {
    (void)thread, (void)error;
    Marker *marker = context;
    MoleculeFinder *finder = &marker->workers[owner].molecules;
    id_changes_add(&marker->id_changes, (const IdChange *)finder->changes.data,
                   finder->changes.size / sizeof(IdChange));
    molecule_finder_free(finder);
    return true;
}

static bool gather_id_changes(Marker *marker, Error *error) {
    int threads = marker->resources->threads;
    size_t count = 0;
    for (int i = 0; i < threads; i++)
        count += marker->workers[i].molecules.changes.size / sizeof(IdChange);
    return id_changes_init(&marker->id_changes, count, error) &&
           parallel_for(threads, (size_t)threads, add_id_changes, marker, error);
}

static void sum_counts(Marker *marker) {
    const Libraries *libraries = &marker->libraries;
    LibraryCounts *sums = marker->workers[0].finder.counts;
    marker->counts = (DuplicateCounts){
        .count = libraries->count, .names = libraries->names, .libraries = sums, .has_umis = marker->umis.are_compared};
    for (int i = 0; i < marker->resources->threads; i++) {
        const Worker *worker = &marker->workers[i];
        for (size_t library = 0; i > 0 && library < libraries->count; library++)
            library_counts_add(&sums[library], &worker->finder.counts[library]);
        marker->counts.in_deep_sets += worker->finder.in_deep_sets;
    }
}

bool marker_finish(Marker *marker, Error *error) {
    const SortResources *resources = marker->resources;
    Bins *bins = marker->bins;
    uint64_t reads = 0;
    for (const Worker *worker = marker->workers; worker < marker->workers + resources->threads; worker++)
        reads = worker->read_limit > reads ? worker->read_limit : reads;
    marker->sampling_step = reads / SAMPLED_RECORDS + 1;
    marker->mark_bytes = (reads / 64 + 1) * sizeof(uint64_t);
    if (!bins_flush(&bins[TWO_ENDS], error) ||
        (!marker->umi_size &&
         !parallel_for(resources->threads, bins[TWO_ENDS].count, add_mate_ends_of_bin, marker, error)) ||
        !bins_flush(&bins[ONE_END], error) || !bins_split(&bins[TWO_ENDS], resources->thread_memory, error) ||
        !bins_split(&bins[ONE_END], resources->thread_memory, error) ||
        !pages_reserve(&marker->marks, marker->mark_bytes, error) ||
        !parallel_for(resources->threads, bins[TWO_ENDS].count + bins[ONE_END].count, mark_one_bin, marker, error))
        return false;
    for (int i = 0; i < resources->threads; i++)
        set_finder_free(&marker->workers[i].finder);
    sum_counts(marker);
    return !marker->umis.are_compared || gather_id_changes(marker, error);
}

const uint64_t *marker_start_pass(Marker *marker, size_t *size) {
    marker->counts.flagged_unmapped_mates = marker->counts.flagged_other_records = 0;
    marker->umi_signs = (UmiSigns){0};
    *size = marker->mark_bytes;
    return marker->marks.data;
}

void marker_complete(Marker *marker, char *const *records, size_t count, uint64_t first_number) {
    uint64_t step = marker->sampling_step, unmapped_mates = 0, other_records = 0;
    for (size_t i = step - 1 - first_number % step; !marker->umis.are_compared && i < count; i += step)
        umi_signs_note(&marker->umi_signs, records[i]);
    for (size_t i = 0; i < count; i++) {
        char *record = records[i];
        int flags = record_core(record).flags;
        if (marker->id_changes.slot_count > 0)
            id_changes_apply(&marker->id_changes, record);
        unmapped_mates += flags & BAM_FDUP && flags & BAM_FUNMAP && record_is_primary(record);
        other_records += flags & BAM_FDUP && !record_is_primary(record);
    }
    if (unmapped_mates + other_records == 0)
        return;
    __atomic_fetch_add(&marker->counts.flagged_unmapped_mates, unmapped_mates, __ATOMIC_RELAXED);
    __atomic_fetch_add(&marker->counts.flagged_other_records, other_records, __ATOMIC_RELAXED);
}

void marker_end_pass(Marker *marker) {
    marker->counts.unused_umis = umi_signs_verdict(&marker->umi_signs);
}

const DuplicateCounts *marker_counts(const Marker *marker) {
    return &marker->counts;
}
