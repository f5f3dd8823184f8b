#include "batch/duplicates.h"

void library_counts_add(LibraryCounts *sum, const LibraryCounts *counts) {
    sum->unpaired_reads += counts->unpaired_reads;
    sum->pairs += counts->pairs;
    sum->other_records += counts->other_records;
    sum->unmapped_reads += counts->unmapped_reads;
    sum->unpaired_duplicates += counts->unpaired_duplicates;
    sum->pair_duplicates += counts->pair_duplicates;
    sum->optical_duplicates += counts->optical_duplicates;
}

LibraryCounts duplicate_totals(const DuplicateCounts *counts) {
    LibraryCounts sum = {0};
    for (size_t i = 0; i < counts->count; i++)
        library_counts_add(&sum, &counts->libraries[i]);
    return sum;
}
