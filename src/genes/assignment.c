#include "assignment.h"

typedef struct {
    uint32_t gene;
    uint8_t mates[COUNT_COLUMNS]; /* a bit for each that touches it, on the column's strand */
} TouchedGene;

/* One mate's walk. */
typedef struct {
    const GeneMap *map;
    Buffer *touched;
    Assignment *assignment;
    uint8_t mate_bit;
    TranscriptStrand strand; /* read 1's own, and the opposite of read 2's */
} MateWalk;

static bool touch(const MateWalk *walk, uint32_t item, Error *error) {
    TouchedGene fresh = {.gene = item >> STRAND_BITS};
    size_t at = 0;
    while (at < walk->touched->size && ((TouchedGene *)(walk->touched->data + at))->gene != fresh.gene)
        at += sizeof fresh;
    if (at == walk->touched->size && !buffer_append(walk->touched, &fresh, sizeof fresh, error))
        return false;
    uint8_t *mates = ((TouchedGene *)(walk->touched->data + at))->mates;
    TranscriptStrand strand = item & ((1 << STRAND_BITS) - 1);
    mates[COUNT_UNSTRANDED] |= walk->mate_bit;
    mates[COUNT_FORWARD] |= strand == TRANSCRIPT_UNKNOWN || strand == walk->strand ? walk->mate_bit : 0;
    mates[COUNT_REVERSE] |= strand != walk->strand ? walk->mate_bit : 0;
    return true;
}

static bool walk_block(const MateWalk *walk, int64_t start, int64_t end, Error *error) {
    const GeneMap *map = walk->map;
    for (uint32_t segment = segment_at(map, start); map->bounds[segment] < end; segment++) {
        uint32_t first = map->gene_strands.starts[segment], past = map->gene_strands.starts[segment + 1];
        RegionKind kind = first < past ? IN_EXON : map->is_in_transcript[segment] ? IN_INTRON : BETWEEN_GENES;
        walk->assignment->bases[kind] +=
            (uint32_t)(min_int64(end, map->bounds[segment + 1]) - max_int64(start, map->bounds[segment]));
        for (uint32_t i = first; i < past; i++)
            if (!touch(walk, map->gene_strands.items[i], error))
                return false;
    }
    return true;
}

static uint32_t choose_row(const Buffer *touched, int column) {
    const TouchedGene *genes = (const TouchedGene *)touched->data;
    uint32_t row = ROW_NO_FEATURE;
    int most = 0;
    for (size_t i = 0; i < touched->size / sizeof *genes; i++) {
        int mates = popcount64(genes[i].mates[column]);
        row = mates > most ? FIRST_GENE_ROW + genes[i].gene : mates == most && mates > 0 ? ROW_AMBIGUOUS : row;
        most = max_int(most, mates);
    }
    return row;
}

bool assign_fragment(const GeneMap *map, const Reference *reference, PlacedFragment fragment, Buffer *touched,
                     Assignment *assignment, Error *error) {
    *assignment = (Assignment){0};
    touched->size = 0;
    for (uint32_t mate = 0; mate < fragment.reads; mate++) {
        const Placement *placement = primary_of(fragment.results, fragment.first + mate);
        if (!placement)
            continue;
        MateWalk walk = {map, touched, assignment, (uint8_t)(1 << mate),
                         placement->reverse == (mate == 1) ? TRANSCRIPT_FORWARD : TRANSCRIPT_REVERSE};
        const uint32_t *cigar = fragment.results->cigars + placement->cigar;
        int64_t position = placement_start(placement, reference);
        for (int i = 0; i < placement->cigar_length; i++) {
            int kind = cigar_kind(cigar[i]), count = cigar_count(cigar[i]);
            if (aligns_bases(kind) && !walk_block(&walk, position, position + count, error))
                return false;
            position += spans_reference(kind) ? count : 0;
        }
    }
    for (int column = 0; column < COUNT_COLUMNS; column++)
        assignment->rows[column] = choose_row(touched, column);
    return true;
}
