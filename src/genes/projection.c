#include "genes/projection.h"

/* A read that ends so few bases past an exon, with an error among them, isn't spliced there. */
enum { END_SLACK = 3 };

/* A placement. Its offsets count the reference's bases from its start, without the introns. */
typedef struct {
    const uint32_t *cigar;
    int cigar_length;
    int64_t start, middle; /* the second is that of its longest aligned stretch, which a transcript must hold */
    int middle_offset;
    int inner_start, inner_end; /* offsets that leave out the slack */
    int kept_offset, kept_length;
    bool has_kept, reverse;
} ProjectedMate;

static int read_length(const uint32_t *cigar, int cigar_length) {
    int length = 0;
    for (int i = 0; i < cigar_length; i++)
        length += spans_read(cigar_kind(cigar[i])) ? cigar_count(cigar[i]) : 0;
    return length;
}

static KeptBases longest_without_indels(const Placement *placement, const uint32_t *cigars) {
    KeptBases best = {0}, stretch = {0};
    int at = 0;
    for (uint32_t i = placement->cigar; i < placement->cigar + placement->cigar_length; i++) {
        int kind = cigar_kind(cigars[i]), count = cigar_count(cigars[i]);
        at += spans_read(kind) ? count : 0;
        if (aligns_bases(kind))
            stretch.length += count;
        else if (kind != CIGAR_SKIP)
            stretch = (KeptBases){at, 0};
        best = stretch.length > best.length ? stretch : best;
    }
    best.first = placement->reverse ? at - best.first - best.length : best.first;
    return best;
}

static ProjectedMate view_mate(const Placement *placement, const uint32_t *cigars, KeptBases kept,
                               const Reference *reference) {
    ProjectedMate mate = {.cigar = cigars + placement->cigar,
                          .cigar_length = placement->cigar_length,
                          .start = placement_start(placement, reference),
                          .kept_length = kept.length,
                          .reverse = placement->reverse};
    int kept_from = mate.reverse ? read_length(mate.cigar, mate.cigar_length) - kept.first - kept.length : kept.first;
    int offset = 0, first_intron = 0, last_intron = 0;
    int64_t position = mate.start;
    for (int i = 0, at = 0, longest = 0; i < mate.cigar_length; i++) {
        int kind = cigar_kind(mate.cigar[i]), count = cigar_count(mate.cigar[i]);
        if (aligns_bases(kind) && count > longest)
            longest = count, mate.middle = position + count / 2, mate.middle_offset = offset + count / 2;
        if (aligns_bases(kind) && !mate.has_kept && at + count > kept_from && at < kept_from + kept.length)
            mate.has_kept = true, mate.kept_offset = offset + kept_from - at;
        if (kind == CIGAR_SKIP)
            last_intron = offset, first_intron = first_intron ? first_intron : offset;
        at += spans_read(kind) ? count : 0;
        offset += spans_reference(kind) && kind != CIGAR_SKIP ? count : 0;
        position += spans_reference(kind) ? count : 0;
    }
    mate.inner_start = min_int(END_SLACK, (first_intron ? first_intron : offset) - 1);
    mate.inner_end = max_int(offset - END_SLACK, max_int(last_intron, mate.inner_start) + 1);
    return mate;
}

/* Whether the mate lies on the exons, but for the slack, or else they spell all of the reference's bases under it: a
 * read's short end may fit several exons. Its offset 0 is the transcript's base `first`. */
static bool fits_exons(const ProjectedMate *mate, const Reference *reference, const Exon *exon, int64_t first,
                       int length) {
    int64_t skipped = max_int64(0, first), position = mate->start;
    for (; skipped >= exon->end - exon->start; exon++)
        skipped -= exon->end - exon->start;
    int64_t in_exon = exon->start + skipped;
    bool strays = false, differs = false;
    for (int i = 0, offset = 0; i < mate->cigar_length; i++) {
        int kind = cigar_kind(mate->cigar[i]), count = spans_reference(kind) ? cigar_count(mate->cigar[i]) : 0;
        int covered = kind == CIGAR_SKIP ? 0 : count;
        int64_t end = min_int64(covered, length - first - offset);
        for (int64_t at = max_int64(0, -first - offset), step; at < end; at += step, in_exon += step) {
            in_exon = in_exon < exon->end ? in_exon : (++exon)->start;
            bool is_there = position + at == in_exon;
            step = is_there ? min_int64(end - at, exon->end - in_exon) : 1;
            strays |= !is_there && offset + at >= mate->inner_start && offset + at < mate->inner_end;
            differs |= !is_there && base_at(reference->words, position + at) != base_at(reference->words, in_exon);
            if (strays && differs)
                return false;
        }
        position += count, offset += covered;
    }
    return true;
}

/* Where the mate's kept bases start, counting the transcript's exons along the reference; negative when it doesn't fit.
 */
static int64_t project_mate(const ProjectedMate *mate, const Reference *reference, const Exon *exons,
                            const Transcript *transcript) {
    const Exon *exon = exons, *last = exons + transcript->exon_count - 1;
    int64_t first = -mate->middle_offset; /* where the placement starts */
    for (; exon < last && exon->end <= mate->middle; exon++)
        first += exon->end - exon->start;
    first += mate->middle - exon->start;
    bool fits = mate->has_kept && exon->start <= mate->middle && mate->middle < exon->end &&
                first + mate->inner_start >= 0 &&
                first + max_int(mate->inner_end, mate->kept_offset + mate->kept_length) <= transcript->length &&
                fits_exons(mate, reference, exons, first, transcript->length);
    return fits ? first + mate->kept_offset : -1;
}

static bool find_hit(const ProjectedMate *mates, uint32_t count, const Reference *reference, const Genes *genes,
                     uint32_t number, TranscriptHit *hit) {
    const Transcript *transcript = &genes->transcripts[number];
    const Exon *exons = &genes->exons[transcript->first_exon];
    bool flips = transcript->strand == TRANSCRIPT_REVERSE;
    *hit = (TranscriptHit){.transcript = number, .reverse = mates->reverse != flips};
    for (uint32_t i = 0; i < count; i++) {
        int64_t position = transcript->repeats_name ? -1 : project_mate(&mates[i], reference, exons, transcript);
        if (position < 0)
            return false;
        hit->positions[i] = (int32_t)(flips ? transcript->length - position - mates[i].kept_length : position);
    }
    int forward = hit->reverse, reverse = !forward;
    return count == 1 || hit->positions[forward] < hit->positions[reverse] + mates[reverse].kept_length;
}

static bool is_listed(const Buffer *hits, size_t size, const TranscriptHit *hit) {
    for (size_t at = 0; at < size; at += sizeof *hit) {
        const TranscriptHit *other = (const TranscriptHit *)(hits->data + at);
        if (other->transcript == hit->transcript && other->reverse == hit->reverse &&
            other->positions[0] == hit->positions[0] && other->positions[1] == hit->positions[1])
            return true;
    }
    return false;
}

/* `places` has the number of each mate's. */
static bool project_place(const GeneMap *map, const Reference *reference, PlacedFragment fragment, const int places[2],
                          Projection *projection, Error *error) {
    ProjectedMate mates[2] = {0};
    for (uint32_t i = 0; i < fragment.reads; i++)
        mates[i] = view_mate(place_of_read(fragment.results, fragment.first + i, places[i]), fragment.results->cigars,
                             projection->kept[i], reference);
    if (fragment.reads == 2 && mates[0].reverse == mates[1].reverse)
        return true;
    size_t earlier = projection->hits.size;
    uint32_t segment = segment_at(map, mates->middle);
    for (uint32_t i = map->transcripts.starts[segment]; i < map->transcripts.starts[segment + 1]; i++) {
        TranscriptHit hit;
        if (find_hit(mates, fragment.reads, reference, &map->genes, map->transcripts.items[i], &hit) &&
            !is_listed(&projection->hits, earlier, &hit) && !buffer_append(&projection->hits, &hit, sizeof hit, error))
            return false;
    }
    return true;
}

bool project_fragment(const GeneMap *map, const Reference *reference, PlacedFragment fragment, Projection *projection,
                      Error *error) {
    projection->hits.size = 0;
    int counts[2] = {1, 1};
    for (uint32_t i = 0; i < fragment.reads; i++) {
        if (!(counts[i] = count_places(fragment.results, fragment.first + i)))
            return true;
        projection->kept[i] =
            longest_without_indels(primary_of(fragment.results, fragment.first + i), fragment.results->cigars);
    }
    for (int first = 0; first < counts[0]; first++)
        for (int second = 0; second < counts[1]; second++)
            if ((counts[0] != counts[1] || first == second) &&
                !project_place(map, reference, fragment, (int[]){first, second}, projection, error))
                return false;
    return true;
}
