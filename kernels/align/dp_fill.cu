/* The recurrence of align/dp/dp.h in packed 16-bit form: two tasks share each word.
 *
 * A team of threads in one warp fills a pair of tasks. Each thread keeps some rows in registers and runs one column
 * behind the thread above it, from which it takes H, F and the column's best so far by shuffles.
 *
 * E and F are kept without the cost of their gap's first base, which H then takes off. So the two kinds of gap can have
 * their own costs with no further instruction. */
#include <cassert>

#include "align/dp/band_fill.h"
#include "device/launch.cuh"
#include "dp_fill.cuh"

/* A cell can start in both a forbidden row and a forbidden column. */
static_assert(2 * DP_FORBIDDEN + INT8_MIN >= LOWEST_BIASED_SCORE, "every cell can be biased");

enum { WARP = 32, FILL_THREADS = 64 };
constexpr unsigned WHOLE_WARP = 0xffffffff;

struct Shape {
    int rows, team; /* rows a thread, and threads a team */
};

/* The shape that leaves the fewest rows and threads of a warp idle. Rows go by fours, for 16-byte stores. */
static Shape shape_for(int max_length) {
    static const int choices[] = {20, 16, 32};
    Shape best = {0, 0};
    for (int rows : choices) {
        int team = (max_length + rows - 1) / rows;
        bool last_resort = rows == 32; /* it needs nearly every register */
        if (team <= WARP && (!best.rows || (!last_resort && rows * (WARP / best.team) < best.rows * (WARP / team))))
            best = {rows, team};
    }
    return best;
}

int dp_padded_rows(int max_length) {
    Shape shape = shape_for(max_length);
    return shape.rows * shape.team;
}

__device__ static uint32_t pack(int first, int second) {
    return ((uint32_t)first & 0xffff) | (uint32_t)second << 16;
}

/* PTX's byte permute. Unlike __byte_perm, a selector digit of 8 or more spreads its byte's sign. */
__device__ static uint32_t permute([[maybe_unused]] uint32_t low, [[maybe_unused]] uint32_t high,
                                   [[maybe_unused]] uint32_t selector) {
    uint32_t result = 0;
#ifdef __CUDA_ARCH__
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
#endif
    return result;
}

/* Keeps a value in a register. The compiler would rather work it out again at each use, in the innermost loop. */
__device__ static uint32_t held(uint32_t value) {
#ifdef __CUDA_ARCH__
    asm volatile("" : "+r"(value));
#endif
    return value;
}

/* A negative score would need as_addend. With an offset, which the cell's add takes off again, it needs only a mask. */
#ifdef BIASED_SCORES
enum { PROFILE_OFFSET = 0x80, PROFILE_MASK = 0xff };
#else
enum { PROFILE_OFFSET = 0, PROFILE_MASK = 0xffff };
#endif

/* A row's scores against A, C, G and T, a byte each. */
__device__ static uint32_t row_profile(const Settings *settings, const Strand *strand, int row) {
    int base = row_base(strand, row);
    uint32_t profile = 0;
    for (int other = BASE_A; other < BASE_N; other++)
        profile |= ((uint32_t)(substitution(settings, strand->conversion, base, other) + PROFILE_OFFSET) & 0xff)
                   << 8 * other;
    return profile;
}

/* A column of both tasks in a word. The low half selects each task's score from the rows' profiles, and widens it. The
 * two high bytes have a task each: bit 7 for an N, and bit 6 when no alignment may start here. */
__device__ static uint32_t describe_column(const Context *context, const DpTask tasks[2], int column) {
    uint32_t word = 0xc480;
    for (int half = 0; half < 2; half++) {
        int base = column_base(context, &tasks[half], column);
        word |= (uint32_t)(base & 3) * 0x11 << 8 * half;
        word |= (uint32_t)((base == BASE_N) << 1 | (column_start(&tasks[half], column) != 0)) << (22 + 8 * half);
    }
    return word;
}

/* Bit 7 of each high byte, spread over its task's half. */
__device__ static uint32_t spread_flags(uint32_t word) {
    return permute(word, 0, 0xbbaa);
}

template <int ROWS> struct Rows {
    uint32_t profile[2][ROWS], start[ROWS], end[ROWS];
    uint32_t best[ROWS], deletion[ROWS]; /* H and E, in the column before */
};

/* What a thread hands down after a column. */
struct Edge {
    uint32_t best, insertion, column_best;
};

template <int ROWS>
__device__ static void set_up_rows(const Context *context, const DpTask tasks[2], int first, Rows<ROWS> &rows) {
    Strand a = strand_of(context, tasks[0].read, tasks[0].reverse),
           b = strand_of(context, tasks[1].read, tasks[1].reverse);
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        rows.profile[0][i] = row_profile(&context->settings, &a, first + i);
        rows.profile[1][i] = row_profile(&context->settings, &b, first + i);
        rows.start[i] = held(as_running(pack(row_start(&a, first + i), row_start(&b, first + i))));
        rows.end[i] = held(as_addend(pack(row_end(&a, first + i), row_end(&b, first + i))));
        rows.best[i] = rows.deletion[i] = as_running(in_all_lanes(DP_FORBIDDEN));
    }
}

/* `diagonal` is H above the first row, in the column before. */
template <int ROWS, bool KEEP>
__device__ static Edge fill_column(const Settings *settings, Rows<ROWS> &rows, uint32_t column, uint32_t diagonal,
                                   Edge edge, uint4 *matrix) {
    const uint32_t open_deletion = as_addend(in_all_lanes(-gap_cost(settings, GAP_DELETION, 1)));
    const uint32_t open_insertion = as_addend(in_all_lanes(-gap_cost(settings, GAP_INSERTION, 1)));
    const uint32_t extend_deletion = as_addend(in_all_lanes(-settings->gap_extend[GAP_DELETION]));
    const uint32_t extend_insertion = as_addend(in_all_lanes(-settings->gap_extend[GAP_INSERTION]));
    const uint32_t known = held(~spread_flags(column) & in_all_lanes(PROFILE_MASK));
    const uint32_t start = as_addend(spread_flags(column << 1) & in_all_lanes(DP_FORBIDDEN));
    uint32_t matched[4];
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        uint32_t score = choose(known, permute(rows.profile[0][i], rows.profile[1][i], column),
                                in_all_lanes(AMBIGUOUS_SCORE + PROFILE_OFFSET));
        uint32_t cell = add(sum_or_larger(rows.start[i], start, diagonal), score - in_all_lanes(PROFILE_OFFSET));
        matched[i % 4] = as_plain(cell);
        edge.column_best = sum_or_larger(cell, rows.end[i], edge.column_best);
        diagonal = rows.best[i];
        rows.best[i] =
            sum_or_larger(edge.insertion, open_insertion, sum_or_larger(rows.deletion[i], open_deletion, cell));
        rows.deletion[i] = sum_or_larger(rows.deletion[i], extend_deletion, cell);
        edge.insertion = sum_or_larger(edge.insertion, extend_insertion, cell);
        if (KEEP && i % 4 == 3)
            matrix[i / 4] = make_uint4(matched[0], matched[1], matched[2], matched[3]);
    }
    edge.best = rows.best[ROWS - 1];
    return edge;
}

template <int ROWS, bool KEEP>
__global__ void __launch_bounds__(FILL_THREADS) dp_fill_kernel(const __grid_constant__ Work work, int team) {
    const DpGrid *grid = &work.grid;
    const int thread = (int)threadIdx.x % WARP, member = thread % team, teams = WARP / team;
    /* The widest tasks come last in the list, and should start first. */
    const uint32_t warp = ((gridDim.x - 1 - blockIdx.x) * FILL_THREADS + threadIdx.x) / WARP;
    const uint32_t number = (warp * teams + thread / team) * SIMD_LANES;
    const DpTask tasks[2] = {*grid_task(grid, number), *grid_task(grid, number + 1)};
    const int columns = thread / team < teams && number < grid->count ? max_int(tasks[0].columns, tasks[1].columns) : 0;

    /* A column's word holds its description until the team's last thread has passed, and then its best score. */
    uint32_t *words = (uint32_t *)(grid->column_best + grid_offset(grid, number, 1));
    for (int column = member; column < columns; column += team)
        words[column] = describe_column(&work.context, tasks, column);
    __syncwarp();
    Rows<ROWS> rows;
    set_up_rows(&work.context, tasks, member * ROWS, rows);
    uint4 *matrix =
        KEEP ? (uint4 *)(grid->matrix + grid_offset(grid, number, grid->rows)) + member * ROWS / 4 : nullptr;

    const uint32_t forbidden = as_running(in_all_lanes(DP_FORBIDDEN));
    const Edge top = {forbidden, forbidden, as_running(in_all_lanes(NO_SCORE))};
    Edge edge = top;
    uint32_t diagonal = forbidden, description = columns > 0 ? words[0] : 0;
    __syncwarp();
    for (int column = -member; __any_sync(WHOLE_WARP, column < columns); column++) {
        Edge above = {__shfl_up_sync(WHOLE_WARP, edge.best, 1), __shfl_up_sync(WHOLE_WARP, edge.insertion, 1),
                      __shfl_up_sync(WHOLE_WARP, edge.column_best, 1)};
        if (column < 0 || column >= columns)
            continue;
        uint32_t next = words[min_int(column + 1, columns - 1)];
        above = member == 0 ? top : above;
        edge = fill_column<ROWS, KEEP>(&work.context.settings, rows, description, diagonal, above,
                                       matrix + (KEEP ? (ptrdiff_t)column * grid->rows / 4 : 0));
        diagonal = above.best;
        description = next;
        if (member == team - 1)
            words[column] = as_plain(edge.column_best);
    }
}

template <int ROWS> static void launch_shape(const Work *work, int team, cudaStream_t stream) {
    uint32_t tasks_a_block = FILL_THREADS / WARP * (WARP / team) * SIMD_LANES;
    auto kernel = work->grid.matrix ? dp_fill_kernel<ROWS, true> : dp_fill_kernel<ROWS, false>;
    kernel<<<(work->grid.count + tasks_a_block - 1) / tasks_a_block, FILL_THREADS, 0, stream>>>(*work, team);
}

void launch_dp_fill(const void *arguments, uint32_t, uint32_t, void *stream) {
    const Work *work = static_cast<const Work *>(arguments);
    Shape shape = shape_for(work->grid.max_length);
    assert(shape.team > 0);
    (shape.rows == 16   ? launch_shape<16>
     : shape.rows == 20 ? launch_shape<20>
                        : launch_shape<32>)(work, shape.team, static_cast<cudaStream_t>(stream));
}

DEFINE_LAUNCH(band_scores, Work, 1, work, fill_bands(&work->context, &work->band_grid, item *SIMD_LANES, false))
DEFINE_LAUNCH(band_matrices, Work, 1, work, fill_bands(&work->context, &work->band_grid, item *SIMD_LANES, true))

void launch_band_fill(const void *work, uint32_t first, uint32_t count, void *stream) {
    auto launch = static_cast<const Work *>(work)->band_grid.matrix ? band_matrices_launch : band_scores_launch;
    launch(work, first, (count + SIMD_LANES - 1) / SIMD_LANES, stream);
}
