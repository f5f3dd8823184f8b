/* The stages as loops. Those that wait on memory keep many items going, and prefetch for all before any goes on. */
#include "align/dp/band_fill.h"
#include "align/stage_code.h"
#include "dp_fill.h"
#include "support/prefetch.h"

enum {
    IN_FLIGHT = 128,              /* searches; a step of each of the others outlasts a miss in the cache */
    HITS_IN_STEP = 2 * IN_FLIGHT, /* a walk is short, so more are needed; each is numbered in a byte */
    GRID_BYTES = 256 << 10,       /* stays in a core's own cache */
    LOOK_AHEAD = 8,               /* candidates */
};

/* Opens a search for each seed that has a window, up to its first step. Returns how many. */
static int open_searches(const Context *context, const ReadScores *scores, SeedList *seeds, uint32_t first,
                         uint32_t end, SeedSearch *searches) {
    const QGroupIndex *qgroups = &context->qgroups;
    uint32_t codes[IN_FLIGHT];
    int count = 0;
    for (uint32_t item = first; item < end; item++) {
        if (seed_open(context, scores, &seeds->round, item, &searches[count]))
            searches[count++].rows.end = context->fm.rows;
        else
            seed_close(seeds, &searches[count]);
    }
    if (!seed_jumps(context, &seeds->round))
        return count;
    for (int i = 0; i < count; i++)
        codes[i] = seed_qgram(context, &searches[i]);
    for (int i = 0; i < count; i++)
        prefetch(&qgroups->groups[codes[i] >> QGROUP_SHIFT]);
    for (int i = 0; i < count; i++)
        prefetch(&qgroups->offsets[qgram_rank(qgroups->groups[codes[i] >> QGROUP_SHIFT], codes[i])]);
    for (int i = 0; i < count; i++)
        seed_jump(context, &searches[i], codes[i]);
    return count;
}

/* Closes the searches that are done, and prefetches the others' next step. Returns how many those are. */
static int keep_open_searches(const Context *context, SeedList *seeds, SeedSearch *searches, int count) {
    for (int i = count - 1; i >= 0; i--) {
        if (!seed_wants_more(&seeds->round, &searches[i])) {
            seed_close(seeds, &searches[i]);
            searches[i] = searches[--count];
        }
    }
    for (int i = 0; i < count; i++) {
        prefetch(&context->fm.blocks[searches[i].rows.begin >> BLOCK_SHIFT]);
        prefetch(&context->fm.blocks[searches[i].rows.end >> BLOCK_SHIFT]);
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
        active = keep_open_searches(context, seeds, searches, active);
        for (int i = 0; i < active; i++)
            seed_step(context, &seeds->round, &searches[i]);
    }
}

/* Replaces each row by its position, walking them all in step. `walking` lists those that haven't reached a sample. */
static void walk_to_samples(const FmIndex *fm, uint64_t *rows, int count) {
    uint8_t steps[HITS_IN_STEP], walking[HITS_IN_STEP];
    for (int i = 0; i < count; i++) {
        prefetch(&fm->blocks[rows[i] >> BLOCK_SHIFT]);
        walking[i] = (uint8_t)i;
    }
    for (int step = 0, active = count; active > 0; step++) {
        int still = 0;
        for (int k = 0; k < active; k++) {
            int i = walking[k];
            RankBlock block = load_block(fm, rows[i]);
            bool stays = is_sampled_row(&block, rows[i]);
            rows[i] ^= (rows[i] ^ previous_row(fm, &block, rows[i])) & ((uint64_t)stays - 1); /* without a branch */
            prefetch(&fm->blocks[rows[i] >> BLOCK_SHIFT]);
            steps[i] = (uint8_t)step;
            walking[still] = (uint8_t)i;
            still += !stays;
        }
        active = still;
    }
    for (int i = 0; i < count; i++)
        prefetch(&fm->sample_ranks[rows[i] >> BLOCK_SHIFT]);
    for (int i = 0; i < count; i++)
        prefetch(&fm->samples[rows[i] = sample_number(fm, rows[i])]);
    for (int i = 0; i < count; i++)
        rows[i] = (uint64_t)fm->samples[rows[i]] * SAMPLE_STEP + steps[i];
}

static void look_up_positions(const FmIndex *fm, uint64_t *rows, int count) {
    for (int i = 0; i < count; i++)
        prefetch(&fm->positions[rows[i]]);
    for (int i = 0; i < count; i++)
        rows[i] = fm->positions[rows[i]];
}

static void locate_run(const Work *work, uint64_t *keys, int count) {
    const Context *context = &work->context;
    uint64_t places[HITS_IN_STEP]; /* rows, and then positions */
    SeedMatch matches[HITS_IN_STEP];
    uint8_t located[HITS_IN_STEP];
    int total = 0;
    for (int i = 0; i < count; i++) {
        if (key_seed(keys[i]) == CARRIED_SEED) {
            keys[i] = carried_key(&work->seeds.round, &work->candidates, keys[i]);
            continue;
        }
        places[total] = hit_row(keys[i]);
        located[total++] = (uint8_t)i;
    }
    (context->fm.positions ? look_up_positions : walk_to_samples)(&context->fm, places, total);
    for (int k = 0; k < total; k++)
        matches[k] = seed_match(context, &work->seeds, keys[located[k]], (int64_t)places[k]);
    for (int k = 0; work->seeds.round.seed_length < context->settings.seed_length && k < total; k++) {
        const BaseWord *flank = &context->reference.words[max_int64(0, matches[k].position - FLANK_BASES) >> 6];
        prefetch(flank);
        prefetch(&flank[1].ambiguous);
    }
    for (int k = 0; k < total; k++)
        keys[located[k]] = located_key(context, keys[located[k]], matches[k]);
}

__attribute__((flatten)) static void locate_hits_together(const Work *work, uint32_t first, uint32_t end) {
    for (; first < end; first += HITS_IN_STEP)
        locate_run(work, work->hits.keys + first, (int)min_int64(HITS_IN_STEP, end - first));
}

static void prefetch_diagonal(const Work *work, uint64_t key) {
    Candidate place;
    place_candidate(&work->context, &work->seeds.round, key, &place);
    const char *window = (const char *)&work->context.reference.words[place.diagonal >> 6];
    prefetch(window);
    prefetch(window + 48);
    prefetch(window + 95);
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
