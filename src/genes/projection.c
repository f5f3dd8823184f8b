#include "genes/projection.h"

/* An intron's first bases often equal the next exon's, and a read that ends in those isn't spliced there. */
enum { END_SLACK = 3 };

/* A placement, and the first of its kept bases, counted along the reference. */
typedef struct {
    const uint32_t *cigar;
    int cigar_length;
    int64_t start, inner_start, inner_end; /* the last two leave out the slack */
    int kept_from, kept_length;
    bool reverse;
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
    const uint32_t *cigar = cigars + placement->cigar;
    int64_t start = placement_start(placement, reference), end = start, first_end = 0, last_start = start;
    for (int i = 0; i < placement->cigar_length; i++) {
        int kind = cigar_kind(cigar[i]);
        first_end = kind == CIGAR_SKIP && !first_end ? end : first_end;
        end += spans_reference(kind) ? cigar_count(cigar[i]) : 0;
        last_start = kind == CIGAR_SKIP ? end : last_start;
    }
    int64_t inner_start = min_int64(start + END_SLACK, (first_end ? first_end : end) - 1);
    return (ProjectedMate){cigar,
                           placement->cigar_length,
                           start,
                           inner_start,
                           max_int64(end - END_SLACK, max_int64(last_start, inner_start) + 1),
                           placement->reverse ? read_length(cigar, placement->cigar_length) - kept.first - kept.length
                                              : kept.first,
                           kept.length,
                           placement->reverse};
}

/* Where the mate's kept bases start, counting the transcript's exons along the reference; negative when it doesn't fit.
 */
static int64_t project_mate(const ProjectedMate *mate, const Genes *genes, const Transcript *transcript) {
    const Exon *exon = &genes->exons[transcript->first_exon], *last = exon + transcript->exon_count - 1;
    int64_t before = 0; /* the bases of the exons before `exon` */
    for (; exon < last && exon->end <= mate->inner_start; exon++)
        before += exon->end - exon->start;
    if (mate->inner_start < exon->start)
        return -1;
    int64_t position = mate->start, found = -1;
    bool is_found = false;
    for (int i = 0, at = 0; i < mate->cigar_length; i++) {
        int kind = cigar_kind(mate->cigar[i]), count = cigar_count(mate->cigar[i]);
        if (kind == CIGAR_SKIP) {
            if (exon == last || position != exon->end || position + count != exon[1].start)
                return -1;
            before += exon->end - exon->start;
            exon++;
        } else if (aligns_bases(kind) && !is_found && at + count > mate->kept_from &&
                   at < mate->kept_from + mate->kept_length) {
            found = before + position - exon->start + mate->kept_from - at;
            is_found = true;
        }
        at += spans_read(kind) ? count : 0;
        position += spans_reference(kind) ? count : 0;
    }
    return mate->inner_end <= exon->end && found + mate->kept_length <= transcript->length ? found : -1;
}

static bool find_hit(const ProjectedMate *mates, uint32_t count, const Genes *genes, uint32_t number,
                     TranscriptHit *hit) {
    const Transcript *transcript = &genes->transcripts[number];
    bool flips = transcript->strand == TRANSCRIPT_REVERSE;
    *hit = (TranscriptHit){.transcript = number, .reverse = mates->reverse != flips};
    for (uint32_t i = 0; i < count; i++) {
        int64_t position = transcript->repeats_name ? -1 : project_mate(&mates[i], genes, transcript);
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
    uint32_t segment = segment_at(map, mates->inner_start);
    for (uint32_t i = map->transcripts.starts[segment]; i < map->transcripts.starts[segment + 1]; i++) {
        TranscriptHit hit;
        if (find_hit(mates, fragment.reads, &map->genes, map->transcripts.items[i], &hit) &&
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
