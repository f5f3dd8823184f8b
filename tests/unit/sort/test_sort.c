/* The sort and the duplicate marker, against comparisons of every pair with every other. */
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

static int draw(uint64_t *state, int limit) {
    return (int)(mix64(++*state) % (uint64_t)limit);
}

static void append(Buffer *out, const void *bytes, size_t size) {
    Error error;
    assert_true(buffer_append(out, bytes, size, &error));
}

/* SEQ and QUAL. A long read's vary along it, and its bases are A, C, G and T only if its quality is even. */
static void append_letters(Buffer *out, const Mate *mate, size_t count) {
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
static void append_record(Buffer *out, const Pair *pair, int number, int which) {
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

static Pair *make_pairs(int count, int places, uint64_t seed) {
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

static void check_neighbours(const char *before, const char *record) {
    BamCore a = record_core(before), b = record_core(record);
    Key first = {{(uint32_t)a.place.contig, 2 * (uint64_t)(a.place.position + 1) + !!(a.flags & BAM_FREVERSE),
                  name_hash(before)}};
    Key second = {{(uint32_t)b.place.contig, 2 * (uint64_t)(b.place.position + 1) + !!(b.flags & BAM_FREVERSE),
                   name_hash(record)}};
    assert_true(compare_keys(&first, &second) < 0 || (compare_keys(&first, &second) == 0 && a.flags & BAM_FREAD1));
}

/* Checks the order and that every record comes back, and sets the marks. */
static void check_records(const Buffer *sorted, Pair *pairs, int count) {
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

static RecordSort *finished_sort(const Pair *pairs, int count, uint64_t first_read, size_t memory, int threads) {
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

static bool copy_part(void *context, const SortedPart *part, Error *error) {
    Collector *collector = context;
    Buffer *copy = &collector->slots[part->slot];
    for (size_t i = 0; i < part->count; i++)
        if (!buffer_append(copy, part->records[i], record_size(part->records[i]), error))
            return false;
    return copy->size < collector->max_part_size || (part->is_first && part->count == 1) ||
           FAIL(error, "a part is too large");
}

static bool join_part(void *context, int slot, Error *error) {
    Collector *collector = context;
    Buffer copy = collector->slots[slot];
    collector->slots[slot] = (Buffer){0};
    bool done = copy.size == 0 || buffer_append(&collector->records, copy.data, copy.size, error);
    buffer_free(&copy);
    return done;
}

/* Returns the records as `first`, which may do nothing, leaves them in one pass. */
static Buffer collect(RecordSort *sort, PartConsumer first, size_t memory) {
    Error error;
    Collector collector = {.max_part_size = memory / 4};
    const PartConsumer consumers[] = {first, {.context = &collector, .process = copy_part, .commit = join_part}};
    if (!sort_pass(sort, consumers, 2, "collecting", &error))
        fail_msg("%s", error.message);
    return collector.records;
}

/* Returns the sorted records. */
static Buffer sort_pairs(Pair *pairs, int count, uint64_t first_read, size_t memory, int threads) {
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

static void result_is_the_same_whatever_the_memory_and_threads(void **state) {
    (void)state;
    static const int places[] = {1, 300, CONTIG_LENGTH - LENGTH};
    enum { PAIRS = 30000 };
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        Pair *pairs = make_pairs(PAIRS, places[i], i << 32);
        Buffer roomy = sort_pairs(pairs, PAIRS, 0, 256 << 20, 1);
        /* Half of these reads' numbers need more than 32 bits. */
        Buffer tight = sort_pairs(pairs, PAIRS, (UINT64_C(1) << 32) - PAIRS, MIN_SORT_MEMORY, MAX_THREADS);
        assert_memory_equal(roomy.data, tight.data, roomy.size);
        buffer_free(&tight);
        tight = sort_pairs(pairs, PAIRS, 0, HALF_ENOUGH, 1);
        assert_memory_equal(roomy.data, tight.data, roomy.size);
        buffer_free(&roomy);
        buffer_free(&tight);
        free(pairs);
    }
}

/* Some are larger than a thread's memory, and than all of it. They lie beside their mapped mates, or last. */
static void unmapped_reads_of_any_length_come_back_whole(void **state) {
    (void)state;
    static const int lengths[] = {1025, 2400, 9700, 65535, 65536, 65537, 200001, 1 << 20, 3000003};
    enum { PAIRS = 2000, COPIES = 3 };
    Pair *pairs = make_pairs(PAIRS, 3, 0), *pair = pairs;
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        for (int copy = 0; copy < COPIES; copy++, pair += 50) {
            pair->mates[copy % 2] = (Mate){.contig = -1, .quality = copy, .extra_length = lengths[i] - LENGTH};
            if (copy == COPIES - 1)
                pair->mates[1] = pair->mates[0];
        }
    Buffer roomy = sort_pairs(pairs, PAIRS, 0, 256 << 20, 1);
    Buffer tight = sort_pairs(pairs, PAIRS, 0, MIN_SORT_MEMORY, MAX_THREADS);
    assert_int_equal(roomy.size, tight.size);
    assert_memory_equal(roomy.data, tight.data, roomy.size);
    buffer_free(&roomy);
    buffer_free(&tight);
    free(pairs);
}

static int five_prime(const Mate *mate) {
    return mate->reverse ? mate->position + LENGTH - 1 : mate->position - mate->clip;
}

static bool same_end(const Mate *a, const Mate *b) {
    return a->contig >= 0 && a->contig == b->contig && a->reverse == b->reverse && five_prime(a) == five_prime(b);
}

static int score(const Pair *pair) {
    int sum = 0;
    for (const Mate *mate = pair->mates; mate < pair->mates + 2; mate++)
        sum += mate->contig >= 0 && mate->quality >= 15 ? mate->quality : 0;
    return sum;
}

static bool is_whole(const Pair *pair) {
    return pair->mates[0].contig >= 0 && pair->mates[1].contig >= 0;
}

static bool competes(const Pair *pair, const Pair *other) {
    const Mate *a = pair->mates, *b = other->mates;
    if ((pair->group == 'a') != (other->group == 'a'))
        return false;
    if (is_whole(pair))
        return (same_end(a, b) && same_end(a + 1, b + 1)) || (same_end(a, b + 1) && same_end(a + 1, b));
    return same_end(a, b) || same_end(a, b + 1) || same_end(a + 1, b) || same_end(a + 1, b + 1);
}

static bool is_marked(const Pair *pair) {
    return pair->mates[0].is_marked || pair->mates[1].is_marked;
}

static void check_marks(const Pair *pairs, int count, const Pair *pair) {
    int kept = 0;
    bool yields = false; /* to a whole pair */
    for (const Pair *other = pairs; other < pairs + count; other++) {
        if (!competes(pair, other))
            continue;
        if (is_whole(other) != is_whole(pair))
            yields = true;
        else if (!is_marked(other) && ++kept)
            assert_true(score(other) >= score(pair));
    }
    assert_int_equal(kept, !yields && competes(pair, pair));
    for (const Mate *mate = pair->mates; mate < pair->mates + 2; mate++)
        assert_int_equal(mate->is_marked, is_marked(pair));
}

static void the_best_of_each_set_is_kept(void **state) {
    (void)state;
    enum { PAIRS = 1500 };
    for (int places = 2; places <= 2000; places *= 10) {
        Pair *pairs = make_pairs(PAIRS, places, (uint64_t)places << 32);
        Buffer sorted = sort_pairs(pairs, PAIRS, 0, 64 << 20, 2);
        for (int i = 0; i < PAIRS; i++)
            check_marks(pairs, PAIRS, &pairs[i]);
        buffer_free(&sorted);
        free(pairs);
    }
}

/* Like recalibration, it counts in one pass and changes qualities by that count in the next. */
typedef struct {
    uint64_t thread_duplicates[MAX_THREADS], duplicates;
} Recalibration;

static bool count_duplicates(void *context, const SortedPart *part, Error *error) {
    (void)error;
    for (size_t i = 0; i < part->count; i++)
        ((Recalibration *)context)->thread_duplicates[part->thread] +=
            !!(record_core(part->records[i]).flags & BAM_FDUP);
    return true;
}

static bool add_counts(void *context, Error *error) {
    (void)error;
    Recalibration *recalibration = context;
    for (int thread = 0; thread < MAX_THREADS; thread++)
        recalibration->duplicates += recalibration->thread_duplicates[thread];
    return true;
}

static void change_quality(char *record, uint64_t duplicates) {
    *(uint8_t *)record_qualities(record) += 1 + duplicates % 7;
}

/* Every device here is the CPU, so it can stand for a stage. */
static void change_qualities(void *context, const DeviceSlice *slice) {
    for (uint32_t i = 0; i < slice->count; i++)
        change_quality(slice_record(slice->records, i), ((const Recalibration *)context)->duplicates);
}

static void a_second_pass_changes_records_by_what_the_first_saw(void **state) {
    (void)state;
    enum { PAIRS = 20000 };
    Pair *pairs = make_pairs(PAIRS, 300, 0);
    RecordSort *sort = finished_sort(pairs, PAIRS, 0, MIN_SORT_MEMORY, MAX_THREADS);
    assert_true(sort_part_count(sort) > (size_t)MAX_THREADS * PART_SLOTS_A_THREAD && sort_spilled_bytes(sort) > 0);
    Recalibration recalibration = {0};
    Buffer first =
        collect(sort, (PartConsumer){.context = &recalibration, .process = count_duplicates, .finish = add_counts},
                MIN_SORT_MEMORY);
    uint64_t unmapped_mates = sort_duplicate_counts(sort)->flagged_unmapped_mates;
    Buffer second =
        collect(sort, (PartConsumer){.context = &recalibration, .queue_stages = change_qualities}, MIN_SORT_MEMORY);
    Buffer third = collect(sort, (PartConsumer){0}, MIN_SORT_MEMORY);

    LibraryCounts totals = duplicate_totals(sort_duplicate_counts(sort));
    assert_true(unmapped_mates > 0);
    assert_int_equal(sort_duplicate_counts(sort)->flagged_unmapped_mates, unmapped_mates);
    assert_int_equal(recalibration.duplicates, duplicate_reads(&totals) + unmapped_mates);
    check_records(&first, pairs, PAIRS);
    assert_true(second.size == first.size && third.size == first.size);
    assert_memory_equal(third.data, first.data, first.size);
    for (char *record = first.data; record < first.data + first.size; record += record_size(record))
        change_quality(record, recalibration.duplicates);
    assert_memory_equal(second.data, first.data, first.size);
    buffer_free(&first);
    buffer_free(&second);
    buffer_free(&third);
    sort_free(sort);
    free(pairs);
}

static void add_tags(void *context, const DeviceSlice *slice) {
    (void)context;
    for (uint32_t i = 0; i < slice->count; i++) {
        char *record = slice_record(slice->records, i);
        size_t length = record_core(record).length;
        char *value = memset(record_set_tag(record, "OQ", 'Z', length + 1), 'q', length);
        value[length] = 0;
    }
}

static void a_consumer_adds_tags(void **state) {
    (void)state;
    enum { PAIRS = 10000 };
    Pair *pairs = make_pairs(PAIRS, 300, 0);
    pairs->mates[0] = (Mate){.contig = -1, .extra_length = 70000};
    RecordSort *sort = finished_sort(pairs, PAIRS, 0, MIN_SORT_MEMORY, MAX_THREADS);
    Buffer tagged = collect(sort, (PartConsumer){.queue_stages = add_tags, .adds_tag = true}, SIZE_MAX);
    Buffer plain = collect(sort, (PartConsumer){0}, MIN_SORT_MEMORY);
    const char *longer = tagged.data;
    for (const char *record = plain.data; record < plain.data + plain.size; record += record_size(record)) {
        assert_int_equal(record_size(longer), record_size(record) + tag_room(record));
        assert_memory_equal(longer + sizeof(uint32_t), record + sizeof(uint32_t),
                            record_size(record) - sizeof(uint32_t));
        assert_int_equal(strspn(bam_aux2Z(record_tag(longer, "OQ")), "q"), record_core(record).length);
        longer += record_size(longer);
    }
    assert_ptr_equal(longer, tagged.data + tagged.size);
    buffer_free(&tagged);
    buffer_free(&plain);
    sort_free(sort);
    free(pairs);
}

static Device *pretend_device(int card, bool is_timed, Error *error) {
    (void)card;
    return cpu_device_new(VECTORS_PORTABLE, 1, is_timed, error);
}

/* The CPU in a card's place, with the card's code and memory of its own, and a seat for all threads but the last. */
static int lend_card(void **state) {
    (void)state;
    SortCardOptions options = {
        .new_device = pretend_device, .threads = MAX_THREADS, .reference = REFERENCE, .copies_reference = true};
    lent_card = sort_card_open(&options, sort_card_bytes(&options) - 1);
    return lent_card == NULL;
}

static int take_card_back(void **state) {
    (void)state;
    sort_card_close(lent_card);
    lent_card = NULL;
    return 0;
}

typedef struct {
    size_t wanted_bytes; /* of the shelf */
    uint64_t records[2]; /* on the host, and on the card */
} Whereabouts;

static void take_shelf_room(void *context, Shelf *shelf) {
    (void)arena_take(&shelf->arena, ((const Whereabouts *)context)->wanted_bytes, true);
}

static void note_device(void *context, const DeviceSlice *slice) {
    ((Whereabouts *)context)->records[slice->is_on_card] += slice->count;
}

/* One part takes several slices, and several trips through the pinned memory. The other has too long a read. */
static void what_a_card_has_no_room_for_is_sorted_on_the_host(void **state) {
    enum { PAIRS = 4000, MEMORY = 2000 << 20 };
    Pair *pairs = make_pairs(PAIRS, 1, 0);
    for (Pair *pair = pairs; pair < pairs + PAIRS; pair++) {
        pair->mates[0] = (Mate){.quality = 20};
        pair->mates[1] = (Mate){.contig = -1, .quality = 1, .extra_length = 4000};
    }
    pairs->mates[0] = pairs->mates[1] = (Mate){.contig = -1, .extra_length = 3 << 20};
    Buffer expected = sort_pairs(pairs, PAIRS, 0, MEMORY, 1);
    assert_int_equal(lend_card(state), 0);
    RecordSort *sort = finished_sort(pairs, PAIRS, 0, MEMORY, 1);
    for (int is_full = 1; is_full >= 0; is_full--) {
        Whereabouts found = {.wanted_bytes = is_full ? MEMORY : 0};
        PartConsumer noting = {.context = &found, .stock_card = take_shelf_room, .queue_stages = note_device};
        Buffer records = collect(sort, noting, MEMORY);
        assert_int_equal(found.records[true], is_full ? 0 : 2 * PAIRS - 2);
        assert_int_equal(records.size, expected.size);
        assert_memory_equal(records.data, expected.data, expected.size);
        buffer_free(&records);
    }
    sort_free(sort);
    take_card_back(state);
    buffer_free(&expected);
    free(pairs);
}

static bool refuse_fourth_part(void *context, const SortedPart *part, Error *error) {
    (void)context;
    return part->number != 3 || FAIL(error, "refused");
}

static bool refuse_commit(void *context, int slot, Error *error) {
    (void)context, (void)slot;
    return FAIL(error, "refused");
}

static bool refuse_finish(void *context, Error *error) {
    (void)context;
    return FAIL(error, "finished");
}

static void a_failure_in_any_step_ends_the_pass(void **state) {
    (void)state;
    enum { PAIRS = 10000 };
    Pair *pairs = make_pairs(PAIRS, 300, 0);
    RecordSort *sort = finished_sort(pairs, PAIRS, 0, MIN_SORT_MEMORY, MAX_THREADS);
    const PartConsumer consumers[] = {{.process = refuse_fourth_part, .finish = refuse_finish},
                                      {.commit = refuse_commit, .finish = refuse_finish},
                                      {.finish = refuse_finish}};
    for (int i = 0; i < 3; i++) {
        Error error;
        assert_false(sort_pass(sort, &consumers[i], 1, "failing", &error));
        assert_string_equal(error.message, i < 2 ? "refused" : "finished");
    }
    sort_free(sort);
    free(pairs);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(result_is_the_same_whatever_the_memory_and_threads),
        cmocka_unit_test(unmapped_reads_of_any_length_come_back_whole),
        cmocka_unit_test(the_best_of_each_set_is_kept),
        cmocka_unit_test(a_second_pass_changes_records_by_what_the_first_saw),
        cmocka_unit_test(a_consumer_adds_tags),
        cmocka_unit_test(a_failure_in_any_step_ends_the_pass),
    };
    const struct CMUnitTest of_cards[] = {cmocka_unit_test(what_a_card_has_no_room_for_is_sorted_on_the_host)};
    return cmocka_run_group_tests_name("on the host", tests, NULL, NULL) +
           cmocka_run_group_tests_name("on a card", tests, lend_card, take_card_back) +
           cmocka_run_group_tests(of_cards, NULL, NULL);
}
