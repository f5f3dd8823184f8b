#include "cover_ranks.h"

#include <stdlib.h>

#include "bucket_sort.h"
#include "support/buffer.h"
#include "support/parallel.h"

enum { PIECE_ROWS = 1 << 14 }; /* a thread's share at a time */

/* Rows of `order` that still tie. */
typedef struct {
    uint32_t first, end;
} Group;

typedef struct {
    uint32_t *order, *ranks;
    size_t count;
    size_t step;     /* tied suffixes share the text up to this many of the cover's positions further on */
    Buffer *groups;  /* for each piece, the groups that began in it */
    Buffer *scratch; /* for each thread */
} Doubling;

/* Gives each suffix the first row of its tie as its rank, and lists the ties. */
static bool rank_rows(const Doubling *doubling, Group rows, Buffer *ties, Error *error) {
    const uint32_t *order = doubling->order;
    for (Group tie = {rows.first, rows.first}; tie.first < rows.end; tie.first = tie.end) {
        do
            doubling->ranks[order[tie.end++] & ~TIED_WITH_PREVIOUS] = tie.first;
        while (tie.end < rows.end && order[tie.end] & TIED_WITH_PREVIOUS);
        if (tie.end - tie.first > 1 && !buffer_append(ties, &tie, sizeof tie, error))
            return false;
    }
    return true;
}

static uint32_t next_untied_row(const Doubling *doubling, size_t row) {
    while (row < doubling->count && doubling->order[row] & TIED_WITH_PREVIOUS)
        row++;
    return (uint32_t)(row < doubling->count ? row : doubling->count);
}

static bool rank_piece(void *context, size_t piece, int thread, Error *error) {
    (void)thread;
    const Doubling *doubling = context;
    Group rows = {next_untied_row(doubling, piece * PIECE_ROWS), next_untied_row(doubling, (piece + 1) * PIECE_ROWS)};
    return rank_rows(doubling, rows, &doubling->groups[piece], error);
}

/* A suffix that ends within the shared text ties with nothing, so `step` never leads past the end. */
static bool sort_groups(void *context, size_t piece, int thread, Error *error) {
    const Doubling *doubling = context;
    const Buffer *groups = &doubling->groups[piece];
    for (size_t g = 0; g < groups->size / sizeof(Group); g++) {
        Group group = ((const Group *)groups->data)[g];
        size_t count = group.end - group.first;
        if (!buffer_reserve(&doubling->scratch[thread], 2 * count * sizeof(uint64_t), error))
            return false;
        uint64_t *items = (uint64_t *)doubling->scratch[thread].data;
        uint32_t *order = doubling->order + group.first;
        for (size_t i = 0; i < count; i++) {
            uint32_t suffix = order[i] & ~TIED_WITH_PREVIOUS;
            items[i] = (uint64_t)doubling->ranks[suffix + doubling->step] << 32 | suffix;
        }
        sort_by_high_bits(items, items + count, count, 32);
        for (size_t i = 0; i < count; i++)
            order[i] = (uint32_t)items[i] | (i > 0 && items[i] >> 32 == items[i - 1] >> 32 ? TIED_WITH_PREVIOUS : 0);
    }
    return true;
}

static bool split_groups(void *context, size_t piece, int thread, Error *error) {
    (void)thread;
    const Doubling *doubling = context;
    Buffer groups = doubling->groups[piece];
    doubling->groups[piece] = (Buffer){0};
    bool ok = true;
    for (size_t g = 0; ok && g < groups.size / sizeof(Group); g++)
        ok = rank_rows(doubling, ((const Group *)groups.data)[g], &doubling->groups[piece], error);
    buffer_free(&groups);
    return ok;
}

static bool any_groups(const Buffer *groups, size_t pieces) {
    for (size_t piece = 0; piece < pieces; piece++)
        if (groups[piece].size > 0)
            return true;
    return false;
}

bool rank_cover(uint32_t *order, uint32_t *ranks, size_t count, int threads, Error *error) {
    size_t pieces = count / PIECE_ROWS + 1, buffer_count = pieces + (size_t)threads;
    Buffer *buffers = allocate_zeroed(buffer_count, sizeof *buffers, error);
    if (!buffers)
        return false;
    Doubling doubling = {order, ranks, count, COVER_SIZE, buffers, buffers + pieces};
    bool ok = parallel_for(threads, pieces, rank_piece, &doubling, error);
    for (; ok && any_groups(doubling.groups, pieces); doubling.step *= 2)
        ok = parallel_for(threads, pieces, sort_groups, &doubling, error) &&
             parallel_for(threads, pieces, split_groups, &doubling, error);
    for (size_t i = 0; i < buffer_count; i++)
        buffer_free(&buffers[i]);
    free(buffers);
    return ok;
}
