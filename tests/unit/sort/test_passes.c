/* What a pass over the sorted records promises its consumers. */
#include "sort_fixture.h"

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
        cmocka_unit_test(a_second_pass_changes_records_by_what_the_first_saw),
        cmocka_unit_test(a_consumer_adds_tags),
        cmocka_unit_test(a_failure_in_any_step_ends_the_pass),
    };
    const struct CMUnitTest of_cards[] = {cmocka_unit_test(what_a_card_has_no_room_for_is_sorted_on_the_host)};
    return RUN_ON_EACH_DEVICE(tests) + cmocka_run_group_tests(of_cards, NULL, NULL);
}
