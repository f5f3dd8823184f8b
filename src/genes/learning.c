#include "genes/learning.h"

/* A learned junction draws reads with an overhang of a few bases, so a false one spreads. It needs a flank that chance
 * seldom gives, and more molecules the rarer its kind is among true introns. In animals and plants, about 99 in 100 of
 * those are GT-AG, nearly all the rest GC-AG or AT-AC, and few are longer than 100 kb. */
enum { LEAST_FLANK = 12, LEAST_FLANK_WITHOUT_MOTIF = 25, LONG_INTRON = 100000, MOLECULES_WITHOUT_MOTIF = 3 };

/* At these odds, a fragment that fits the junction and a copy alike is the gene's 19 times in 20 or more. */
enum { ODDS_OVER_COPIES = 20 };

static bool shares_an_end(const JunctionTable *table, const Crossings *seen) {
    for (int side = 0; side < 2; side++) {
        int64_t end = seen->start + (side ? seen->length : 0);
        uint32_t next = first_junction_from(table, side, end);
        if (next < table->count && junction_end(&table->by_side[side].items[next], side) == end)
            return true;
    }
    return false;
}

/* Its reads may also fit elsewhere without an intron, as in a processed pseudogene. */
static bool is_believed(const Crossings *seen, Motif motif, const JunctionTable *annotated) {
    if (!seen->is_located || seen->flank < (motif == MOTIF_OTHER ? LEAST_FLANK_WITHOUT_MOTIF : LEAST_FLANK))
        return false;
    int needed = motif == MOTIF_OTHER ? MOLECULES_WITHOUT_MOTIF : motif <= MOTIF_CT_AC ? 1 : 2;
    needed += seen->length > LONG_INTRON;
    needed -= motif != MOTIF_OTHER && shares_an_end(annotated, seen);
    return popcount64(seen->offsets) >= needed;
}

static uint8_t count_bits(uint32_t number) {
    return (uint8_t)(number ? 32 - __builtin_clz(number) : 0);
}

bool learn_junctions(JunctionTally *tally, const JunctionTable *annotated, const Reference *reference, Buffer *list,
                     Error *error) {
    junction_tally_sort(tally);
    for (size_t i = 0; i < tally->count; i++) {
        const Crossings *seen = &tally->slots[i];
        Junction junction = {.start = seen->start,
                             .length = seen->length,
                             .support = count_bits(seen->unique + seen->multiple),
                             .outnumbers_copies = seen->unique / (seen->lost + 1) >= ODDS_OVER_COPIES};
        bool is_kept = find_junction(annotated, seen->start, seen->length) ||
                       is_believed(seen, intron_motif(reference, seen->start, seen->length), annotated);
        if (is_kept && !buffer_append(list, &junction, sizeof junction, error))
            return false;
    }
    return true;
}
