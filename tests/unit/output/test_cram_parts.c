/* A sorted CRAM's bytes, however its records come in parts, and however long a card keeps their containers. */
#include "../index/index_fixture.h"
#include "batch/bam_record.h"
#include "output/cram/cram_parts.h"
#include "pretend_card.h"

enum { RECORDS = 7 * CONTAINER_RECORDS + 123, THREADS = 3, SLOTS = THREADS * PART_SLOTS_A_THREAD, MAX_PARTS = 256 };

/* Unmapped, with no name and no bases. Its flags tell which run it is in. */
typedef struct __attribute__((packed)) {
    BamCore core;
    char name;
} TinyRecord;

static TinyRecord records[RECORDS];
static char *pointers[RECORDS];

static void make_records(void) {
    for (int i = 0; i < RECORDS; i++) {
        int flags = BAM_FUNMAP | i / CONTAINER_RECORDS * BAM_FREAD1 | (i % 1000 == 7 ? BAM_FQCFAIL : 0);
        records[i].core = (BamCore){.size = sizeof(TinyRecord) - sizeof(uint32_t),
                                    .place = {-1, -1},
                                    .name_size = 1,
                                    .flags = (uint16_t)flags,
                                    .mate_place = {-1, -1}};
        pointers[i] = (char *)&records[i];
    }
}

/* A pass in which the threads take turns at random, a slice each. */
typedef struct {
    PartConsumer consumer;
    uint64_t seed, taken; /* the second counts records */
    size_t largest_part, parts, committed;
    SortedPart open[THREADS];
    uint64_t next_record[THREADS];
    bool is_ready[MAX_PARTS];
} Turns;

static void take_turn(Turns *turns, int thread) {
    SortedPart *part = &turns->open[thread];
    uint64_t *next = &turns->next_record[thread];
    if (*next == part->end_record) {
        if (turns->taken == RECORDS || turns->parts == turns->committed + SLOTS)
            return;
        *next = turns->taken;
        turns->taken = (uint64_t)min_int64(
            RECORDS, (int64_t)(*next + turns->largest_part - random_below(&turns->seed, turns->largest_part / 2)));
        *part = (SortedPart){.number = turns->parts,
                             .first_record = *next,
                             .end_record = turns->taken,
                             .thread = thread,
                             .slot = (int)(turns->parts % SLOTS)};
        turns->parts++;
    }
    part->records = pointers + *next;
    part->count = (size_t)min_int64((int64_t)(part->end_record - *next), 3001);
    part->is_first = *next == part->first_record;
    *next += part->count;
    turns->is_ready[part->number] = part->is_last = *next == part->end_record;
    Error error;
    assert_ok(turns->consumer.process(turns->consumer.context, part, &error), error);
    for (; turns->is_ready[turns->committed]; turns->committed++)
        assert_ok(turns->consumer.commit(turns->consumer.context, (int)(turns->committed % SLOTS), &error), error);
}

/* Returns the file's size before the pass's last step. */
static off_t write_in_parts(const Index *index, CardCodecs *const *cards, size_t largest_part, const char *path) {
    static Destination destination;
    OutputOptions options = {.sorted = true, .threads = THREADS, .compression_level = DEFAULT_COMPRESSION};
    Error error;
    assert_ok(destination_find(&destination, path, &error) && destination_open(&destination, &error), error);
    CramFile *file = cram_start(&destination, NULL, &options, index, &(Buffer){"@CO\tx\n", 6, 6}, cards, &error);
    Turns turns = {.seed = largest_part, .largest_part = largest_part};
    CramParts *parts = cram_parts_new(file, THREADS, &turns.consumer, &error);
    while (turns.taken < RECORDS || turns.committed < turns.parts)
        take_turn(&turns, (int)random_below(&turns.seed, THREADS));
    off_t size = lseek(destination.descriptor, 0, SEEK_CUR);
    assert_ok(turns.consumer.finish(parts, &error) && cram_finish(file, &error) &&
                  destination_close(&destination, &error) && destination_publish(&destination),
              error);
    cram_parts_free(parts);
    cram_release(file);
    return size;
}

static void parts_change_no_byte_and_small_ones_are_not_held_back(void **state) {
    (void)state;
    write_text("ref.fa", ">c\nACGTTGCAAGCTTAGCCATGGATCCGATTACA\n");
    Index *index = build_and_load();
    make_records();
    CardCodecs *cards[THREADS] = {pretend_card(), pretend_card(), pretend_card()};
    off_t of_header = write_in_parts(index, cards, 4 * (size_t)RECORDS, "whole.cram");
    for (size_t largest = 1000; largest < RECORDS; largest *= 6) {
        off_t written = write_in_parts(index, cards, largest, "parts.cram");
        assert_true(same_files("whole.cram", "parts.cram"));
        assert_true(largest > 1000 || written > of_header);
    }
    for (int i = 0; i < THREADS; i++)
        card_codecs_free(cards[i]);
    index_free(index);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_in_folder(parts_change_no_byte_and_small_ones_are_not_held_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
