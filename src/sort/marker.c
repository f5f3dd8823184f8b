#include "marker.h"

#include <stdlib.h>

#include "order.h"
#include "sets.h"
#include "signature.h"
#include "support/parallel.h"

/* Mates' ends go with the unpaired reads, which are few in a paired run, so their tables stay small. */
enum { PAIRS, UNPAIRED, BIN_KINDS };

enum { COUNTS_PADDING = 2 }; /* keeps two threads' counts off one cache line */

enum { WAITING_SIGNATURES = 32 };

/* One thread's. */
typedef struct {
    Signature waiting[WAITING_SIGNATURES]; /* for their places in the blocks to reach the cache */
    int waiting_count;
    SetFinder finder;
    uint64_t read_limit; /* above every read's number so far */
} Worker;

struct Marker {
    const SortResources *resources;
    SignatureContext signature_context;
    Bins bins[BIN_KINDS];
    Worker *workers; /* one a thread */
    Pages marks;     /* bit `read % 64` of word `read / 64` is set for a mapped duplicate */
    DuplicateCounts counts;
};

static bool start(Marker *marker, const char *header, int optical_distance, size_t block_memory, Error *error) {
    const SortResources *resources = marker->resources;
    if (!libraries_parse(&marker->signature_context.libraries, header, error) ||
        !(marker->workers = allocate_zeroed((size_t)resources->threads, sizeof(Worker), error)))
        return false;
    for (int i = 0; i < resources->threads; i++) {
        SetFinder *finder = &marker->workers[i].finder;
        finder->optical_distance = optical_distance;
        if (!(finder->counts = allocate_zeroed(marker->signature_context.libraries.count + COUNTS_PADDING,
                                               sizeof(LibraryCounts), error)))
            return false;
    }
    for (int kind = 0; kind < BIN_KINDS; kind++)
        if (!bins_init(&marker->bins[kind], resources, &SIGNATURE_ITEMS, NULL, SIZE_MAX, block_memory / BIN_KINDS,
                       error))
            return false;
    return true;
}

Marker *marker_new(const SortResources *resources, const Reference *reference, const char *header,
                   const SortOptions *options, size_t block_memory, Error *error) {
    Marker *marker = allocate_zeroed(1, sizeof *marker, error);
    if (!marker)
        return NULL;
    *marker = (Marker){.resources = resources,
                       .signature_context = {.reference = reference, .bisulfite = options->bisulfite}};
    if (!start(marker, header, options->optical_distance, block_memory, error)) {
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
        free(marker->workers[i].finder.counts);
    }
    for (int kind = 0; kind < BIN_KINDS; kind++)
        bins_free(&marker->bins[kind]);
    libraries_free(&marker->signature_context.libraries);
    pages_free(&marker->marks);
    free(marker->workers);
    free(marker);
}

/* By the hash's high half, as the tables of sets use its low half. */
static size_t bin_of(const Bins *bins, uint64_t first, uint64_t second) {
    return (ends_hash(first, second) >> 32) * bins->count >> 32;
}

static Bins *bins_for(Marker *marker, const Signature *signature) {
    return &marker->bins[signature->second_end ? PAIRS : UNPAIRED];
}

static bool distribute_waiting(Marker *marker, int thread, Error *error) {
    Worker *worker = &marker->workers[thread];
    Bins *unpaired = &marker->bins[UNPAIRED];
    while (worker->waiting_count > 0) {
        const Signature *signature = &worker->waiting[--worker->waiting_count];
        Bins *bins = bins_for(marker, signature);
        for (int i = 0; signature->second_end && i < 2; i++) {
            uint64_t end = pair_end(signature, i);
            if (!bins_add(unpaired, thread, bin_of(unpaired, end, 0), mate_end_item(end), NULL, 0, error))
                return false;
        }
        const char *item = (const char *)signature;
        if (!bins_add(bins, thread, bin_of(bins, signature->first_end, signature->second_end), item_word(item),
                      item + sizeof(uint64_t), sizeof *signature - sizeof(uint64_t), error))
            return false;
    }
    return true;
}

static bool add_signature(Marker *marker, int thread, const char *record, const char *mate, uint64_t read,
                          Error *error) {
    Worker *worker = &marker->workers[thread];
    Signature *signature = &worker->waiting[worker->waiting_count++];
    *signature = make_signature(&marker->signature_context, record, mate, read);
    LibraryCounts *counts = &worker->finder.counts[library_of(signature)];
    ++*(mate ? &counts->pairs : &counts->unpaired_reads);
    const Bins *bins = bins_for(marker, signature), *unpaired = &marker->bins[UNPAIRED];
    bins_prefetch(bins, thread, bin_of(bins, signature->first_end, signature->second_end), sizeof *signature);
    for (int i = 0; mate && i < 2; i++)
        bins_prefetch(unpaired, thread, bin_of(unpaired, pair_end(signature, i), 0), sizeof(uint64_t));
    return worker->waiting_count < WAITING_SIGNATURES || distribute_waiting(marker, thread, error);
}

bool marker_add(Marker *marker, int thread, const char *records, size_t size, uint64_t first_read, Error *error) {
    Worker *worker = &marker->workers[thread];
    const Libraries *libraries = &marker->signature_context.libraries;
    uint64_t next_read = first_read;
    const char *first_mate = NULL;
    for (const char *record = records; record < records + size; record += record_size(record)) {
        int flags = record_core(record).flags;
        next_read += record_is_primary(record);
        if (!record_is_primary(record) || flags & BAM_FUNMAP) {
            LibraryCounts *counts = &worker->finder.counts[libraries->groups[group_of(libraries, record)].library];
            ++*(flags & BAM_FUNMAP ? &counts->unmapped_reads : &counts->other_records);
        } else if ((flags & (BAM_FPAIRED | BAM_FMUNMAP)) != BAM_FPAIRED) {
            if (!add_signature(marker, thread, record, NULL, next_read - 1, error))
                return false;
        } else if (!first_mate) {
            first_mate = record;
        } else {
            if (!add_signature(marker, thread, first_mate, record, next_read - 2, error))
                return false;
            first_mate = NULL;
        }
    }
    if (next_read > UINT64_C(1) << READ_NUMBER_BITS)
        return FAIL(error, "--markdup takes at most 2^%d reads; mark each library by itself", READ_NUMBER_BITS);
    worker->read_limit = next_read > worker->read_limit ? next_read : worker->read_limit;
    return distribute_waiting(marker, thread, error);
}

static bool mark_one_bin(void *context, size_t number, int thread, Error *error) {
    Marker *marker = context;
    size_t pair_bins = marker->bins[PAIRS].count;
    const Bins *bins = &marker->bins[number < pair_bins ? PAIRS : UNPAIRED];
    SetFinder *finder = &marker->workers[thread].finder;
    finder->marks = marker->marks.data;
    return mark_bin(finder, bins, &bins->bins[number < pair_bins ? number : number - pair_bins], error);
}

bool marker_finish(Marker *marker, Error *error) {
    const SortResources *resources = marker->resources;
    Bins *bins = marker->bins;
    uint64_t reads = 0;
    for (const Worker *worker = marker->workers; worker < marker->workers + resources->threads; worker++)
        reads = worker->read_limit > reads ? worker->read_limit : reads;
    if (!bins_flush(&bins[PAIRS], error) || !bins_flush(&bins[UNPAIRED], error) ||
        !bins_split(&bins[PAIRS], resources->thread_memory, error) ||
        !bins_split(&bins[UNPAIRED], resources->thread_memory, error) ||
        !pages_reserve(&marker->marks, (reads / 64 + 1) * sizeof(uint64_t), error) ||
        !parallel_for(resources->threads, bins[PAIRS].count + bins[UNPAIRED].count, mark_one_bin, marker, error))
        return false;
    LibraryCounts *sums = marker->workers[0].finder.counts;
    for (int i = 0; i < resources->threads; i++) {
        set_finder_free(&marker->workers[i].finder);
        for (size_t library = 0; i > 0 && library < marker->signature_context.libraries.count; library++)
            library_counts_add(&sums[library], &marker->workers[i].finder.counts[library]);
    }
    marker->counts = (DuplicateCounts){.count = marker->signature_context.libraries.count,
                                       .names = marker->signature_context.libraries.names,
                                       .libraries = sums};
    return true;
}

/* An unmapped read goes with its mapped mate, so that dropping the duplicates leaves no orphan. */
static bool is_duplicate(const Marker *marker, uint64_t read, int flags) {
    if ((flags & (BAM_FPAIRED | BAM_FUNMAP | BAM_FMUNMAP)) == (BAM_FPAIRED | BAM_FUNMAP))
        read = flags & BAM_FREAD1 ? read + 1 : read - 1;
    return ((const uint64_t *)marker->marks.data)[read / 64] >> read % 64 & 1;
}

void marker_start_pass(Marker *marker) {
    marker->counts.flagged_unmapped_mates = marker->counts.flagged_other_records = 0;
}

void marker_flag(Marker *marker, char *items, size_t size) {
    uint64_t unmapped_mates = 0, other_records = 0;
    for (char *item = items, *record; item < items + size; item = record + record_size(record)) {
        record = item + sizeof(uint64_t);
        uint16_t flags = record_core(record).flags;
        if (!is_duplicate(marker, item_word(item) >> SERIAL_READ_SHIFT, flags))
            continue;
        unmapped_mates += !!(flags & BAM_FUNMAP);
        other_records += !record_is_primary(record);
        flags |= BAM_FDUP;
        memcpy(record + offsetof(BamCore, flags), &flags, sizeof flags);
    }
    if (unmapped_mates + other_records == 0)
        return;
    __atomic_fetch_add(&marker->counts.flagged_unmapped_mates, unmapped_mates, __ATOMIC_RELAXED);
    __atomic_fetch_add(&marker->counts.flagged_other_records, other_records, __ATOMIC_RELAXED);
}

const DuplicateCounts *marker_counts(const Marker *marker) {
    return &marker->counts;
}
