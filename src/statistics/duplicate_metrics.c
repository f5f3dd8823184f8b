#include "statistics/duplicate_metrics.h"

#include <inttypes.h>
#include <math.h>

#include "support/version.h"

enum { BISECTIONS = 64, MAX_COVERAGE_MULTIPLE = 100 };

/* How many distinct molecules are expected among `draws` from a library of `size`. */
static double expected_distinct(double size, double draws) {
    return -size * expm1(-draws / size);
}

uint64_t estimate_library_size(const LibraryCounts *counts) {
    if (counts->pair_duplicates == counts->optical_duplicates)
        return 0;
    double draws = (double)(counts->pairs - counts->optical_duplicates);
    double distinct = (double)(counts->pairs - counts->pair_duplicates);
    /* One duplicate among n draws points to n^2 / 2 molecules. */
    double low = distinct, high = draws * draws;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = sqrt(low * high);
        *(expected_distinct(middle, draws) < distinct ? &low : &high) = middle;
    }
    return (uint64_t)fmin(low, 0x1p63);
}

static void print_library(FILE *file, const char *name, const LibraryCounts *counts) {
    const uint64_t columns[] = {
        counts->unpaired_reads,      counts->pairs,           counts->other_records,     counts->unmapped_reads,
        counts->unpaired_duplicates, counts->pair_duplicates, counts->optical_duplicates};
    fputs(name ? name : UNKNOWN_LIBRARY, file);
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
        fprintf(file, "\t%" PRIu64, columns[i]);
    fprintf(file, "\t%.6f\t", (double)duplicate_reads(counts) / fmax((double)examined_reads(counts), 1));
    if (estimate_library_size(counts))
        fprintf(file, "%" PRIu64, estimate_library_size(counts));
    fputc('\n', file);
}

/* The distinct pairs that sequencing more would give, as multiples of those there are. */
static void print_returns(FILE *file, const LibraryCounts *counts) {
    double size = (double)estimate_library_size(counts), distinct = (double)(counts->pairs - counts->pair_duplicates);
    fputs("## HISTOGRAM\tjava.lang.Double\nBIN\tCoverageMult\n", file);
    for (int multiple = 1; multiple <= MAX_COVERAGE_MULTIPLE; multiple++)
        fprintf(file, "%d.0\t%.6f\n", multiple, expected_distinct(size, multiple * (double)counts->pairs) / distinct);
    fputc('\n', file);
}

void print_duplicate_metrics(FILE *file, const DuplicateCounts *counts, const char *sample) {
    /* Programs that read these files find them by the tool's name, and take the sample's from INPUT. */
    fprintf(file,
            "## htsjdk.samtools.metrics.StringHeader\n"
            "# aligner " ALIGNER_VERSION ", in the format of MarkDuplicates INPUT=[%s]\n\n"
            "## METRICS CLASS\tpicard.sam.DuplicationMetrics\n"
            "LIBRARY\tUNPAIRED_READS_EXAMINED\tREAD_PAIRS_EXAMINED\tSECONDARY_OR_SUPPLEMENTARY_RDS\tUNMAPPED_READS\t"
            "UNPAIRED_READ_DUPLICATES\tREAD_PAIR_DUPLICATES\tREAD_PAIR_OPTICAL_DUPLICATES\tPERCENT_DUPLICATION\t"
            "ESTIMATED_LIBRARY_SIZE\n",
            sample);
    int printed = 0;
    for (size_t i = 0; i < counts->count; i++) {
        const LibraryCounts *library = &counts->libraries[i];
        if (counts->names[i] || examined_reads(library) || library->unmapped_reads) {
            print_library(file, counts->names[i], library);
            printed++;
        }
    }
    fputc('\n', file);
    LibraryCounts totals = duplicate_totals(counts);
    if (printed == 1 && estimate_library_size(&totals))
        print_returns(file, &totals);
}
