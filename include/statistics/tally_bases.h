/* Holds a read's aligned bases against the reference. */
#pragma once
#include "batch/mismatches.h"
#include "statistics/mapping.h"

/* `count` bases from `cycle` on, aligned to the reference from `position` on; backwards on the reverse strand. */
typedef struct {
    const BaseWord *words;
    int64_t position;
    int cycle, count;
} AlignedBlock;

/* An ambiguous letter on either side is a mismatch, and a conversion is none. */
HOST_DEVICE void tally_mismatches(const Mapping *read, AlignedBlock block, uint64_t *mismatches) {
    Conversion conversion = conversion_on_strand(read->conversion, read->reverse);
    for (int done = 0; done < block.count; done += LETTERS_A_WORD) {
        const char *letters = read->bases + block.cycle + done;
        int left = block.count - done;
        BaseWord own = ON_HOST_OR(pack_on_host(letters, left), pack_plainly(letters, left));
        BaseWord bases = read->reverse
                             ? reverse_complement(bases_from(block.words, block.position + left - LETTERS_A_WORD))
                             : bases_from(block.words, block.position + done);
        for (uint64_t differs = unfitting_bases(conversion, own, bases) & low_bits(left); differs;
             differs &= differs - 1)
            add_to(&mismatches[block.cycle + done + lowest_bit(differs)], 1);
    }
}

/* The read's letter for a base of the forward strand. */
HOST_DEVICE char letter_in_read(const Mapping *read, int base) {
    return "ACGT"[read->reverse ? base ^ 3 : base];
}

/* A bit for each of the 64 bases from `position` on that is `base`. */
HOST_DEVICE uint64_t places_of_base(const BaseWord *words, int64_t position, int base) {
    return bases_equal_to(bases_from(words, position), base);
}

HOST_DEVICE void add_cytosines(Cytosines *sum, uint64_t converted, uint64_t unconverted) {
    add_to(&sum->converted, (uint64_t)popcount64(converted));
    add_to(&sum->unconverted, (uint64_t)popcount64(unconverted));
}

/* The forward strand shows the bottom strand's CG backwards, as G after C. */
HOST_DEVICE void tally_cytosines(const TallySums *sums, const Mapping *read, AlignedBlock block) {
    bool is_top = read->conversion == CONVERSION_C_TO_T;
    int cytosine = is_top ? BASE_C : BASE_G, guanine = is_top ? BASE_G : BASE_C;
    int64_t step = is_top ? 1 : -1;
    char own = letter_in_read(read, cytosine), other = letter_in_read(read, converted_base(read->conversion, cytosine));
    for (int done = 0; done < block.count; done += LETTERS_A_WORD) {
        int64_t at = block.position + done;
        uint64_t changed = 0, kept = 0;
        for (uint64_t sites = places_of_base(block.words, at, cytosine) & low_bits(block.count - done); sites;
             sites &= sites - 1) {
            int offset = done + lowest_bit(sites);
            char letter = read->bases[block.cycle + (read->reverse ? block.count - 1 - offset : offset)];
            changed |= (uint64_t)(letter == other) << lowest_bit(sites);
            kept |= (uint64_t)(letter == own) << lowest_bit(sites);
        }
        uint64_t cpg = places_of_base(block.words, at + step, guanine);
        uint64_t chg = places_of_base(block.words, at + 2 * step, guanine) & ~cpg, chh = ~(cpg | chg);
        add_cytosines(&sums->counters->cytosines[CONTEXT_CPG], changed & cpg, kept & cpg);
        add_cytosines(&sums->counters->cytosines[CONTEXT_CHG], changed & chg, kept & chg);
        add_cytosines(&sums->counters->cytosines[CONTEXT_CHH], changed & chh, kept & chh);
        add_cytosines(&sums->contigs[read->contig].outside_cpg, changed & ~cpg, kept & ~cpg);
    }
}

/* For a detailed tally: the mismatches and the conversions of a mapped read. `mate` is 0 or 1. */
HOST_DEVICE void tally_bases(const TallySums *sums, const Mapping *read, int mate) {
    int64_t position = sums->reference.contigs[read->contig].start + read->position;
    for (int i = 0, offset = 0; read->length > 0 && i < read->cigar_length; i++) {
        uint32_t operation = mapping_operation(read, i);
        int kind = cigar_kind(operation), count = cigar_count(operation);
        if (aligns_bases(kind)) {
            AlignedBlock block = {sums->reference.words, position,
                                  read->reverse ? read->length - offset - count : offset, count};
            add_to(&sums->counters->aligned_steps[mate][block.cycle], 1);
            add_to(&sums->counters->aligned_steps[mate][block.cycle + count], UINT64_MAX);
            if (!read->is_exact)
                tally_mismatches(read, block, sums->counters->mismatches[mate]);
            if (read->conversion != CONVERSION_NONE)
                tally_cytosines(sums, read, block);
        }
        position += spans_reference(kind) ? count : 0;
        offset += spans_read(kind) ? count : 0;
    }
}
