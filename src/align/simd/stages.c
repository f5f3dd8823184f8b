/* The stages as loops. Those that wait on memory keep many items going, and prefetch for one while others work. */
#include "align/stages.h"
#include "device/simd.h"
#include "support/prefetch.h"

enum {
    IN_FLIGHT = 64,               /* searches; a step of each of the others outlasts a miss in the cache */
    HITS_IN_STEP = 4 * IN_FLIGHT, /* a walk is short, so more are needed; each is numbered in a byte */
    LOOK_AHEAD = 8,               /* candidates */
};

static void prefetch_rows(const Work *work, Interval rows) {
    prefetch(&work->fm.blocks[rows.begin >> BLOCK_SHIFT]);
    prefetch(&work->fm.blocks[rows.end >> BLOCK_SHIFT]);
}

/* Opens a search for each slot that has one, up to its first step. Returns how many. */
static int open_searches(const Work *work, uint32_t first, uint32_t end, SeedSearch *searches) {
    const QGroupIndex *qgroups = &work->qgroups;
    uint32_t codes[IN_FLIGHT];
    int count = 0;
    for (uint32_t slot = first; slot < end; slot++) {
        if (seed_open(work, slot, &searches[count]))
            searches[count++].rows.end = work->fm.rows;
        else
            seed_close(work, &searches[count]);
    }
    if (!seed_jumps(work))
        return count;
    for (int i = 0; i < count; i++) {
        codes[i] = seed_qgram(work, &searches[i]);
        prefetch(&qgroups->groups[codes[i] >> QGROUP_SHIFT]);
    }
    for (int i = 0; i < count; i++)
        prefetch(&qgroups->offsets[qgram_slot(qgroups->groups[codes[i] >> QGROUP_SHIFT], codes[i])]);
    for (int i = 0; i < count; i++) {
        seed_jump(work, &searches[i], codes[i]);
        prefetch_rows(work, searches[i].rows);
    }
    return count;
}

__attribute__((flatten)) static void search_seeds_together(const Work *work, uint32_t first, uint32_t end) {
    SeedSearch searches[IN_FLIGHT];
    for (int active = 0; active > 0 || first < end;) {
        if (active <= IN_FLIGHT / 2) {
            uint32_t next = (uint32_t)min_int64(end, (int64_t)first + IN_FLIGHT - active);
            active += open_searches(work, first, next, searches + active);
            first = next;
        }
        for (int i = 0; i < active;) {
            if (seed_wants_more(work, &searches[i])) {
                seed_step(work, &searches[i]);
                prefetch_rows(work, searches[i++].rows);
            } else {
                seed_close(work, &searches[i]);
                searches[i] = searches[--active];
            }
        }
    }
}

/* Walks a run of hits in step. `walking` lists those that haven't reached a sampled row. */
static void locate_run(const Work *work, uint64_t *hits, int count) {
    const FmIndex *fm = &work->fm;
    uint64_t rows[HITS_IN_STEP];
    uint32_t slots[HITS_IN_STEP];
    uint8_t steps[HITS_IN_STEP], located[HITS_IN_STEP], walking[HITS_IN_STEP];
    int total = 0;
    for (int i = 0; i < count; i++) {
        if (is_carried_slot(&work->round, hit_slot(hits[i]))) {
            hits[i] = carried_key(work, hits[i]);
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
        slots[k] = sample_slot(fm, rows[located[k]]);
        prefetch(&fm->samples[slots[k]]);
    }
    for (int k = 0; k < total; k++) {
        int i = located[k];
        hits[i] = located_key(work, hit_slot(hits[i]), (int64_t)fm->samples[slots[k]] * SAMPLE_STEP + steps[i]);
    }
}

__attribute__((flatten)) static void locate_hits_together(const Work *work, uint32_t first, uint32_t end) {
    for (; first < end; first += HITS_IN_STEP)
        locate_run(work, work->round.hits + first, (int)min_int64(HITS_IN_STEP, end - first));
}

__attribute__((flatten)) static void score_candidates_ahead(const Work *work, uint32_t first, uint32_t end) {
    for (uint32_t number = first; number < end; number++) {
        if (number + LOOK_AHEAD < end) {
            Candidate next;
            place_candidate(work, work->round.hits[work->round.first_hits[number + LOOK_AHEAD]], &next);
            const char *window = (const char *)&work->reference.words[next.diagonal >> 6];
            prefetch(window);
            prefetch(window + 48);
            prefetch(window + 95);
        }
        score_candidate(work, number);
    }
}

#define STAGE_LOOP(name)                                                                                               \
    static void name##_loop(const Work *work, uint32_t first, uint32_t end) {                                          \
        for (uint32_t item = first; item < end; item++)                                                                \
            name(work, item);                                                                                          \
    }
FOR_EACH_STAGE(STAGE_LOOP)

#define STAGE_LOOP_NAME(name) name##_loop,

static void run(Stage stage, const Work *work, uint32_t first, uint32_t end) {
    static void (*const loops[STAGES])(const Work *, uint32_t, uint32_t) = {FOR_EACH_STAGE(STAGE_LOOP_NAME)};
    if (stage == STAGE_search_seed)
        search_seeds_together(work, first, end);
    else if (stage == STAGE_locate_hit)
        locate_hits_together(work, first, end);
    else if (stage == STAGE_score_candidate)
        score_candidates_ahead(work, first, end);
    else
        loops[stage](work, first, end);
}

const VectorCode FOR_THIS_SET(vector_code) = {VECTOR_NAME, LANES, run, FOR_THIS_SET(fill_grid)};
