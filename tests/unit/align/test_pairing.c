/* Pairing and MAPQ, on lists of alignments small enough to work out by hand.
 *
 * A score of 1 is 16 eighths of a bit, and log-odds of 100 eighths are MAPQ 32. Reads have 100 bases and no edits. */
#include "align/likelihood/copies.h"
#include "align/reads/pack_read.h"
#include "align/report/placements.h"
#include "align_fixture.h"

enum { LENGTH = 100, MOST = 8, SLOTS = MOST * 2 * (1 + RESCUE_SLOTS), INSERT = 400 };
enum { HOME = 10000, AWAY = 20000, FAR = 30000, ALT = 1000000 };

typedef struct {
    int start, score; /* a score of 0 ends a list */
    bool reverse;
    int begin, end; /* both 0: the whole read */
    int copies;
} Place;

typedef struct {
    ReadResult reads[2];
    Placement placements[SLOTS];
    uint32_t operations[4 * SLOTS];
} Records;

static Alignment alignment_at(uint32_t read, Place place) {
    Segment segment = {place.score, place.begin, place.end ? place.end : LENGTH, 0};
    Alignment alignment =
        ungapped_alignment(read, place.start >= ALT, place.reverse, place.start - place.begin, segment);
    alignment.copies = (uint8_t)place.copies;
    return alignment;
}

/* Runs the stages from the likelihoods on, on one read, or with `second` on a pair. */
static Records report(const Settings *settings, const Place *first, const Place *second) {
    static const Contig contigs[] = {{0, ALT, false}, {ALT, ALT, true}};
    ReadEntry entries[2] = {{.length = LENGTH}, {.length = LENGTH}};
    BaseWord packed[9];
    for (uint64_t i = 0; i < 9; i++)
        packed[i] = (BaseWord){mix64(i + 1), mix64(i + 100), 0};
    Context context = {.settings = *settings,
                       .fm = {.rows = (uint64_t)6e9}, /* as a human genome has */
                       .model = {ORIENTATION_FR, 1, 1000, INSERT, 50},
                       .paired = second != NULL,
                       .reference = {.contigs = contigs, .contig_count = 2},
                       .reads = {.entries = entries,
                                 .lengths = (uint16_t[]){LENGTH, LENGTH},
                                 .tails = (uint8_t[2]){0},
                                 .strand_words = 2,
                                 .packed = packed}};
    Alignment items[SLOTS];
    ReadAlignments ranges[2] = {{0}};
    ReadScores scores[2];
    AlignmentList alignments = {.items = items, .reads = ranges};
    for (uint32_t read = 0; read < reads_a_fragment(&context); read++) {
        scores[read] = scores_before_seeding(&context, read);
        ranges[read].first = alignments.seeded;
        for (const Place *place = read ? second : first; place->score; place++, ranges[read].count++)
            items[alignments.seeded++] = alignment_at(read, *place);
    }
    Likelihood likelihoods[SLOTS];
    Pairing pairings[SLOTS];
    Choice choices[SLOTS];
    Records records = {0};
    uint32_t counts[2] = {0};
    uint32_t primaries[2], placed[2];
    ChoiceList chosen = {choices, placed};
    PlacementList placements = {records.reads, records.placements, records.operations, &counts[0], &counts[1], 0, 0};
    for (uint32_t slot = 0; slot < alignments.seeded; slot++)
        rate_alignment(&context, &alignments, likelihoods, slot);
    for (uint32_t read = 0; read < reads_a_fragment(&context); read++)
        rate_read(&context, &alignments, likelihoods, scores, read);
    for (uint32_t slot = 0; slot < alignments.seeded; slot++)
        pair_alignment(&context, &alignments, likelihoods, scores, pairings, slot);
    choose_primaries(&context, scores, &alignments, likelihoods, pairings, primaries, 0);
    for (uint32_t read = 0; read < reads_a_fragment(&context); read++)
        choose_records(&context, scores, &alignments, likelihoods, pairings, primaries, &chosen, read);
    for (uint32_t read = 0; read < reads_a_fragment(&context); read++)
        write_placements(&context, &(CandidateList){0}, &alignments, likelihoods, &chosen, &placements, read);
    return records;
}

#define PLACES(...) ((const Place[]){__VA_ARGS__, {0}})
#define AT(position, total) {.start = (position), .score = (total)}
/* The reverse mate that makes an insert of `size` with a forward read at `position`. */
#define FACING(position, size, total) {.start = (position) + (size) - LENGTH, .score = (total), .reverse = true}

static Records report_by_default(const Place *first, const Place *second) {
    Settings settings = settings_default();
    return report(&settings, first, second);
}

static Placement primary(const Records *records, int read) {
    assert_true(records->reads[read].count > 0);
    return records->placements[records->reads[read].first];
}

static int single_mapq(const Place *places) {
    Records records = report_by_default(places, NULL);
    return primary(&records, 0).mapq;
}

static void a_single_reads_mapq_is_its_odds_over_all_rivals(void **state) {
    (void)state;
    assert_int_equal(single_mapq(PLACES(AT(HOME, 100))), 60);
    assert_int_equal(single_mapq(PLACES(AT(HOME, 100), AT(AWAY, 100))), 0);
    /* One mismatch gives log-odds of 80, less 24 for having no mate: 56 * 0.32. */
    assert_int_equal(single_mapq(PLACES(AT(HOME, 100), AT(AWAY, 95))), 17);
    /* Two such rivals are a bit likelier, and one that stands for four copies two bits. */
    assert_int_equal(single_mapq(PLACES(AT(HOME, 100), AT(AWAY, 95), AT(FAR, 95))), 15);
    assert_int_equal(single_mapq(PLACES(AT(HOME, 100), {.start = AWAY, .score = 95, .copies = 2 * ONE_BIT})), 12);
    assert_int_equal(single_mapq(PLACES(AT(HOME, 100), AT(AWAY, 90))), 43);
    /* A place that is itself a sample of two has an equal rival. */
    assert_int_equal(single_mapq(PLACES({.start = HOME, .score = 100, .copies = ONE_BIT})), 0);
}

static void one_locus_found_twice_and_an_alt_contig_are_no_rivals(void **state) {
    (void)state;
    assert_int_equal(single_mapq(PLACES(AT(HOME, 100), AT(HOME, 100))), 60);
    assert_int_equal(single_mapq(PLACES(AT(HOME, 100), AT(HOME + 2, 95))), 60);
    Records records = report_by_default(PLACES(AT(ALT + HOME, 100), AT(HOME, 95)), NULL);
    assert_true(records.reads[0].count == 2 && primary(&records, 0).contig == 0 && primary(&records, 0).mapq == 60);
    assert_true(records.placements[1].contig == 1 && records.placements[1].kind == PLACEMENT_SUPPLEMENTARY);
}

static void each_part_of_a_split_read_has_its_own_rivals(void **state) {
    (void)state;
    Records records = report_by_default(PLACES({.start = HOME, .score = 55, .end = 60},
                                               {.start = AWAY, .score = 35, .begin = 60, .end = 100},
                                               {.start = FAR, .score = 35, .begin = 60, .end = 100}),
                                        NULL);
    assert_int_equal(records.reads[0].count, 2);
    assert_true(primary(&records, 0).position == HOME && primary(&records, 0).mapq == 60);
    Placement part = records.placements[1];
    assert_true(part.kind == PLACEMENT_SUPPLEMENTARY && part.mapq == 0 && part.score == 40 &&
                part.suboptimal_score == 40);
}

static void a_unique_mate_chooses_among_equal_places(void **state) {
    (void)state;
    Records records = report_by_default(PLACES(AT(AWAY, 100), AT(HOME, 100)), PLACES(FACING(HOME, INSERT, 100)));
    assert_true(records.reads[0].proper && records.reads[1].proper);
    /* The other place is behind by -U: 17 * 16 * 0.32 is over 60. */
    assert_true(primary(&records, 0).position == HOME && primary(&records, 0).mapq == 60);
    assert_int_equal(primary(&records, 0).suboptimal_score, 100);
}

static void a_proper_pair_wins_until_it_is_behind_by_the_unpaired_penalty(void **state) {
    (void)state;
    for (int behind = 16; behind <= 18; behind += 2) {
        Records records =
            report_by_default(PLACES(AT(AWAY, 100), AT(HOME, 100 - behind)), PLACES(FACING(HOME, INSERT, 100)));
        assert_int_equal(records.reads[0].proper, behind < 17);
        assert_int_equal(primary(&records, 0).position, behind < 17 ? HOME : AWAY);
        assert_in_range(primary(&records, 0).mapq, 1, 5); /* log-odds of 16 either way */
        assert_int_equal(primary(&records, 1).mapq, 60);
    }
}

static void the_likelier_insert_wins_by_its_odds(void **state) {
    (void)state;
    /* Two deviations cost 4 * 23 / 4 = 23, which is MAPQ 7. */
    Records records = report_by_default(PLACES(AT(AWAY, 100), AT(HOME, 100)),
                                        PLACES(FACING(AWAY, INSERT + 100, 100), FACING(HOME, INSERT, 100)));
    assert_true(primary(&records, 0).position == HOME && primary(&records, 0).mapq == 7 &&
                primary(&records, 1).mapq == 7);
    records = report_by_default(PLACES(AT(AWAY, 100), AT(HOME, 100)),
                                PLACES(FACING(AWAY, INSERT, 100), FACING(HOME, INSERT, 100)));
    assert_true(records.reads[0].proper && primary(&records, 0).mapq == 0 && primary(&records, 1).mapq == 0);
    assert_int_equal(primary(&records, 1).position - primary(&records, 0).position, INSERT - LENGTH);
}

static void mates_outside_the_bounds_or_facing_away_are_not_proper(void **state) {
    (void)state;
    assert_true(report_by_default(PLACES(AT(HOME, 100)), PLACES(FACING(HOME, 1000, 100))).reads[0].proper);
    assert_false(report_by_default(PLACES(AT(HOME, 100)), PLACES(FACING(HOME, 1001, 100))).reads[0].proper);
    assert_false(report_by_default(PLACES(AT(HOME, 100)), PLACES(FACING(HOME, -INSERT, 100))).reads[0].proper);
    assert_false(report_by_default(PLACES(AT(HOME, 100)), PLACES(AT(HOME + INSERT, 100))).reads[0].proper);
}

static void report_modes_choose_by_score(void **state) {
    (void)state;
    Settings settings = settings_default();
    const int expected[] = {
        [REPORT_BEST] = 3, [REPORT_ALL_VALID] = 4, [REPORT_ALL_BEST] = 2, [REPORT_UNIQUE] = 0, [REPORT_RANDOM] = 1};
    for (settings.report = REPORT_BEST; settings.report <= REPORT_RANDOM; settings.report++) {
        Records records = report(&settings, PLACES(AT(HOME, 100), AT(AWAY, 100), AT(FAR, 80), AT(2 * FAR, 79)), NULL);
        assert_int_equal(records.reads[0].count, expected[settings.report]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_single_reads_mapq_is_its_odds_over_all_rivals),
        cmocka_unit_test(one_locus_found_twice_and_an_alt_contig_are_no_rivals),
        cmocka_unit_test(each_part_of_a_split_read_has_its_own_rivals),
        cmocka_unit_test(a_unique_mate_chooses_among_equal_places),
        cmocka_unit_test(a_proper_pair_wins_until_it_is_behind_by_the_unpaired_penalty),
        cmocka_unit_test(the_likelier_insert_wins_by_its_odds),
        cmocka_unit_test(mates_outside_the_bounds_or_facing_away_are_not_proper),
        cmocka_unit_test(report_modes_choose_by_score),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
