/* Records that stay on a card are counted, marked and sorted as the host's are. */
#include "../output/pretend_formatter.h"
#include "../output/record_sample.h"
#include "output/encoder.h"
#include "sort/sort.h"
#include "statistics/statistics.h"

enum { COPIES = 3, PIECE_BYTES = 1 << 17 };

static const char HEADER[] = "@RG\tID:a lane\tLB:one\n@RG\tID:own\tLB:two\n";

typedef struct {
    size_t piece_bytes; /* 0 when the host formats */
    size_t spare_limit; /* of a piece's spare memory */
    bool marks, has_umis;
} Way;

typedef struct {
    Tally *tally;
    Buffer records;
    LibraryCounts libraries[3];
} Outcome;

static bool keep_records(void *records, const SortedPart *part, Error *error) {
    for (size_t i = 0; i < part->count; i++)
        if (!buffer_append(records, part->records[i], record_size(part->records[i]), error))
            return false;
    return true;
}

static void add_sample(const Sample *sample, Way way, Encoder *encoder, Tally *tally, RecordSort *sort,
                       uint64_t *next_read) {
    Error error;
    BatchResults results = {sample->results, sample->placements, sample->cigars, sample->placement_count,
                            sample->cigar_count};
    EncodedBatch encoded = {0};
    assert_ok(encoder_start(encoder, &sample->batch, &results, &encoded, &error), error);
    for (EncodedSlice slice = {0}; slice.reads.end < sample->batch.count;) {
        assert_ok(encoder_next(encoder, &slice, &error), error);
        if (!slice.on_card) {
            tally_slice(tally, &sample->batch, &results, slice.reads);
            assert_ok(sort_add(sort, 0, slice.records->data, slice.records->size, next_read, &error), error);
            continue;
        }
        CardPiece piece = *slice.on_card;
        piece.spare.size = piece.spare.size < way.spare_limit ? piece.spare.size : way.spare_limit;
        assert_ok(tally_piece(tally, &piece, &results, &error) && sort_add_piece(sort, 0, &piece, next_read, &error),
                  error);
    }
    encoded_batch_free(&encoded);
}

/* Adds the sample several times, so most of its reads are duplicates. */
static Outcome count_and_sort(const Index *index, const Sample *sample, Way way) {
    Error error;
    OutputOptions options = {.format = FORMAT_BAM, .sorted = true, .paired = sample->batch.paired};
    SortOptions sorting = {.memory = 64 << 20,
                           .folder = P_tmpdir,
                           .mark_duplicates = way.marks,
                           .umis.are_compared = way.marks && way.has_umis};
    Outcome outcome = {.tally = tally_new(index, true, &error)};
    Encoder *encoder = encoder_new(&options, index, &error);
    RecordSort *sort = sort_new(&sorting, index_reference(index), HEADER, 1, 1, &error);
    assert_ok(outcome.tally && encoder && sort, error);
    CardFormatter *formatter = way.piece_bytes ? pretend_formatter(index, &options, way.piece_bytes) : NULL;
    encoder_use_formatter(encoder, formatter);
    uint64_t next_read = 0;
    for (int copy = 0; copy < COPIES; copy++)
        add_sample(sample, way, encoder, outcome.tally, sort, &next_read);
    assert_int_equal(next_read, COPIES * READS);
    assert_true(!formatter || reads_on_card > READS);
    PartConsumer keeper = {.context = &outcome.records, .process = keep_records};
    assert_ok(sort_finish(sort, &error) && sort_pass(sort, &keeper, 1, "keeping", &error), error);
    if (way.marks) {
        assert_int_equal(sort_duplicate_counts(sort)->count, 3);
        memcpy(outcome.libraries, sort_duplicate_counts(sort)->libraries, sizeof outcome.libraries);
        LibraryCounts totals = duplicate_totals(sort_duplicate_counts(sort));
        assert_true(duplicate_reads(&totals) > READS);
    }
    sort_free(sort);
    encoder_free(encoder);
    card_formatter_free(formatter);
    return outcome;
}

/* Each read gets a UMI and at most two records. In a batch with no read group, every other pair gets its own. */
static Sample *tagged_sample(uint64_t seed) {
    static const char OWN_TAGS[] = "\tRX:Z:ACGT\tRG:Z:own";
    Sample *sample = random_sample(seed, seed % 3 > 0);
    uint32_t tags = add_text(sample, OWN_TAGS, sizeof OWN_TAGS);
    add_text(sample, (char[READ_TEXT_SLACK]){0}, READ_TEXT_SLACK);
    for (int i = 0; i < READS; i++) {
        bool has_own_group = !sample->batch.read_group && i % 4 < 2;
        sample->reads[i].tags = tags;
        sample->reads[i].tags_length = (uint16_t)strlen(has_own_group ? OWN_TAGS : "\tRX:Z:ACGT");
        sample->results[i].count = (uint16_t)min_int(sample->results[i].count, 2);
    }
    return sample;
}

static bool are_the_same(const Outcome *first, const Outcome *second) {
    return first->records.size == second->records.size &&
           memcmp(first->records.data, second->records.data, first->records.size) == 0 &&
           memcmp(first->libraries, second->libraries, sizeof first->libraries) == 0 &&
           memcmp(&first->tally->counters, &second->tally->counters, sizeof(Counters)) == 0 &&
           memcmp(first->tally->contigs, second->tally->contigs, CONTIGS * sizeof(ContigCounters)) == 0;
}

static void outcome_free(Outcome *outcome) {
    tally_free(outcome->tally);
    buffer_free(&outcome->records);
}

/* With less spare memory, first some items don't fit, then the stages' scratch, and then the tally. */
static void the_card_gives_what_the_host_does_with_any_spare_memory(void **state) {
    (void)state;
    static const size_t SPARE_LIMITS[] = {SIZE_MAX, 5 * PIECE_BYTES, 4 * PIECE_BYTES, 2 * PIECE_BYTES, 0};
    Index *index = index_random_genome();
    for (uint64_t seed = 0; seed < 12; seed++) {
        Sample *sample = tagged_sample(seed);
        Way way = {.marks = seed % 4 > 0, .has_umis = seed % 4 == 3};
        Outcome expected = count_and_sort(index, sample, way);
        for (size_t i = 0; i < sizeof SPARE_LIMITS / sizeof *SPARE_LIMITS; i++) {
            way.piece_bytes = i == 0 ? 8 * PIECE_BYTES : PIECE_BYTES;
            way.spare_limit = SPARE_LIMITS[i];
            Outcome outcome = count_and_sort(index, sample, way);
            if (!are_the_same(&outcome, &expected))
                fail_msg("seed %" PRIu64 ", limit %zu", seed, i);
            outcome_free(&outcome);
        }
        outcome_free(&expected);
        free_sample(sample);
    }
    index_free(index);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_in_folder(the_card_gives_what_the_host_does_with_any_spare_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
