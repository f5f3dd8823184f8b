#include "genes/gene_map.h"

#include <stdlib.h>

#include "bucket_order.h"
#include "support/log.h"
#include "support/parallel.h"

/* About 99 in 100 of a true annotation's introns have a splice motif, and 2 in 100 at random places. */
enum { JUNCTIONS_TO_JUDGE = 20, LEAST_MOTIF_PERCENT = 50 };

static bool find_junctions(GeneMap *map, const Reference *reference, Error *error) {
    Buffer list = {0};
    bool ok =
        genes_list_junctions(&map->genes, &list, error) && junction_set_build(&map->junctions, &list, reference, error);
    buffer_free(&list);
    return ok;
}

static void check_motifs(const JunctionTable *table, const Reference *reference, const char *path) {
    uint64_t with_motif = 0;
    for (uint32_t i = 0; i < table->count; i++) {
        const Junction *junction = &table->by_side[0].items[i];
        with_motif += intron_motif(reference, junction->start, junction->length) != MOTIF_OTHER;
    }
    if (table->count >= JUNCTIONS_TO_JUDGE && 100 * with_motif < LEAST_MOTIF_PERCENT * (uint64_t)table->count)
        log_warning("only %.0f%% of the introns in %s have a splice motif; is it for another assembly?",
                    100.0 * (double)with_motif / table->count, path);
}

static int compare_positions(const void *first, const void *second) {
    return (*(const int64_t *)first > *(const int64_t *)second) - (*(const int64_t *)first < *(const int64_t *)second);
}

static size_t bin_of_position(const void *position) {
    return (size_t)(*(const int64_t *)position >> JUNCTION_BIN_SHIFT);
}

static bool cut_segments(GeneMap *map, const Reference *reference, Error *error) {
    size_t count = 0, bin_count = (size_t)(reference->length >> JUNCTION_BIN_SHIFT) + 2;
    int64_t *bounds = map->bounds = allocate_zeroed(2 * (size_t)map->genes.exon_count + 2, sizeof *bounds, error);
    if (!bounds || !(map->bins = allocate_zeroed(bin_count, sizeof *map->bins, error)))
        return false;
    bounds[count++] = 0;
    for (uint32_t i = 0; i < map->genes.exon_count; i++) {
        bounds[count++] = map->genes.exons[i].start;
        bounds[count++] = map->genes.exons[i].end;
    }
    if (!sort_by_buckets(bounds, count, (BucketOrder){sizeof *bounds, bin_count, bin_of_position, compare_positions},
                         error))
        return false;
    bounds[count++] = INT64_MAX;
    for (size_t i = 1; i < count; i++)
        if (bounds[i] != bounds[map->segment_count])
            bounds[++map->segment_count] = bounds[i];
    uint32_t segment = 0;
    for (size_t bin = 0; bin < bin_count; bin++) {
        while (bounds[segment + 1] <= (int64_t)bin << JUNCTION_BIN_SHIFT)
            segment++;
        map->bins[bin] = segment;
    }
    return true;
}

uint32_t segment_at(const GeneMap *map, int64_t position) {
    uint32_t first = map->bins[position >> JUNCTION_BIN_SHIFT], last = map->bins[(position >> JUNCTION_BIN_SHIFT) + 1];
    while (first < last) {
        uint32_t middle = last - (last - first) / 2;
        if (map->bounds[middle] <= position)
            first = middle;
        else
            last = middle - 1;
    }
    return first;
}

/* Without `items`, counts each segment's transcripts in `ends`. With them, fills each list from its end. */
static void visit_exons(const GeneMap *map, uint32_t *ends, uint32_t *items) {
    for (uint32_t number = map->genes.transcript_count; number-- > 0;) {
        const Transcript *transcript = &map->genes.transcripts[number];
        const Exon *first = &map->genes.exons[transcript->first_exon];
        for (const Exon *exon = first; exon < first + transcript->exon_count; exon++)
            for (uint32_t segment = segment_at(map, exon->start); map->bounds[segment] < exon->end; segment++)
                if (items)
                    items[--ends[segment]] = number;
                else
                    ends[segment]++;
    }
}

static bool list_transcripts(GeneMap *map, Error *error) {
    SegmentLists *lists = &map->transcripts;
    if (!(lists->starts = allocate_zeroed((size_t)map->segment_count + 1, sizeof(uint32_t), error)))
        return false;
    visit_exons(map, lists->starts, NULL);
    uint64_t total = 0;
    for (uint32_t segment = 0; segment <= map->segment_count; segment++)
        lists->starts[segment] = (uint32_t)(total += lists->starts[segment]);
    if (total > INT32_MAX)
        return FAIL(error, "too many of the annotation's transcripts overlap; remove the redundant ones");
    if (!(lists->items = allocate_zeroed(total, sizeof(uint32_t), error)))
        return false;
    visit_exons(map, lists->starts, lists->items);
    return true;
}

static bool list_genes(GeneMap *map, Error *error) {
    const SegmentLists *transcripts = &map->transcripts;
    SegmentLists *lists = &map->gene_strands;
    if (!(lists->starts = allocate_zeroed((size_t)map->segment_count + 1, sizeof(uint32_t), error)) ||
        !(lists->items = allocate_zeroed(transcripts->starts[map->segment_count], sizeof(uint32_t), error)))
        return false;
    for (uint32_t segment = 0, end = 0; segment < map->segment_count; lists->starts[++segment] = end)
        for (uint32_t i = transcripts->starts[segment]; i < transcripts->starts[segment + 1]; i++) {
            const Transcript *transcript = &map->genes.transcripts[transcripts->items[i]];
            uint32_t item = transcript->gene << STRAND_BITS | transcript->strand, at = lists->starts[segment];
            while (at < end && lists->items[at] != item)
                at++;
            if (at == end)
                lists->items[end++] = item;
        }
    return true;
}

static bool mark_transcripts(GeneMap *map, Error *error) {
    int32_t *steps = allocate_zeroed(map->segment_count, sizeof *steps, error);
    bool ok = steps && (map->is_in_transcript = allocate_zeroed(map->segment_count, sizeof(bool), error));
    for (uint32_t i = 0; ok && i < map->genes.transcript_count; i++) {
        const Transcript *transcript = &map->genes.transcripts[i];
        const Exon *exons = &map->genes.exons[transcript->first_exon];
        steps[segment_at(map, exons->start)]++;
        steps[segment_at(map, exons[transcript->exon_count - 1].end)]--;
    }
    int32_t depth = 0;
    for (uint32_t segment = 0; ok && segment < map->segment_count; segment++)
        map->is_in_transcript[segment] = (depth += steps[segment]) > 0;
    free(steps);
    return ok;
}

enum { ARRANGE_JUNCTIONS, ARRANGE_SEGMENTS, ARRANGING_TASKS };

typedef struct {
    GeneMap *map;
    const Reference *reference;
} Arranging;

static bool arrange(void *context, size_t task, int thread, Error *error) {
    (void)thread;
    const Arranging *arranging = context;
    GeneMap *map = arranging->map;
    if (task == ARRANGE_JUNCTIONS)
        return find_junctions(map, arranging->reference, error);
    return cut_segments(map, arranging->reference, error) && list_transcripts(map, error) && list_genes(map, error) &&
           mark_transcripts(map, error);
}

bool gene_map_open(GeneMap *map, const char *path, const Index *index, int threads, Error *error) {
    *map = (GeneMap){0};
    const Reference *reference = index_reference(index);
    const Genes *genes = &map->genes;
    if (!genes_read(&map->genes, path, index, threads, error) ||
        !parallel_for(min_int(threads, ARRANGING_TASKS), ARRANGING_TASKS, arrange, &(Arranging){map, reference}, error))
        return false;
    const JunctionTable *table = &map->junctions.table;
    log_info("annotation: %u gene%s, %u transcript%s and %u junction%s", genes->gene_count, plural(genes->gene_count),
             genes->transcript_count, plural(genes->transcript_count), table->count, plural(table->count));
    check_motifs(table, reference, path);
    return true;
}

void gene_map_free(GeneMap *map) {
    genes_free(&map->genes);
    junction_set_free(&map->junctions);
    void *arrays[] = {map->bounds,
                      map->bins,
                      map->is_in_transcript,
                      map->transcripts.starts,
                      map->transcripts.items,
                      map->gene_strands.starts,
                      map->gene_strands.items};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    *map = (GeneMap){0};
}
