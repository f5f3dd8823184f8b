#include "figures.h"

#include <math.h>

double ratio(uint64_t part, uint64_t whole) {
    return whole ? (double)part / (double)whole : NAN;
}

static uint64_t sum_of(const uint64_t *counts, size_t size) {
    uint64_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += counts[i];
    return sum;
}

void find_cycles(const Counters *counters, int mate, Cycles *cycles) {
    uint64_t aligned = 0;
    cycles->count = 0;
    for (size_t cycle = 0; cycle < MAX_READ_LENGTH; cycle++) {
        cycles->aligned[cycle] = aligned += counters->aligned_steps[mate][cycle];
        cycles->rates[cycle] = ratio(counters->mismatches[mate][cycle], aligned);
        cycles->count = aligned ? cycle + 1 : cycles->count;
    }
}

double mismatch_rate(const Counters *counters) {
    uint64_t aligned = 0, mismatches = 0;
    for (int mate = 0; mate < 2; mate++) {
        Cycles cycles;
        find_cycles(counters, mate, &cycles);
        aligned += sum_of(cycles.aligned, cycles.count);
        mismatches += sum_of(counters->mismatches[mate], cycles.count);
    }
    return ratio(mismatches, aligned);
}

int insert_quantile(const Counters *counters, double share) {
    double wanted = share * (double)sum_of(counters->inserts, MAX_INSERT + 1);
    int insert = 0;
    for (uint64_t seen = counters->inserts[0]; (double)seen < wanted;)
        seen += counters->inserts[++insert];
    return insert;
}

double median_insert(const Counters *counters) {
    return sum_of(counters->inserts, MAX_INSERT + 1) ? (double)insert_quantile(counters, 0.5) : NAN;
}

double converted_share(Cytosines cytosines) {
    return ratio(cytosines.converted, cytosines.converted + cytosines.unconverted);
}

double conversion_rate(const Counters *counters) {
    Cytosines chg = counters->cytosines[CONTEXT_CHG], chh = counters->cytosines[CONTEXT_CHH];
    return converted_share((Cytosines){chg.converted + chh.converted, chg.unconverted + chh.unconverted});
}
