#include "marker.h"

#include <stdlib.h>

#include "order.h"
#include "parallel.h"
#include "sets.h"
#include "signature.h"

/* Mates' ends go with the unpaired reads, which are few in a paired run, so their tables stay small. */
enum { PAIRS, UNPAIRED, PILE_KINDS };

enum { COUNTS_PADDING = 2 }; /* keeps two threads' counts off one cache line */

enum { WAITING_SIGNATURES = 32 };

/* One thread's. */
typedef struct {
    Signature waiting[WAITING_SIGNATURES]; /* for their places on the trays to reach the cache */
    int waiting_count;
    SetFinder finder;
    uint64_t read_limit; /* above every read's number so far */
} Clerk;

struct Marker {
    const Table *table;
    Origins origins;
    Piles piles[PILE_KINDS];
    Clerk *clerks; /* one a thread */
    Pages marks;   /* bit `read % 64` of word `read / 64` is set for a mapped duplicate */
    DuplicateCounts counts;
};

static bool start(Marker *marker, const char *header, int optical_distance, size_t tray_memory, Error *error) {
    const Table *table = marker->table;
    if (!libraries_parse(&marker->origins.libraries, header, error) ||
        !(marker->clerks = allocate_zeroed((size_t)table->threads, sizeof(Clerk), error)))
        return false;
    for (int i = 0; i < table->threads; i++) {
        SetFinder *finder = &marker->clerks[i].finder;
        finder->optical_distance = optical_distance;
        if (!(finder->counts =
                  allocate_zeroed(marker->origins.libraries.count + COUNTS_PADDING, sizeof(LibraryCounts), error)))
            return false;
    }
    for (int kind = 0; kind < PILE_KINDS; kind++)
        if (!piles_init(&marker->piles[kind], table, &SIGNATURE_ITEMS, NULL, SIZE_MAX, tray_memory / PILE_KINDS, error))
            return false;
    return true;
}

Marker *marker_new(const Table *table, const Reference *reference, const char *header, const SortOptions *options,
                   size_t tray_memory, Error *error) {
    Marker *marker = allocate_zeroed(1, sizeof *marker, error);
    if (!marker)
        return NULL;
    *marker = (Marker){.table = table, .origins = {.reference = reference, .bisulfite = options->bisulfite}};
    if (!start(marker, header, options->optical_distance, tray_memory, error)) {
        marker_free(marker);
        return NULL;
    }
    return marker;
}

void marker_free(Marker *marker) {
    if (!marker)
        return;
    for (int i = 0; marker->clerks && i < marker->table->threads; i++) {
        set_finder_free(&marker->clerks[i].finder);
        free(marker->clerks[i].finder.counts);
    }
    for (int kind = 0; kind < PILE_KINDS; kind++)
        piles_free(&marker->piles[kind]);
    libraries_free(&marker->origins.libraries);
    pages_free(&marker->marks);
    free(marker->clerks);
    free(marker);
}

/* By the hash's high half, as the tables of sets use its low half. */
static size_t pile_of(const Piles *piles, uint64_t first, uint64_t second) {
    return (ends_hash(first, second) >> 32) * piles->count >> 32;
}

static Piles *piles_for(Marker *marker, const Signature *signature) {
    return &marker->piles[signature->second_end ? PAIRS : UNPAIRED];
}

static bool deal_waiting(Marker *marker, int thread, Error *error) {
    Clerk *clerk = &marker->clerks[thread];
    Piles *unpaired = &marker->piles[UNPAIRED];
    while (clerk->waiting_count > 0) {
        const Signature *signature = &clerk->waiting[--clerk->waiting_count];
        Piles *piles = piles_for(marker, signature);
        for (int i = 0; signature->second_end && i < 2; i++) {
            uint64_t end = pair_end(signature, i);
            if (!piles_add(unpaired, thread, pile_of(unpaired, end, 0), mate_end_item(end), NULL, 0, error))
                return false;
        }
        const char *item = (const char *)signature;
        if (!piles_add(piles, thread, pile_of(piles, signature->first_end, signature->second_end), item_word(item),
                       item + sizeof(uint64_t), sizeof *signature - sizeof(uint64_t), error))
            return false;
    }
    return true;
}

static bool add_signature(Marker *marker, int thread, const char *record, const char *mate, uint64_t read,
                          Error *error) {
    Clerk *clerk = &marker->clerks[thread];
    Signature *signature = &clerk->waiting[clerk->waiting_count++];
    *signature = make_signature(&marker->origins, record, mate, read);
    LibraryCounts *counts = &clerk->finder.counts[library_of(signature)];
    ++*(mate ? &counts->pairs : &counts->unpaired_reads);
    const Piles *piles = piles_for(marker, signature), *unpaired = &marker->piles[UNPAIRED];
    piles_prefetch(piles, thread, pile_of(piles, signature->first_end, signature->second_end), sizeof *signature);
    for (int i = 0; mate && i < 2; i++)
        piles_prefetch(unpaired, thread, pile_of(unpaired, pair_end(signature, i), 0), sizeof(uint64_t));
    return clerk->waiting_count < WAITING_SIGNATURES || deal_waiting(marker, thread, error);
}

bool marker_add(Marker *marker, int thread, const char *records, size_t size, uint64_t first_read, Error *error) {
    Clerk *clerk = &marker->clerks[thread];
    const Libraries *libraries = &marker->origins.libraries;
    uint64_t next_read = first_read;
    const char *first_mate = NULL;
    for (const char *record = records; record < records + size; record += record_size(record)) {
        int flags = record_head(record).flags;
        next_read += record_is_primary(record);
        if (!record_is_primary(record) || flags & BAM_FUNMAP) {
            LibraryCounts *counts = &clerk->finder.counts[libraries->groups[group_of(libraries, record)].library];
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
    clerk->read_limit = next_read > clerk->read_limit ? next_read : clerk->read_limit;
    return deal_waiting(marker, thread, error);
}

static bool mark_one_pile(void *context, size_t number, int thread, Error *error) {
    Marker *marker = context;
    size_t pair_piles = marker->piles[PAIRS].count;
    const Piles *piles = &marker->piles[number < pair_piles ? PAIRS : UNPAIRED];
    SetFinder *finder = &marker->clerks[thread].finder;
    finder->marks = marker->marks.data;
    return mark_pile(finder, piles, &piles->piles[number < pair_piles ? number : number - pair_piles], error);
}

bool marker_finish(Marker *marker, Error *error) {
    const Table *table = marker->table;
    Piles *piles = marker->piles;
    uint64_t reads = 0;
    for (const Clerk *clerk = marker->clerks; clerk < marker->clerks + table->threads; clerk++)
        reads = clerk->read_limit > reads ? clerk->read_limit : reads;
    if (!piles_end_dealing(&piles[PAIRS], error) || !piles_end_dealing(&piles[UNPAIRED], error) ||
        !piles_split(&piles[PAIRS], table->thread_memory, error) ||
        !piles_split(&piles[UNPAIRED], table->thread_memory, error) ||
        !pages_reserve(&marker->marks, (reads / 64 + 1) * sizeof(uint64_t), error) ||
        !parallel_for(table->threads, piles[PAIRS].count + piles[UNPAIRED].count, mark_one_pile, marker, error))
        return false;
    LibraryCounts *sums = marker->clerks[0].finder.counts;
    for (int i = 0; i < table->threads; i++) {
        set_finder_free(&marker->clerks[i].finder);
        for (size_t library = 0; i > 0 && library < marker->origins.libraries.count; library++)
            library_counts_add(&sums[library], &marker->clerks[i].finder.counts[library]);
    }
    marker->counts = (DuplicateCounts){
        .count = marker->origins.libraries.count, .names = marker->origins.libraries.names, .libraries = sums};
    return true;
}

/* An unmapped read goes with its mapped mate, so that dropping the duplicates leaves no orphan. */
static bool is_duplicate(const Marker *marker, uint64_t read, int flags) {
    if ((flags & (BAM_FPAIRED | BAM_FUNMAP | BAM_FMUNMAP)) == (BAM_FPAIRED | BAM_FUNMAP))
        read = flags & BAM_FREAD1 ? read + 1 : read - 1;
    return ((const uint64_t *)marker->marks.data)[read / 64] >> read % 64 & 1;
}

void marker_flag(Marker *marker, char *items, size_t size) {
    uint64_t unmapped_mates = 0, other_records = 0;
    for (char *item = items, *record; item < items + size; item = record + record_size(record)) {
        record = item + sizeof(uint64_t);
        uint16_t flags = record_head(record).flags;
        if (!is_duplicate(marker, item_word(item) >> SERIAL_READ_SHIFT, flags))
            continue;
        unmapped_mates += !!(flags & BAM_FUNMAP);
        other_records += !record_is_primary(record);
        flags |= BAM_FDUP;
        memcpy(record + offsetof(BamHead, flags), &flags, sizeof flags);
    }
    if (unmapped_mates + other_records == 0)
        return;
    __atomic_fetch_add(&marker->counts.flagged_unmapped_mates, unmapped_mates, __ATOMIC_RELAXED);
    __atomic_fetch_add(&marker->counts.flagged_other_records, other_records, __ATOMIC_RELAXED);
}

const DuplicateCounts *marker_counts(const Marker *marker) {
    return &marker->counts;
}
