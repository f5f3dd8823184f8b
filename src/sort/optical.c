/* A tile is cut into columns so narrow that only the rows decide within one, and only the next column can be near. */
#include "optical.h"

#include <stdlib.h>

static uint64_t place_of(const Spot *spot) {
    return (uint64_t)spot->column << 32 | (uint64_t)spot->y << 16 | spot->x;
}

static int compare_spots(const void *first, const void *second) {
    const Spot *a = first, *b = second;
    if (a->surface != b->surface)
        return a->surface < b->surface ? -1 : 1;
    return (place_of(a) > place_of(b)) - (place_of(a) < place_of(b));
}

static uint32_t root_of(Spot *spots, uint32_t spot) {
    for (; spots[spot].parent != spot; spot = spots[spot].parent)
        spots[spot].parent = spots[spots[spot].parent].parent;
    return spot;
}

static void join(Spot *spots, uint32_t spot, uint32_t other) {
    uint32_t root = root_of(spots, other);
    spots[root_of(spots, spot)].parent = root;
}

/* Whether `other` comes before every spot of the column to the left of `spot` that may be near it. */
static int is_passed(const Spot *other, const Spot *spot, int max_distance) {
    return other->surface != spot->surface || other->column + 1 < spot->column ||
           (other->column + 1 == spot->column && other->y + max_distance < spot->y);
}

static void join_neighbours(Spot *spots, uint32_t count, int max_distance) {
    for (uint32_t i = 1, left = 0; i < count; i++) {
        const Spot *spot = &spots[i], *above = spot - 1;
        if (above->surface == spot->surface && above->column == spot->column && spot->y - above->y <= max_distance)
            join(spots, i, i - 1);
        if (compare_spots(above, spot) == 0)
            continue;
        while (is_passed(&spots[left], spot, max_distance))
            left++;
        for (uint32_t j = left; spots[j].column < spot->column && spots[j].y <= spot->y + max_distance; j++)
            if (spot->x - spots[j].x <= max_distance)
                join(spots, i, j);
    }
}

void find_optical_duplicates(Spot *spots, size_t count, int max_distance, void (*found)(void *context, int library),
                             void *context) {
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        spots[i].column = (uint16_t)(spots[i].x / (max_distance + 1));
    qsort(spots, count, sizeof *spots, compare_spots);
    for (uint32_t i = 0; i < count; i++)
        spots[i].parent = i;
    join_neighbours(spots, (uint32_t)count, max_distance);
    for (uint32_t i = 0; i < count; i++)
        if (spots[i].parent != i)
            found(context, spots[i].library);
}
