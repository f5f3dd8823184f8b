#include "yield.h"

#include <stdlib.h>

#include "batch/bam_record.h"
#include "batch/look_ahead.h"
#include "read_sums.h"
#include "support/counters.h"
#include "support/portable.h"

enum { READS_BETWEEN_FLUSHES = UINT16_MAX / UINT8_MAX };

struct GroupTally {
    YieldCounts counts;
    int recent_reads, recent_cycles;
    /* The latest reads' qualities, by mate and strand. Those of the reverse strand are added as BAM has them, so their
     * first cycle is the last item. */
    uint16_t recent_sums[2][2][MAX_READ_LENGTH];
};

bool yield_init(Yield *yield, const char *header, int threads, Error *error) {
    yield->threads = threads;
    return group_table_parse(&yield->table, header, error) &&
           (yield->tallies = allocate_zeroed((size_t)threads * (yield->table.count + 1), sizeof(GroupTally *), error));
}

void yield_free(Yield *yield) {
    for (size_t i = 0; yield->tallies && i < (size_t)yield->threads * (yield->table.count + 1); i++)
        free(yield->tallies[i]);
    free(yield->tallies);
    free(yield->groups);
    group_table_free(&yield->table);
}

static GroupTally *find_tally(Yield *yield, int thread, size_t group, Error *error) {
    GroupTally **tally = &yield->tallies[(size_t)thread * (yield->table.count + 1) + group];
    return *tally ? *tally : (*tally = allocate_zeroed(1, sizeof **tally, error));
}

static void add_bases(YieldCounts *counts, uint32_t length, uint32_t gc) {
    counts->reads++;
    counts->bases += length;
    counts->gc_bases += gc;
    if (length > 0)
        counts->gc_reads[(100 * gc + length / 2) / length]++;
}

static void flush(GroupTally *tally) {
    for (int mate = 0; mate < 2; mate++)
        for (int cycle = 0; cycle < tally->recent_cycles; cycle++) {
            uint16_t *forward = &tally->recent_sums[mate][0][cycle];
            uint16_t *reverse = &tally->recent_sums[mate][1][MAX_READ_LENGTH - 1 - cycle];
            tally->counts.quality_sums[mate][cycle] += *forward + *reverse;
            *forward = *reverse = 0;
        }
    tally->recent_reads = tally->recent_cycles = 0;
}

typedef struct {
    const uint8_t *values;
    uint32_t length; /* not 0 */
    uint8_t offset;  /* the value for a quality of 0 */
    bool is_second, is_reverse;
} Qualities;

static inline void add_qualities(GroupTally *tally, Qualities read) {
    YieldCounts *counts = &tally->counts;
    int cycles = min_int((int)read.length, MAX_READ_LENGTH);
    uint32_t excess = read.length - (uint32_t)cycles;
    uint16_t *sums = &tally->recent_sums[read.is_second][read.is_reverse][read.is_reverse * (MAX_READ_LENGTH - cycles)];
    GoodBases good = sum_qualities(read.values + (read.is_reverse ? excess : 0), cycles, read.offset, sums);
    for (uint32_t i = 0; i < excess; i++)
        count_if_good(&good, read.values[read.is_reverse ? i : MAX_READ_LENGTH + i] - read.offset);
    counts->q20_bases += good.q20;
    counts->q30_bases += good.q30;
    counts->rated_bases += read.length;
    counts->last_cycles[read.is_second][cycles - 1]++;
    tally->recent_cycles = max_int(tally->recent_cycles, cycles);
    if (++tally->recent_reads == READS_BETWEEN_FLUSHES)
        flush(tally);
}

static void add_read(GroupTally *tally, const ReadBatch *batch, uint32_t number) {
    const Read *read = &batch_reads(batch)[number];
    const uint8_t *text = (const uint8_t *)read_text(batch, read);
    add_bases(&tally->counts, read->length, count_gc_letters(text + read->bases, read->length));
    if (read->length > 0 && read->qualities != NO_QUALITIES)
        add_qualities(tally, (Qualities){text + read->qualities, read->length, PHRED_OFFSET,
                                         mate_offset(batch, number) < 0, false});
}

bool yield_add_slice(Yield *yield, int thread, const ReadBatch *batch, ReadSlice slice, Error *error) {
    GroupTally *tally = NULL;
    for (uint32_t number = slice.first; number < slice.end; number++) {
        look_ahead_in_text(batch, number);
        if ((!tally || !batch->read_group) &&
            !(tally = find_tally(yield, thread, group_in_batch(&yield->table, batch, number), error)))
            return false;
        add_read(tally, batch, number);
    }
    return true;
}

bool yield_add_record(Yield *yield, int thread, const char *record, Error *error) {
    GroupTally *tally = find_tally(yield, thread, group_of(&yield->table, record), error);
    if (!tally)
        return false;
    BamCore core = record_core(record);
    const uint8_t *qualities = record_qualities(record);
    uint32_t size = (core.length + 1) / 2;
    uint8_t padding = core.length % 2 ? qualities[-1] & 0x0f : 0; /* SAM's specification leaves it undefined */
    add_bases(&tally->counts, core.length, count_gc_codes(qualities - size, size) - (uint32_t)GC_CODES[padding]);
    if (core.length > 0 && qualities[0] != MISSING_QUALITY)
        add_qualities(tally,
                      (Qualities){qualities, core.length, 0, core.flags & BAM_FREAD2, core.flags & BAM_FREVERSE});
    return true;
}

bool yield_finish(Yield *yield, Error *error) {
    size_t width = yield->table.count + 1;
    if (!(yield->groups = allocate_zeroed(width, sizeof(YieldCounts *), error)))
        return false;
    for (size_t i = 0; i < (size_t)yield->threads * width; i++) {
        GroupTally *tally = yield->tallies[i];
        if (!tally)
            continue;
        flush(tally);
        add_counters(&yield->total, &tally->counts, sizeof(YieldCounts));
        if (yield->groups[i % width])
            add_counters(yield->groups[i % width], &tally->counts, sizeof(YieldCounts));
        else
            yield->groups[i % width] = &tally->counts;
    }
    return true;
}

size_t mean_qualities(const YieldCounts *counts, int mate, double means[MAX_READ_LENGTH]) {
    size_t cycles = 0;
    uint64_t reads = 0;
    for (size_t cycle = MAX_READ_LENGTH; cycle-- > 0;) {
        reads += counts->last_cycles[mate][cycle];
        if (reads > 0)
            means[cycle] = (double)counts->quality_sums[mate][cycle] / (double)reads;
        cycles += reads > 0;
    }
    return cycles;
}
