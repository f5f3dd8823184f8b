/* Holds a read's aligned bases against the reference. */
#include <htslib/sam.h>

#include "batch/mismatches.h"
#include "mapping.h"

enum { WORD_BASES = 64 };

/* `count` bases from `cycle` on, aligned to the reference from `position` on; backwards on the reverse strand. */
typedef struct {
    const BaseWord *words;
    int64_t position;
    int cycle, count;
} AlignedBlock;

/* The read's letter for a base of the forward strand. */
static char letter_of(const Mapping *read, int base) {
    return (read->reverse ? "TGCA" : "ACGT")[base];
}

/* An ambiguous letter on either side is a mismatch, and a conversion is none. */
static void tally_mismatches(const Mapping *read, AlignedBlock block, uint64_t *mismatches) {
    Mismatches found;
    find_mismatches(block.words, block.position, read->reverse, read->bases + block.cycle, block.count, &found);
    for (int i = 0; i < found.count; i++) {
        int offset = found.offsets[i], cycle = block.cycle + offset;
        int base = base_at(block.words, block.position + (read->reverse ? block.count - 1 - offset : offset));
        int converted = converted_base(read->conversion, base);
        mismatches[cycle] += converted == base || read->bases[cycle] != letter_of(read, converted);
    }
}

/* A bit for each of the 64 bases from `position` on that is `base`. */
static uint64_t places_of(const BaseWord *words, int64_t position, int base) {
    return bases_equal_to(bases_from(words, position), base);
}

/* The forward strand shows the bottom strand's CG backwards, as G after C. */
static void tally_cytosines(Tally *tally, const Mapping *read, AlignedBlock block) {
    bool is_top = read->conversion == CONVERSION_C_TO_T;
    int cytosine = is_top ? BASE_C : BASE_G, guanine = is_top ? BASE_G : BASE_C;
    int64_t step = is_top ? 1 : -1;
    char kept = letter_of(read, cytosine), changed = letter_of(read, converted_base(read->conversion, cytosine));
    Cytosines *of_contig = &tally->contigs[read->contig].outside_cpg;
    for (int done = 0; done < block.count; done += WORD_BASES) {
        int64_t at = block.position + done;
        uint64_t cpg = places_of(block.words, at + step, guanine), chg = places_of(block.words, at + 2 * step, guanine);
        uint64_t sites = places_of(block.words, at, cytosine) & low_bits(min_int(block.count - done, WORD_BASES));
        for (; sites; sites &= sites - 1) {
            int bit = lowest_bit(sites), offset = done + bit;
            int context = cpg >> bit & 1 ? CONTEXT_CPG : chg >> bit & 1 ? CONTEXT_CHG : CONTEXT_CHH;
            char letter = read->bases[block.cycle + (read->reverse ? block.count - 1 - offset : offset)];
            tally->counters.cytosines[context].converted += letter == changed;
            tally->counters.cytosines[context].unconverted += letter == kept;
            of_contig->converted += context != CONTEXT_CPG && letter == changed;
            of_contig->unconverted += context != CONTEXT_CPG && letter == kept;
        }
    }
}

void tally_bases(Tally *tally, const Mapping *read, int mate) {
    const Reference *reference = index_reference(tally->index);
    int64_t position = reference->contigs[read->contig].start + read->position;
    for (int i = 0, offset = 0; read->length > 0 && i < read->cigar_length; i++) {
        uint32_t operation = mapping_operation(read, i);
        int kind = cigar_kind(operation), count = cigar_count(operation);
        if (aligns_bases(kind)) {
            AlignedBlock block = {reference->words, position, read->reverse ? read->length - offset - count : offset,
                                  count};
            tally->counters.aligned_steps[mate][block.cycle]++;
            tally->counters.aligned_steps[mate][block.cycle + count]--;
            if (!read->is_exact)
                tally_mismatches(read, block, tally->counters.mismatches[mate]);
            if (read->conversion != CONVERSION_NONE)
                tally_cytosines(tally, read, block);
        }
        position += bam_cigar_type(kind) & 2 ? count : 0;
        offset += bam_cigar_type(kind) & 1 ? count : 0;
    }
}
