/* A tile is cut into square cells so small that all spots of a cell are neighbours, and so large that any other
 * neighbour is in one of the eight cells around. One pass over two cells tells whether to join them. */
#include "optical.h"

#include <stdlib.h>

typedef struct {
    Spot *spots;
    uint32_t count;
    int max_distance;
} Grid;

typedef struct {
    const Spot *spot; /* gives the group, the strand and the tile */
    int64_t row, column;
} Cell;

/* A cell's spots, which are in the order of y. */
typedef struct {
    uint32_t first, end;
} Range;

static int compare_numbers(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

static int64_t cell_number(const Grid *grid, int32_t coordinate) {
    return (uint32_t)((int64_t)coordinate - INT32_MIN) / ((uint32_t)grid->max_distance + 1);
}

static Cell cell_of(const Grid *grid, const Spot *spot) {
    return (Cell){spot, cell_number(grid, spot->location.y), cell_number(grid, spot->location.x)};
}

static int compare_tiles(const Spot *a, const Spot *b) {
    if (a->group_and_strand != b->group_and_strand)
        return compare_numbers(a->group_and_strand, b->group_and_strand);
    return compare_numbers(a->location.tile, b->location.tile);
}

static int compare_to_cell(const Grid *grid, const Spot *spot, Cell cell) {
    int order = compare_tiles(spot, cell.spot);
    order = order ? order : compare_numbers(cell_number(grid, spot->location.y), cell.row);
    return order ? order : compare_numbers(cell_number(grid, spot->location.x), cell.column);
}

static int compare_spots(const void *first, const void *second, void *grid) {
    const Spot *a = first, *b = second;
    int order = compare_tiles(a, b);
    order = order ? order : compare_to_cell(grid, a, cell_of(grid, b));
    return order ? order : compare_numbers(a->location.y, b->location.y);
}

/* Searches on from `from`. The range is empty when the cell is. */
static Range find_cell(const Grid *grid, uint32_t from, Cell cell) {
    while (from < grid->count && compare_to_cell(grid, &grid->spots[from], cell) < 0)
        from++;
    Range range = {from, from};
    while (range.end < grid->count && compare_to_cell(grid, &grid->spots[range.end], cell) == 0)
        range.end++;
    return range;
}

/* `earlier` is a cell beside `later`, in its row or the row before. So going back through `later`, ever more of
 * `earlier` is near enough in y, and of those spots only the extremes in x matter. */
static bool cells_touch(const Grid *grid, Range earlier, Range later) {
    int64_t low = INT64_MAX, high = INT64_MIN, distance = grid->max_distance;
    for (uint32_t i = later.end; i > later.first; i--) {
        Location own = grid->spots[i - 1].location;
        for (; earlier.end > earlier.first; earlier.end--) {
            Location other = grid->spots[earlier.end - 1].location;
            if (other.y < own.y - distance)
                break;
            low = other.x < low ? other.x : low;
            high = other.x > high ? other.x : high;
        }
        if (low <= own.x + distance && high >= own.x - distance)
            return true;
    }
    return false;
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

/* Each cell looks at the four around it that come before it. Those only move forward, as the cell does. */
static void join_cells(const Grid *grid) {
    enum { EARLIER_CELLS = 4 };
    static const int ROW_STEPS[EARLIER_CELLS] = {-1, -1, -1, 0}, COLUMN_STEPS[EARLIER_CELLS] = {-1, 0, 1, -1};
    Range earlier[EARLIER_CELLS] = {0};
    for (Range own = {0}; own.end < grid->count;) {
        Cell cell = cell_of(grid, &grid->spots[own.end]);
        own = find_cell(grid, own.end, cell);
        for (uint32_t i = own.first; i < own.end; i++)
            grid->spots[i].parent = own.first;
        for (int i = 0; i < EARLIER_CELLS; i++) {
            Cell beside = {cell.spot, cell.row + ROW_STEPS[i], cell.column + COLUMN_STEPS[i]};
            earlier[i] = find_cell(grid, earlier[i].end, beside);
            if (cells_touch(grid, earlier[i], own))
                join(grid->spots, own.first, earlier[i].first);
        }
    }
}

uint32_t count_optical_duplicates(Spot *spots, uint32_t count, int max_distance) {
    Grid grid = {spots, count, max_distance};
    qsort_r(spots, count, sizeof *spots, compare_spots, &grid);
    join_cells(&grid);
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++)
        found += spots[i].parent != i;
    return found;
}
