/* What an Illumina sequencer makes of a fragment's end. */
#pragma once
#include "random.h"

enum { COMMON_ADAPTER_LENGTH = 33 }; /* the part before the sample's barcode */

/* TruSeq, with a barcode, to the end of the flow cell's oligo. */
static const char *const ADAPTERS[2] = {"AGATCGGAAGAGCACACGTCTGAACTCCAGTCACTTAGGCATATCTCGTATGCCGTCTTCTGCTTGAAAAAA",
                                        "AGATCGGAAGAGCGTCGTGTAGGGAAAGAGTGTCAGATCTGGTGTAGATCTCGGTGGTCGCCGTATCATTAAAAAA"};

static inline char random_base(Random *random) {
    return "ACGT"[random_bits(random) % 4];
}

static inline char other_base(Random *random, char base) {
    char other = base;
    while (other == base)
        other = random_base(random);
    return other;
}

/* Qualities come in three bins, and fall along the read. Read 2 is noisier, and one read in 50 has a bad tail. */
static inline void add_binned_errors(Random *random, double error_scale, int mate, char *bases, char *qualities,
                                     int length) {
    double noise = error_scale * (mate ? 1.4 : 1) * exp(random_normal(random));
    int bad_tail = random_bits(random) % 50 ? length : length / 3 + (int)random_below(random, length * 2 / 3);
    double surely_high = .04 * noise; /* above the two low bins' share anywhere before the tail */
    for (int i = 0; i < length; i++) {
        double draw = random_fraction(random);
        int bin = 2;
        if (i >= bad_tail || draw < surely_high) {
            double low_share = i >= bad_tail ? .6 : fmin(.5, .010 * noise * (.5 + (double)i / length));
            bin = draw < low_share ? 0 : draw < low_share * 2.2 ? 1 : 2;
        }
        static const double ERROR_RATES[] = {.16, .004, .0002};
        qualities[i] = ",:F"[bin];
        if (random_fraction(random) < ERROR_RATES[bin])
            bases[i] = other_base(random, bases[i]);
        if (draw > .99997) {
            bases[i] = 'N';
            qualities[i] = '#';
        }
    }
}
