#include <inttypes.h>
#include <stdarg.h>

#include "log.h"
#include "statistics.h"

enum {
    MIN_READS = 100,     /* fewer say little of a library */
    LOW_PERCENT = 70,    /* mapped or proper; another strain of a bacterium still maps about 90% */
    ADAPTER_PERCENT = 10 /* a well-sized library has a few */
};

const char *const ORIENTATION_NAMES[ORIENTATIONS] = {"FR", "RF", "FF"};

__attribute__((format(printf, 2, 3))) static void warn(Warnings *warnings, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(warnings->texts[warnings->count++], sizeof *warnings->texts, format, arguments);
    va_end(arguments);
}

static void check_pairs(const Counters *counters, Orientation expected, Warnings *warnings) {
    static const char *const MEANINGS[] = {"inward", "outward, as in a mate-pair library", "the same way"};
    uint64_t near = 0;
    Orientation usual = expected;
    for (int orientation = 0; orientation < ORIENTATIONS; orientation++) {
        near += counters->orientations[orientation];
        usual = counters->orientations[orientation] > counters->orientations[usual] ? (Orientation)orientation : usual;
    }
    if (usual != expected && 2 * near >= MIN_READS)
        warn(warnings,
             "%.1f%% of nearby mates have the orientation %s (they face %s), not %s; if that is meant, say so "
             "with --orientation",
             percent(counters->orientations[usual], near), ORIENTATION_NAMES[usual], MEANINGS[usual],
             ORIENTATION_NAMES[expected]);
    else if (counters->both_mapped >= MIN_READS && percent(counters->proper, counters->both_mapped) < LOW_PERCENT)
        warn(warnings,
             "only %.1f%% of the pairs with both mates mapped are proper; check the insert size, and that the "
             "files belong together; for Hi-C, use --preset hic",
             percent(counters->proper, counters->both_mapped));
}

Warnings find_warnings(const Counters *counters, const Orientation *expected) {
    Warnings warnings = {0};
    if (counters->too_long)
        warn(&warnings,
             "%" PRIu64 " read%s longer than the limit of %d bases %s left whole and unmapped; trim such reads, or use "
                        "a long-read aligner",
             counters->too_long, plural(counters->too_long), MAX_READ_LENGTH, counters->too_long == 1 ? "is" : "are");
    uint64_t mappable = counters->reads - counters->too_long;
    if (mappable >= MIN_READS && percent(counters->mapped, mappable) < LOW_PERCENT)
        warn(&warnings,
             "only %.1f%% of the reads mapped; is this the right genome, and are the reads free of contamination?",
             percent(counters->mapped, counters->reads));
    if (expected)
        check_pairs(counters, *expected, &warnings);
    if (counters->mapped >= MIN_READS && percent(counters->read_through, counters->mapped) > ADAPTER_PERCENT)
        warn(&warnings,
             "%.1f%% of the mapped reads run on into the adapter, as their inserts are shorter than the reads; "
             "those ends are soft-clipped, and trimming first may map more",
             percent(counters->read_through, counters->mapped));
    return warnings;
}
