/* Locations in read names, and optical duplicates against comparisons of every spot with every other. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>

#include "batch/duplicates.h"
#include "sort/optical.h"
#include "support/portable.h"

enum { MAX_SPOTS = 100 };

static int draw(uint64_t *state, int limit) {
    return (int)(mix64(++*state) % (uint64_t)limit);
}

static int count_optical(Spot *spots, int count, int distance) {
    return (int)count_optical_duplicates(spots, (uint32_t)count, distance);
}

static bool are_neighbours(const Spot *a, const Spot *b, int distance) {
    return a->group_and_strand == b->group_and_strand && a->location.tile == b->location.tile &&
           llabs((long long)a->location.x - b->location.x) <= distance &&
           llabs((long long)a->location.y - b->location.y) <= distance;
}

/* Each spot takes the lowest label among its neighbours, until nothing changes. */
static int count_clusters(const Spot *spots, int count, int distance) {
    int labels[MAX_SPOTS], clusters = 0;
    for (int i = 0; i < count; i++)
        labels[i] = i;
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < count; i++)
            for (int j = 0; j < count; j++)
                if (labels[j] < labels[i] && are_neighbours(&spots[i], &spots[j], distance)) {
                    labels[i] = labels[j];
                    changed = true;
                }
    }
    for (int i = 0; i < count; i++)
        clusters += labels[i] == i;
    return clusters;
}

/* Within `width` of `centre`, or now and then 65,536 further. At the ends of the range, it wraps around. */
static int32_t draw_coordinate(uint64_t *state, int32_t centre, int width) {
    int offset = draw(state, width) - width / 2;
    offset += draw(state, 10) ? 0 : 1 << 16;
    return (int32_t)((uint32_t)centre + (uint32_t)offset);
}

static void optical_duplicates_are_all_but_one_of_each_cluster(void **state) {
    (void)state;
    static const int32_t centres[] = {0, 5000, INT16_MAX, UINT16_MAX, 1 << 24, INT32_MAX};
    static const int distances[] = {0, 1, 2, 3, 5, 11, DEFAULT_OPTICAL_DISTANCE, 2500, MAX_OPTICAL_DISTANCE};
    for (uint64_t seed = 0; seed < 10000; seed++) {
        uint64_t random = seed << 32;
        Spot spots[MAX_SPOTS] = {0};
        int count = draw(&random, MAX_SPOTS), distance = distances[draw(&random, sizeof distances / sizeof *distances)];
        int width = 1 + draw(&random, 20 * (distance + 1)), kinds = 1 + draw(&random, 2);
        int32_t x = centres[draw(&random, sizeof centres / sizeof *centres)];
        int32_t y = centres[draw(&random, sizeof centres / sizeof *centres)];
        for (Spot *spot = spots; spot < spots + count; spot++) {
            spot->group_and_strand = (uint32_t)draw(&random, kinds);
            spot->location.tile = 1101 + (draw(&random, kinds) << 16);
            spot->location.x = draw_coordinate(&random, x, width);
            spot->location.y = draw_coordinate(&random, y, width);
        }
        int expected = count - count_clusters(spots, count, distance), found = count_optical(spots, count, distance);
        if (found != expected)
            fail_msg("seed %d: %d, not %d", (int)seed, found, expected);
    }
}

/* Two diagonal lines, on which each spot is in range of many of the other line's in x or in y, but of none in both. */
static void the_largest_set_can_crowd_into_two_clusters(void **state) {
    (void)state;
    enum { DISTANCE = MAX_OPTICAL_DISTANCE };
    Spot *spots = calloc(MAX_OPTICAL_SET, sizeof *spots);
    assert_non_null(spots);
    for (int gap = DISTANCE; gap <= DISTANCE + 1; gap++) {
        for (int i = 0; i < MAX_OPTICAL_SET; i++) {
            int step = i / 2 % DISTANCE, shift = i % 2 * gap;
            spots[i].location = (Location){1101, step + shift, DISTANCE - step + shift};
        }
        assert_int_equal(count_optical(spots, MAX_OPTICAL_SET, DISTANCE), MAX_OPTICAL_SET - 1 - (gap > DISTANCE));
    }
    free(spots);
}

static void names_give_whole_locations_with_or_without_a_umi(void **state) {
    (void)state;
    static const char *const openings[] = {"A:1:F:1", "HWUSI:6"};
    static const char *const endings[] = {"",           "#0",    ":ACGT",      ":ACGT+TTNA", ":rACGT+rTTGA", ":",
                                          ":UMI_AC_GT", "_ACGT", "_TTGA_ACGT", ":ACGT_TTGA", "#ACGT_TTGA"};
    for (size_t i = 0; i < sizeof openings / sizeof *openings; i++)
        for (size_t j = 0; j < sizeof endings / sizeof *endings; j++) {
            char name[100];
            snprintf(name, sizeof name, "%s:111101:-70000:2147483647%s", openings[i], endings[j]);
            Location location;
            if (!parse_location(name, strlen(name), &location) || location.tile != 111101 || location.x != -70000 ||
                location.y != INT32_MAX)
                fail_msg("%s", name);
        }
}

static void other_names_give_no_location(void **state) {
    (void)state;
    static const char *const names[] = {"SRR1.7",
                                        "1101:5:6",
                                        "A:1:F:1:1101:5",
                                        "A:1:F:1:1101:5:ACGT",
                                        "A:1:F:1:1101::6",
                                        "sample:A:1:F:1:1101:5:6",
                                        "A:1:F:1:1101:5:2147483648",
                                        "A:1:F:1:1101:18446744073709551621:6"};
    Location location;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (parse_location(names[i], strlen(names[i]), &location))
            fail_msg("%s", names[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(optical_duplicates_are_all_but_one_of_each_cluster),
        cmocka_unit_test(the_largest_set_can_crowd_into_two_clusters),
        cmocka_unit_test(names_give_whole_locations_with_or_without_a_umi),
        cmocka_unit_test(other_names_give_no_location),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
