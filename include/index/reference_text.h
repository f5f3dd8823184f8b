/* What the FASTA has beyond the Reference's bases: the contigs' names, and the ambiguous letters other than N. */
#pragma once
#include "index/reference.h"

/* A run of one such letter. */
typedef struct {
    int64_t start;
    int32_t length;
    int32_t letter;
} LetterRun;

/* Borrows its arrays, which are in host or in device memory. */
typedef struct {
    const char *const *contig_names;
    const LetterRun *runs; /* in order */
    size_t run_count;
} ReferenceText;

/* Eight letters from eight bases, whose two bits are given a byte apart. */
HOST_DEVICE uint64_t spell_bases(uint64_t low, uint64_t high) {
    return 'A' * EVERY_BYTE + ('C' - 'A') * low + ('G' - 'A') * high + ('T' + 'A' - 'C' - 'G') * (low & high);
}

/* The first run that ends after `position`, or else the count. */
HOST_DEVICE size_t first_run_from(const ReferenceText *text, int64_t position) {
    size_t first = 0;
    for (size_t past = text->run_count; first < past;) {
        size_t middle = (first + past) / 2;
        if (text->runs[middle].start + text->runs[middle].length <= position)
            first = middle + 1;
        else
            past = middle;
    }
    return first;
}

/* The FASTA's letter, in upper case. */
HOST_DEVICE char letter_at(const ReferenceText *text, const BaseWord *words, int64_t position) {
    int base = base_at(words, position);
    if (base != BASE_N)
        return "ACGT"[base];
    size_t run = first_run_from(text, position);
    return (char)(run < text->run_count && text->runs[run].start <= position ? text->runs[run].letter : 'N');
}
