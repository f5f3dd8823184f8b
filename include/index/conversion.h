/* Bisulfite turns unmethylated C into T. On the complement of a treated strand, that shows as G into A. */
#pragma once
#include "index/reference.h"

typedef enum { CONVERSION_NONE, CONVERSION_C_TO_T, CONVERSION_G_TO_A } Conversion;

/* The same change, as the other strand shows it. */
HOST_DEVICE Conversion conversion_on_strand(Conversion conversion, bool reverse) {
    if (!reverse || conversion == CONVERSION_NONE)
        return conversion;
    return conversion == CONVERSION_C_TO_T ? CONVERSION_G_TO_A : CONVERSION_C_TO_T;
}

HOST_DEVICE int converted_base(Conversion conversion, int base) {
    if (conversion == CONVERSION_C_TO_T && base == BASE_C)
        return BASE_T;
    return conversion == CONVERSION_G_TO_A && base == BASE_G ? (int)BASE_A : base;
}

/* Either conversion changes only a base's high bit, to equal its low one. */
HOST_DEVICE BaseWord converted_word(Conversion conversion, BaseWord bases) {
    if (conversion != CONVERSION_NONE)
        bases.high = conversion == CONVERSION_C_TO_T ? bases.high | bases.low : bases.high & bases.low;
    return bases;
}

/* A read may have the reference's base or its conversion: a T fits a C, and a C doesn't fit a T. */
HOST_DEVICE bool base_fits(Conversion conversion, int read_base, int reference_base) {
    return read_base == reference_base || read_base == converted_base(conversion, reference_base);
}

HOST_DEVICE uint64_t differing_bases(BaseWord read, BaseWord reference) {
    return (read.low ^ reference.low) | (read.high ^ reference.high) | read.ambiguous | reference.ambiguous;
}

/* The bases that don't fit, or are ambiguous. */
HOST_DEVICE uint64_t unfitting_bases(Conversion conversion, BaseWord read, BaseWord reference) {
    uint64_t differs = differing_bases(read, reference);
    return conversion == CONVERSION_NONE ? differs
                                         : differs & differing_bases(read, converted_word(conversion, reference));
}
