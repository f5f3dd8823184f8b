/* The stages as loops. Those that wait on memory keep many items going, and prefetch for one while others work. */
#include "align/dp/band_fill.h"
#include "align/stage_code.h"
#include "dp_fill.h"
#include "support/prefetch.h"

enum {
    IN_FLIGHT = 64,               /* searches; a step of each of the others outlasts a miss in the cache */
    HITS_IN_STEP = 4 * IN_FLIGHT, /* a walk is short, so more are needed; each is numbered in a byte */
    GRID_BYTES = 256 << 10,       /* stays in a core's own cache */
    LOOK_AHEAD = 8,               /* candidates */
};

static void prefetch_rows(const Context *context, Interval rows) {
    prefetch(&context->fm.blocks[rows.begin >> BLOCK_SHIFT]);
    prefetch(&context->fm.blocks[rows.end >> BLOCK_SHIFT]);
}

/* Opens a search for each slot that has one, up to its first step. Returns how many. */
static int open_searches(const Context *context, const ReadScores *scores, SeedList *seeds, uint32_t first,
                         uint32_t end, SeedSearch *searches) {
    const QGroupIndex *qgroups = &context->qgroups;
    uint32_t codes[IN_FLIGHT];
    int count = 0;
    for (uint32_t slot = first; slot < end; slot++) {
        if (seed_open(context, scores, &seeds->round, slot, &searches[count]))
            searches[count++].rows.end = context->fm.rows;
        else
            seed_close(seeds, &searches[count]);
    }
    if (!seed_jumps(context, &seeds->round))
        return count;
    for (int i = 0; i < count; i++) {
        codes[i] = seed_qgram(context, &searches[i]);
        prefetch(&qgroups->groups[codes[i] >> QGROUP_SHIFT]);
    }
    for (int i = 0; i < count; i++)
        prefetch(&qgroups->offsets[qgram_rank(qgroups->groups[codes[i] >> QGROUP_SHIFT], codes[i])]);
    for (int i = 0; i < count; i++) {
        seed_jump(context, &searches[i], codes[i]);
        prefetch_rows(context, searches[i].rows);
    }
    return count;
}

__attribute__((flatten)) static void search_seeds_together(const Context *context, const ReadScores *scores,
                                                           SeedList *seeds, uint32_t first, uint32_t end) {
    SeedSearch searches[IN_FLIGHT];
    for (int active = 0; active > 0 || first < end;) {
        if (active <= IN_FLIGHT / 2) {
            uint32_t next = (uint32_t)min_int64(end, (int64_t)first + IN_FLIGHT - active);
            active += open_searches(context, scores, seeds, first, next, searches + active);
            first = next;
        }
        for (int i = 0; i < active;) {
            if (seed_wants_more(&seeds->round, &searches[i])) {
                seed_step(context, &seeds->round, &searches[i]);
                prefetch_rows(context, searches[i++].rows);
            } else {
                seed_close(seeds, &searches[i]);
                searches[i] = searches[--active];
            }
        }
    }
}

/* Walks a run of hits in step. `walking` lists those that haven't reached a sampled row. */
static void locate_run(const Work *work, const uint64_t *hits, uint64_t *keys, int count) {
    const FmIndex *fm = &work->context.fm;
    const SeedList *seeds = &work->seeds;
    uint64_t rows[HITS_IN_STEP];
    uint32_t slots[HITS_IN_STEP];
    uint8_t steps[HITS_IN_STEP], located[HITS_IN_STEP], walking[HITS_IN_STEP];
    int total = 0;
    for (int i = 0; i < count; i++) {
        if (is_carried_slot(&seeds->round, hit_slot(hits[i]))) {
            keys[i] = carried_key(&seeds->round, &work->candidates, hits[i]);
            continue;
        }
        rows[i] = hit_row(hits[i]);
        prefetch(&fm->blocks[rows[i] >> BLOCK_SHIFT]);
        located[total] = walking[total] = (uint8_t)i;
        total++;
    }
    for (int step = 0, active = total; active > 0; step++) {
        int still = 0;
        for (int k = 0; k < active; k++) {
            int i = walking[k];
            RankBlock block = load_block(fm, rows[i]);
            bool stays = is_sampled_row(&block, rows[i]);
            uint64_t before = previous_row(fm, &block, rows[i]), row = rows[i] = stays ? rows[i] : before;
            prefetch(stays ? (const void *)&fm->sample_ranks[row >> BLOCK_SHIFT] : &fm->blocks[row >> BLOCK_SHIFT]);
            steps[i] = (uint8_t)step;
            walking[still] = (uint8_t)i;
            still += !stays;
        }
        active = still;
    }
    for (int k = 0; k < total; k++) {
        slots[k] = sample_number(fm, rows[located[k]]);
        prefetch(&fm->samples[slots[k]]);
    }
    for (int k = 0; k < total; k++) {
        int i = located[k];
        keys[i] = located_key(&work->context, seeds, hit_slot(hits[i]),
                              (int64_t)fm->samples[slots[k]] * SAMPLE_STEP + steps[i]);
    }
}

__attribute__((flatten)) static void locate_hits_together(const Work *work, uint32_t first, uint32_t end) {
    for (; first < end; first += HITS_IN_STEP)
        locate_run(work, work->hits.rows + first, work->hits.keys + first, (int)min_int64(HITS_IN_STEP, end - first));
}

static void prefetch_diagonal(const Work *work, uint64_t key) {
    Candidate place;
    place_candidate(&work->context, &work->seeds.round, key, &place);
    const char *window = (const char *)&work->context.reference.words[place.diagonal >> 6];
    prefetch(window);
    prefetch(window + 48);
    prefetch(window + 95);
}

__attribute__((flatten)) static void flag_diagonals_ahead(Work *work, uint32_t first, uint32_t end) {
    for (uint32_t number = first; number < end; number++) {
        if (number + 2 * LOOK_AHEAD < end)
            prefetch_diagonal(work, work->hits.sorted[number + 2 * LOOK_AHEAD]);
        flag_diagonal(&work->context, &work->seeds, &work->hits, number);
    }
}

__attribute__((flatten)) static void score_candidates_ahead(Work *work, uint32_t first, uint32_t end) {
    const HitList *hits = &work->hits;
    for (uint32_t number = first; number < end; number++) {
        if (number + LOOK_AHEAD < end)
            prefetch_diagonal(work, hits->sorted[hits->first_hits[number + LOOK_AHEAD]]);
        score_candidate(&work->context, &work->seeds, hits, &work->candidates, number);
    }
}

/* Runs a stage that has a loop of its own here, with the same results as the plain one. False for any other. */
static inline bool run_with_prefetching(Stage stage, Work *work, uint32_t first, uint32_t end) {
    if (stage == STAGE_search_seed)
        search_seeds_together(&work->context, work->scores, &work->seeds, first, end);
    else if (stage == STAGE_locate_hit)
        locate_hits_together(work, first, end);
    else if (stage == STAGE_flag_diagonal && has_short_seeds(&work->context, &work->seeds.round))
        flag_diagonals_ahead(work, first, end);
    else if (stage == STAGE_score_candidate)
        score_candidates_ahead(work, first, end);
    else
        return false;
    return true;
}

#define STAGE_LOOP(name, threads, ...)                                                                                 \
    DEFINE_LOOP(name, Work, work, name(&work->context, __VA_ARGS__, item))                                             \
    static void name##_run(const void *work, uint32_t first, uint32_t end, void *stream) {                             \
        if (!run_with_prefetching(STAGE_##name, (Work *)work, first, end))                                             \
            name##_loop(work, first, end, stream);                                                                     \
    }
FOR_EACH_STAGE(STAGE_LOOP)

__attribute__((flatten)) static void fill_band_grid(const void *arguments, uint32_t first, uint32_t end, void *stream) {
    (void)stream;
    const Work *work = arguments;
    for (; first < end; first += SIMD_LANES)
        if (work->band_grid.matrix)
            fill_bands(&work->context, &work->band_grid, first, true);
        else
            fill_bands(&work->context, &work->band_grid, first, false);
}

static int dp_rows(int max_length) {
    return max_length;
}

#define STAGE_KERNEL(name, ...) {#name, name##_run},

const AlignCode FOR_THIS_SET(align_code) = {
    {FOR_EACH_STAGE(STAGE_KERNEL)},
    {{"dp_fill, scores", FOR_THIS_SET(fill_grid)}, {"dp_fill, matrices", FOR_THIS_SET(fill_grid)}},
    {{"band_fill, scores", fill_band_grid}, {"band_fill, matrices", fill_band_grid}},
    SIMD_LANES,
    SIMD_LANES,
    GRID_BYTES,
    dp_rows};
