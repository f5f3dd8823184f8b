#include "library_check.h"

#include <inttypes.h>

#include "empirical.h"
#include "support/log.h"

enum {
    MIN_CYTOSINES = 200,    /* fewer say little of a library */
    DAMAGE_PERCENT = 5,     /* more C to T at the first cycle than in the middle; modern DNA has well under 1 */
    BISULFITE_PERCENT = 50, /* C to T in the middle, which damage never reaches */
};

static double deaminated_percent(const ErrorCounts *counts, size_t units, int place) {
    ErrorRate sum = {0};
    for (size_t unit = 0; unit < units; unit++) {
        sum.observations += counts[unit].cells->deamination[place].observations;
        sum.errors += counts[unit].cells->deamination[place].errors;
    }
    return sum.observations >= MIN_CYTOSINES ? 100.0 * (double)sum.errors / (double)sum.observations : NAN;
}

static bool check_something_counted(const ErrorCounts *counts, size_t units, Error *error) {
    uint64_t mapped = 0, observed = 0;
    for (size_t unit = 0; unit < units; unit++) {
        if (summarize_unit(&counts[unit]).rate.observations)
            return true;
        mapped += counts[unit].cells->mapped;
        observed += counts[unit].cells->observed;
    }
    return mapped == 0 ||
           FAIL(error, "recalibration counted no base of the %" PRIu64 " mapped records, as %s", mapped,
                observed ? "each lies in a known site or has a quality under 6; check the files of --known-sites"
                         : "each lacks qualities, has a MAPQ of 0 or 255, or is a duplicate, secondary or failed; "
                           "leave out --known-sites");
}

/* Another aligner's records don't say how their library was made. */
bool check_counted_library(const ErrorCounts *counts, size_t units, uint32_t longest_read, Error *error) {
    if (!check_something_counted(counts, units, error))
        return false;
    double first = deaminated_percent(counts, units, AT_FIRST_CYCLE);
    double middle = deaminated_percent(counts, units, AT_MIDDLE_CYCLE);
    if (middle > BISULFITE_PERCENT)
        return FAIL(error, "%.0f%% of the reference's Cs are read as T: " BISULFITE_RECALIBRATION_REFUSAL, middle);
    if (first - middle > DAMAGE_PERCENT)
        log_warning("%.1f%% of the Cs at the reads' 5' ends are read as T, as in ancient DNA; recalibration takes that "
                    "damage for the sequencer's errors, so rescale with a model of damage instead",
                    first);
    if (longest_read > MAX_READ_LENGTH)
        log_warning("reads of more than %d bases are left out of recalibration", MAX_READ_LENGTH);
    return true;
}
