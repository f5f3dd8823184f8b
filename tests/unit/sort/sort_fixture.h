/* Made-up pairs, a sort of them, and a consumer that collects its records. */
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

#include "batch/tag_walk.h"
#include "sort/bins.h"
#include "sort/record_keys.h"
#include "sort/sort.h"

enum { LENGTH = 20, CONTIG_LENGTH = 1000000, MAX_THREADS = 5 };

enum { HALF_ENOUGH = 4 << 20 }; /* on one thread, blocks are filled in memory, then copied there, and then go to disk */

static const Contig CONTIGS[] = {{REFERENCE_MARGIN, CONTIG_LENGTH, 0},
                                 {REFERENCE_MARGIN + CONTIG_LENGTH, CONTIG_LENGTH, 0}};
static BaseWord words[2 * (REFERENCE_MARGIN + CONTIG_LENGTH) / 64]; /* all A */
static const Reference REFERENCE = {words, CONTIGS, 2 * (REFERENCE_MARGIN + CONTIG_LENGTH), 2};
static const char HEADER[] = "@HD\tVN:1.6\n@RG\tID:b\tLB:two\n@RG\tID:a\tLB:one\n@RG\tLB:two\tID:c\n@PG\tID:x\n";

typedef struct {
    int contig, position, clip, quality; /* the contig is -1 when unmapped; the clip is at the 5' end */
    int extra_length;                    /* of an unmapped read, beyond LENGTH */
    bool reverse, is_marked;
} Mate;

typedef struct {
    Mate mates[2];
    char group;
} Pair;

static inline int draw(uint64_t *state, int limit) {
    return (int)(mix64(++*state) % (uint64_t)limit);
}

static inline void append(Buffer *out, const void *bytes, size_t size) {
    Error error;
    assert_true(buffer_append(out, bytes, size, &error));
}

/* SEQ and QUAL. A long read's vary along it, and its bases are A, C, G and T only if its quality is even. */
static inline void append_letters(Buffer *out, const Mate *mate, size_t count) {
    Error error;
    assert_true(buffer_reserve(out, count, &error));
    char *letters = memset(out->data + out->size, mate->quality, count);
    uint64_t random = (uint64_t)mate->extra_length << 32;
    for (size_t i = 0; mate->extra_length > 0 && i < count; i++) {
        int bits = draw(&random, 256);
        letters[i] = (char)(mate->quality % 2 ? bits : 16 << bits % 4 | 1 << bits / 64);
    }
    out->size += count;
}

/* The name is the pair's number. */
static inline void append_record(Buffer *out, const Pair *pair, int number, int which) {
    const Mate *mate = &pair->mates[which], *other = &pair->mates[!which];
    const Mate *placed = mate->contig < 0 ? other : mate;
    uint32_t cigar[] = {bam_cigar_gen(mate->clip, BAM_CSOFT_CLIP), bam_cigar_gen(LENGTH - mate->clip, BAM_CMATCH),
                        bam_cigar_gen(mate->clip, BAM_CSOFT_CLIP)};
    char name[16];
    BamCore core = {
        .place = {placed->contig, placed->contig < 0 ? -1 : placed->position},
        .name_size = (uint8_t)(snprintf(name, sizeof name, "%d", number) + 1),
        .cigar_length = mate->contig < 0 ? 0 : 2,
        .flags = BAM_FPAIRED | (which ? BAM_FREAD2 : BAM_FREAD1) | (other->contig < 0 ? BAM_FMUNMAP : 0) |
                 (mate->contig < 0 ? BAM_FUNMAP : mate->reverse * BAM_FREVERSE),
        .length = (uint32_t)(LENGTH + mate->extra_length),
    };
    const char tag[] = {'R', 'G', 'Z', pair->group, '\0'};
    size_t letters = (core.length + 1) / 2 + core.length;
    core.size = sizeof core - sizeof core.size + core.name_size + 4 * core.cigar_length + letters + sizeof tag;
    append(out, &core, sizeof core);
    append(out, name, core.name_size);
    append(out, cigar + mate->reverse, sizeof *cigar * core.cigar_length);
    append_letters(out, mate, letters);
    append(out, tag, sizeof tag);
}

static inline Pair *make_pairs(int count, int places, uint64_t seed) {
    Pair *pairs = calloc((size_t)count, sizeof *pairs);
    for (Pair *pair = pairs; pair < pairs + count; pair++) {
        pair->group = (char)('a' + draw(&seed, 3));
        for (Mate *mate = pair->mates; mate < pair->mates + 2; mate++) {
            int kind = draw(&seed, 20);
            mate->contig = kind < 2 ? -1 : kind < 4;
            mate->position = draw(&seed, places);
            mate->clip = draw(&seed, 2);
            mate->quality = 12 + draw(&seed, 30);
            mate->reverse = draw(&seed, 2);
        }
    }
    return pairs;
}

static inline void check_neighbours(const char *before, const char *record) {
    BamCore a = record_core(before), b = record_core(record);
    Key first = {{(uint32_t)a.place.contig, 2 * (uint64_t)(a.place.position + 1) + !!(a.flags & BAM_FREVERSE),
                  name_hash(before)}};
    Key second = {{(uint32_t)b.place.contig, 2 * (uint64_t)(b.place.position + 1) + !!(b.flags & BAM_FREVERSE),
                   name_hash(record)}};
    assert_true(compare_keys(&first, &second) < 0 || (compare_keys(&first, &second) == 0 && a.flags & BAM_FREAD1));
}

/* Checks the order and that every record comes back, and sets the marks. */
static inline void check_records(const Buffer *sorted, Pair *pairs, int count) {
    Buffer expected = {0};
    int seen = 0;
    for (const char *record = sorted->data, *before = NULL; record < sorted->data + sorted->size;
         before = record, record += record_size(record), seen++) {
        int number = (int)strtol(record_name(record), NULL, 10), flags = record_core(record).flags;
        pairs[number].mates[!!(flags & BAM_FREAD2)].is_marked = flags & BAM_FDUP;
        expected.size = 0;
        append_record(&expected, &pairs[number], number, !!(flags & BAM_FREAD2));
        assert_memory_equal(record_name(record), record_name(expected.data), expected.size - sizeof(BamCore));
        if (before)
            check_neighbours(before, record);
    }
    assert_int_equal(seen, 2 * count);
    buffer_free(&expected);
}

static SortCard *lent_card; /* to every sort; or NULL */

static inline RecordSort *finished_sort(const Pair *pairs, int count, uint64_t first_read, size_t memory, int threads) {
    Error error;
    SortOptions options = {.memory = memory,
                           .folder = P_tmpdir,
                           .card = lent_card,
                           .mark_duplicates = true,
                           .optical_distance = DEFAULT_OPTICAL_DISTANCE};
    RecordSort *sort = sort_new(&options, &REFERENCE, HEADER, threads, 2, &error);
    assert_non_null(sort);
    Buffer records = {0};
    for (int number = 0; number < count; number++, records.size = 0) {
        uint64_t read = first_read + 2 * (uint64_t)number;
        append_record(&records, &pairs[number], number, 0);
        append_record(&records, &pairs[number], number, 1);
        assert_true(buffer_reserve(&records, RECORD_SLACK, &error));
        assert_true(sort_add(sort, number / 7 % threads, records.data, records.size, &read, &error));
    }
    buffer_free(&records);
    assert_true(sort_finish(sort, &error));
    return sort;
}

/* A consumer that joins the parts. It fails by an error, as cmocka's assertions don't work on other threads. */
typedef struct {
    size_t max_part_size;
    Buffer slots[MAX_THREADS * PART_SLOTS_A_THREAD], records;
} Collector;

static inline bool copy_part(void *context, const SortedPart *part, Error *error) {
    Collector *collector = context;
    Buffer *copy = &collector->slots[part->slot];
    for (size_t i = 0; i < part->count; i++)
        if (!buffer_append(copy, part->records[i], record_size(part->records[i]), error))
            return false;
    return copy->size < collector->max_part_size || (part->is_first && part->count == 1) ||
           FAIL(error, "a part is too large");
}

static inline bool join_part(void *context, int slot, Error *error) {
    Collector *collector = context;
    Buffer copy = collector->slots[slot];
    collector->slots[slot] = (Buffer){0};
    bool done = copy.size == 0 || buffer_append(&collector->records, copy.data, copy.size, error);
    buffer_free(&copy);
    return done;
}

/* Returns the records as `first`, which may do nothing, leaves them in one pass. */
static inline Buffer collect(RecordSort *sort, PartConsumer first, size_t memory) {
    Error error;
    Collector collector = {.max_part_size = memory / 4};
    const PartConsumer consumers[] = {first, {.context = &collector, .process = copy_part, .commit = join_part}};
    if (!sort_pass(sort, consumers, 2, "collecting", &error))
        fail_msg("%s", error.message);
    return collector.records;
}

/* Returns the sorted records. */
static inline Buffer sort_pairs(Pair *pairs, int count, uint64_t first_read, size_t memory, int threads) {
    RecordSort *sort = finished_sort(pairs, count, first_read, memory, threads);
    Buffer records = collect(sort, (PartConsumer){0}, memory);
    assert_int_equal(sort_spilled_bytes(sort) > 0, records.size > memory / 100 && memory <= HALF_ENOUGH);
    check_records(&records, pairs, count);
    int unmapped_mates = 0;
    for (const Pair *pair = pairs; pair < pairs + count; pair++)
        for (const Mate *mate = pair->mates; mate < pair->mates + 2; mate++)
            unmapped_mates += mate->is_marked && mate->contig < 0;
    assert_int_equal(sort_duplicate_counts(sort)->flagged_unmapped_mates, unmapped_mates);
    sort_free(sort);
    return records;
}

static inline Device *pretend_device(int card, bool is_timed, Error *error) {
    (void)card;
    return cpu_device_new(VECTORS_PORTABLE, 1, is_timed, error);
}

/* The CPU in a card's place, with the card's code and memory of its own, and a seat for all threads but the last. */
static inline int lend_card(void **state) {
    (void)state;
    SortCardOptions options = {
        .new_device = pretend_device, .threads = MAX_THREADS, .reference = REFERENCE, .copies_reference = true};
    lent_card = sort_card_open(&options, sort_card_bytes(&options) - 1);
    return lent_card == NULL;
}

static inline int take_card_back(void **state) {
    (void)state;
    sort_card_close(lent_card);
    lent_card = NULL;
    return 0;
}

/* Runs the tests on the host, and again with a card. */
#define RUN_ON_EACH_DEVICE(tests)                                                                                      \
    (cmocka_run_group_tests_name("on the host", tests, NULL, NULL) +                                                   \
     cmocka_run_group_tests_name("on a card", tests, lend_card, take_card_back))
