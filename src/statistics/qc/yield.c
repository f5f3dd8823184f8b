#include "yield.h"

#include <stdlib.h>

#include "batch/bam_record.h"
#include "support/portable.h"

/* The compiler's own vectors, which every CPU has at this width. */
enum { LANES = 16 };
typedef uint8_t Bytes __attribute__((vector_size(LANES)));
typedef int8_t SignedBytes __attribute__((vector_size(LANES)));

enum { READS_BETWEEN_FLUSHES = UINT16_MAX / UINT8_MAX };

struct GroupTally {
    YieldCounts counts;
    int recent_reads, recent_cycles;
    /* The latest reads' qualities, by mate and strand. Those of the reverse strand are added as BAM has them, so their
     * first cycle is the last item. */
    uint16_t recent_sums[2][2][MAX_READ_LENGTH];
};

static int compare_ids(const void *first, const void *second) {
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

bool yield_init(Yield *yield, const char *header, int threads, Error *error) {
    static const char OPENING[] = "@RG\t", KEY[] = "\tID:";
    size_t most = 0, size = strlen(header);
    for (const char *line = strstr(header, OPENING); line; line = strstr(line + 1, OPENING))
        most++;
    if (!(yield->text = allocate_zeroed(size + 1, 1, error)) ||
        !(yield->ids = allocate_zeroed(most + 1, sizeof(char *), error)))
        return false;
    char *rest = memcpy(yield->text, header, size);
    for (char *line, *id; (line = strsep(&rest, "\n"));)
        if (strncmp(line, OPENING, strlen(OPENING)) == 0 && (id = strstr(line, KEY))) {
            id += strlen(KEY);
            yield->ids[yield->group_count++] = strsep(&id, "\t");
        }
    qsort(yield->ids, yield->group_count, sizeof(char *), compare_ids);
    yield->threads = threads;
    return (yield->tallies = allocate_zeroed((size_t)threads * (yield->group_count + 1), sizeof(GroupTally *), error));
}

void yield_free(Yield *yield) {
    for (size_t i = 0; yield->tallies && i < (size_t)yield->threads * (yield->group_count + 1); i++)
        free(yield->tallies[i]);
    free(yield->tallies);
    free(yield->groups);
    free(yield->ids);
    free(yield->text);
}

/* `id` may be NULL, and needn't end in a NUL. */
static size_t find_group(const Yield *yield, const char *id, size_t length) {
    for (size_t low = 0, high = id ? yield->group_count : 0; low < high;) {
        size_t middle = (low + high) / 2;
        int order = strncmp(yield->ids[middle], id, length);
        if (order == 0 && yield->ids[middle][length] == '\0')
            return middle;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return yield->group_count;
}

static GroupTally *find_tally(Yield *yield, int thread, const char *id, size_t length, Error *error) {
    GroupTally **tally = &yield->tallies[(size_t)thread * (yield->group_count + 1) + find_group(yield, id, length)];
    return *tally ? *tally : (*tally = allocate_zeroed(1, sizeof **tally, error));
}

static inline Bytes load_bytes(const uint8_t *bytes) {
    Bytes vector;
    memcpy(&vector, bytes, sizeof vector);
    return vector;
}

/* The fewer than LANES bytes that end at `end`, in the last lanes, after zeros. LANES bytes must lie before `end`. */
static inline Bytes load_last(const uint8_t *end, int count, uint8_t offset) {
    const Bytes following = {15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0};
    return (load_bytes(end - LANES) - offset) & (Bytes)(following < (uint8_t)count);
}

/* No lane may exceed 127. */
static inline uint32_t sum_lanes(Bytes lanes) {
    const uint64_t even = UINT64_C(0x00ff00ff00ff00ff);
    uint64_t halves[2];
    memcpy(halves, &lanes, sizeof halves);
    uint64_t bytes = halves[0] + halves[1];
    return (uint32_t)(((bytes & even) + (bytes >> 8 & even)) * UINT64_C(0x0001000100010001) >> 48);
}

/* How many of each byte's bases are G or C. A zero has none. */
typedef Bytes GcCounter(Bytes bytes);

static inline Bytes gc_of_letters(Bytes letters) {
    return -(Bytes)((letters | ('C' ^ 'G')) == 'G');
}

/* SEQ's four-bit codes. */
static inline Bytes gc_of_codes(Bytes codes) {
    enum { C = 2, G = 4 };
    Bytes high = codes & 0xf0, low = codes & 0x0f;
    return -(Bytes)((high == C << 4) | (high == G << 4)) - (Bytes)((low == C) | (low == G));
}

static inline __attribute__((always_inline)) uint32_t count_gc(GcCounter *counter, const uint8_t *bytes,
                                                               uint32_t size) {
    enum { BYTES_A_SUM = 32 * LANES };
    Bytes lanes = {0};
    uint32_t count = 0, at = 0;
    if (size < LANES) {
        memcpy(&lanes, bytes, size);
        return sum_lanes(counter(lanes));
    }
    for (; at + LANES <= size; at += LANES) {
        if (at % BYTES_A_SUM == BYTES_A_SUM - LANES) {
            count += sum_lanes(lanes);
            lanes = (Bytes){0};
        }
        lanes += counter(load_bytes(bytes + at));
    }
    return count + sum_lanes(lanes + counter(load_last(bytes + size, (int)(size - at), 0)));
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

static inline void add_quality(YieldCounts *counts, int quality) {
    counts->q20_bases += quality >= 20;
    counts->q30_bases += quality >= 30;
}

static inline void add_vector(Bytes qualities, uint16_t *sums, Bytes *q20, Bytes *q30) {
    *q20 -= (Bytes)((SignedBytes)qualities > 19);
    *q30 -= (Bytes)((SignedBytes)qualities > 29);
    uint8_t values[LANES];
    memcpy(values, &qualities, sizeof values);
    for (int i = 0; i < LANES; i++) /* the compiler widens these better than it does a vector */
        sums[i] = (uint16_t)(sums[i] + values[i]);
}

static void add_qualities(GroupTally *tally, Qualities read) {
    YieldCounts *counts = &tally->counts;
    int cycles = min_int((int)read.length, MAX_READ_LENGTH), at = 0;
    uint32_t excess = read.length - (uint32_t)cycles;
    for (uint32_t i = 0; i < excess; i++)
        add_quality(counts, read.values[read.is_reverse ? i : MAX_READ_LENGTH + i] - read.offset);
    const uint8_t *values = read.values + (read.is_reverse ? excess : 0);
    uint16_t *sums = &tally->recent_sums[read.is_second][read.is_reverse][read.is_reverse * (MAX_READ_LENGTH - cycles)];
    Bytes q20 = {0}, q30 = {0};
    if (cycles >= LANES) { /* the last go first, as a load just after an overlapping store would stall */
        add_vector(load_last(values + cycles, cycles % LANES, read.offset), sums + cycles - LANES, &q20, &q30);
        for (; at + LANES <= cycles; at += LANES)
            add_vector(load_bytes(values + at) - read.offset, sums + at, &q20, &q30);
        at = cycles;
    }
    for (; at < cycles; at++) {
        add_quality(counts, values[at] - read.offset);
        sums[at] = (uint16_t)(sums[at] + values[at] - read.offset);
    }
    counts->q20_bases += sum_lanes(q20);
    counts->q30_bases += sum_lanes(q30);
    counts->rated_bases += read.length;
    counts->last_cycles[read.is_second][cycles - 1]++;
    tally->recent_cycles = max_int(tally->recent_cycles, cycles);
    if (++tally->recent_reads == READS_BETWEEN_FLUSHES)
        flush(tally);
}

/* The batch's read group, or else the one among the read's tags. */
static const char *id_of_read(const ReadBatch *batch, const Read *read, size_t *length) {
    static const char KEY[] = "\tRG:Z:";
    if (batch->read_group) {
        *length = strlen(batch->read_group);
        return batch->read_group;
    }
    const char *tags = read_text(batch, read) + read->tags, *end = tags + read->tags_length;
    const char *id = read->tags_length ? memmem(tags, read->tags_length, KEY, strlen(KEY)) : NULL;
    if (!id)
        return NULL;
    id += strlen(KEY);
    const char *tab = memchr(id, '\t', (size_t)(end - id));
    *length = (size_t)((tab ? tab : end) - id);
    return id;
}

bool yield_add_read(Yield *yield, int thread, const ReadBatch *batch, uint32_t number, Error *error) {
    const Read *read = &batch_reads(batch)[number];
    const uint8_t *text = (const uint8_t *)read_text(batch, read);
    size_t id_length = 0;
    const char *id = id_of_read(batch, read, &id_length);
    GroupTally *tally = find_tally(yield, thread, id, id_length, error);
    if (!tally)
        return false;
    add_bases(&tally->counts, read->length, count_gc(gc_of_letters, text + read->bases, read->length));
    if (read->length > 0 && read->qualities != NO_QUALITIES)
        add_qualities(tally, (Qualities){text + read->qualities, read->length, PHRED_OFFSET,
                                         mate_offset(batch, number) < 0, false});
    return true;
}

bool yield_add_record(Yield *yield, int thread, const char *record, Error *error) {
    const uint8_t *tag = yield->group_count ? record_tag(record, "RG") : NULL, *qualities = record_qualities(record);
    const char *id = tag ? bam_aux2Z(tag) : NULL;
    GroupTally *tally = find_tally(yield, thread, id, id ? strlen(id) : 0, error);
    if (!tally)
        return false;
    BamCore core = record_core(record);
    uint32_t size = (core.length + 1) / 2;
    uint8_t padding = core.length % 2 ? qualities[-1] & 0x0f : 0; /* SAM's specification leaves it undefined */
    add_bases(&tally->counts, core.length,
              count_gc(gc_of_codes, qualities - size, size) - gc_of_codes((Bytes){padding})[0]);
    if (core.length > 0 && qualities[0] != MISSING_QUALITY)
        add_qualities(tally,
                      (Qualities){qualities, core.length, 0, core.flags & BAM_FREAD2, core.flags & BAM_FREVERSE});
    return true;
}

static void add_counts(YieldCounts *sum, const YieldCounts *counts) {
    for (size_t i = 0; i < sizeof *sum / sizeof(uint64_t); i++)
        ((uint64_t *)sum)[i] += ((const uint64_t *)counts)[i];
}

bool yield_finish(Yield *yield, Error *error) {
    size_t width = yield->group_count + 1;
    if (!(yield->groups = allocate_zeroed(width, sizeof(YieldCounts *), error)))
        return false;
    for (size_t i = 0; i < (size_t)yield->threads * width; i++) {
        GroupTally *tally = yield->tallies[i];
        if (!tally)
            continue;
        flush(tally);
        add_counts(&yield->total, &tally->counts);
        if (yield->groups[i % width])
            add_counts(yield->groups[i % width], &tally->counts);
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
