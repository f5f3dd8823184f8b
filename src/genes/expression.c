#include "genes/expression.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "assignment.h"
#include "batch/bam_record.h"
#include "genes/crossings.h"
#include "record_places.h"
#include "support/counters.h"
#include "support/prefetch.h"

enum {
    CROSSINGS_A_TURN = 1024, /* a thread gathers so many before it takes the lock */
    /* Stranded kits put 95 in 100 fragments or more on one strand. The bounds are nf-core's. */
    FRAGMENTS_TO_JUDGE = 100,
    STRANDED_PERCENT = 80,
    UNSTRANDED_PERCENT = 60,
};

typedef uint64_t CountRow[COUNT_COLUMNS];

/* One thread's. */
typedef struct {
    RnaFigures figures;
    CountRow *rows; /* NULL without genes */
    Buffer crossings, touched;
    KeptResults of_records;
    char apart[CACHE_LINE]; /* from the next thread's */
} ThreadCounts;

struct Expression {
    const GeneMap *map;
    const Index *index;
    const Reference *reference;
    bool with_junctions;
    int threads;
    ThreadCounts *shares; /* the first comes to hold the sum */

    pthread_mutex_t lock; /* guards the rest */
    JunctionTally junctions;
};

static size_t row_count(const Expression *expression) {
    return FIRST_GENE_ROW + (size_t)expression->map->genes.gene_count;
}

Expression *expression_new(const GeneMap *map, const Index *index, bool with_junctions, int threads, Error *error) {
    Expression *expression = allocate_zeroed(1, sizeof *expression, error);
    if (!expression)
        return NULL;
    *expression = (Expression){map,
                               index,
                               index_reference(index),
                               with_junctions,
                               threads,
                               allocate_zeroed((size_t)threads, sizeof(ThreadCounts), error),
                               .lock = PTHREAD_MUTEX_INITIALIZER};
    bool ok = expression->shares != NULL;
    for (int i = 0; ok && has_genes(map) && i < threads; i++)
        ok = (expression->shares[i].rows = allocate_zeroed(row_count(expression), sizeof(CountRow), error)) != NULL;
    if (ok)
        return expression;
    expression_free(expression);
    return NULL;
}

void expression_free(Expression *expression) {
    if (!expression)
        return;
    for (int i = 0; expression->shares && i < expression->threads; i++) {
        ThreadCounts *share = &expression->shares[i];
        free(share->rows);
        buffer_free(&share->crossings);
        buffer_free(&share->touched);
        kept_results_free(&share->of_records);
    }
    free(expression->shares);
    junction_tally_free(&expression->junctions);
    free(expression);
}

static bool hand_in_crossings(Expression *expression, ThreadCounts *share, Error *error) {
    pthread_mutex_lock(&expression->lock);
    bool ok = junction_tally_add(&expression->junctions, &share->crossings, error);
    pthread_mutex_unlock(&expression->lock);
    share->crossings.size = 0;
    return ok;
}

static bool count_for_gene(const Expression *expression, ThreadCounts *share, PlacedFragment fragment, Error *error) {
    Assignment assignment;
    if (!assign_fragment(expression->map, expression->reference, fragment, &share->touched, &assignment, error))
        return false;
    const uint32_t *rows = assignment.rows;
    for (int column = 0; column < COUNT_COLUMNS; column++)
        share->rows[rows[column]][column]++;
    for (int kind = 0; kind < REGION_KINDS; kind++)
        share->figures.bases[kind] += assignment.bases[kind];
    share->figures.sense += rows[COUNT_FORWARD] >= FIRST_GENE_ROW && rows[COUNT_REVERSE] == ROW_NO_FEATURE;
    share->figures.antisense += rows[COUNT_REVERSE] >= FIRST_GENE_ROW && rows[COUNT_FORWARD] == ROW_NO_FEATURE;
    return true;
}

static void count_strand_of_introns(const Expression *expression, RnaFigures *figures, PlacedFragment fragment) {
    for (uint32_t mate = 0; mate < fragment.reads; mate++) {
        const Placement *placement = primary_of(fragment.results, fragment.first + mate);
        TranscriptStrand strand = placement ? placement_strand(placement, fragment.results->cigars,
                                                               &expression->map->junctions.table, expression->reference)
                                            : TRANSCRIPT_UNKNOWN;
        if (strand != TRANSCRIPT_UNKNOWN) {
            bool is_on_strand = placement->reverse == (strand == TRANSCRIPT_REVERSE);
            ++*(is_on_strand == (mate == 0) ? &figures->sense : &figures->antisense);
            return;
        }
    }
}

static bool add_fragment(Expression *expression, int thread, PlacedFragment fragment, Error *error) {
    ThreadCounts *share = &expression->shares[thread];
    RnaFigures *figures = &share->figures;
    int places = count_fragment_places(fragment);
    ++*(places == 0 ? &figures->unmapped : places == 1 ? &figures->unique : &figures->multiple);
    if (places == 1 && !share->rows)
        count_strand_of_introns(expression, figures, fragment);
    if (places == 1 && share->rows && !count_for_gene(expression, share, fragment, error))
        return false;
    return !expression->with_junctions || (list_crossings(fragment, expression->reference, &share->crossings, error) &&
                                           (share->crossings.size < CROSSINGS_A_TURN * sizeof(Crossings) ||
                                            hand_in_crossings(expression, share, error)));
}

bool expression_add_slice(Expression *expression, int thread, const ReadBatch *batch, const BatchResults *results,
                          ReadSlice slice, Error *error) {
    for (uint32_t first = slice.first; first < slice.end; first++)
        if (mate_offset(batch, first) >= 0 &&
            !add_fragment(expression, thread, fragment_from(batch, results, first), error))
            return false;
    return true;
}

bool expression_add_records(Expression *expression, int thread, const char *records, size_t size, bool has_mates,
                            Error *error) {
    KeptResults *kept = &expression->shares[thread].of_records;
    for (const char *end = records + size; records < end && record_is_primary(records);) {
        if (!take_fragment(&records, end, has_mates, kept, error))
            return false;
        BatchResults results = kept_results(kept);
        if (!add_fragment(expression, thread, (PlacedFragment){&results, 0, 2}, error))
            return false;
    }
    return true;
}

static void count_splices(const Expression *expression, RnaFigures *figures) {
    for (size_t i = 0; i < expression->junctions.count; i++) {
        const Crossings *seen = &expression->junctions.slots[i];
        Motif motif = intron_motif(expression->reference, seen->start, seen->length);
        bool is_annotated = find_junction(&expression->map->junctions.table, seen->start, seen->length);
        figures->splices[motif == MOTIF_OTHER ? SPLICE_OTHER : (motif - MOTIF_GT_AG) / 2] += seen->unique;
        figures->annotated_splices += is_annotated ? seen->unique : 0;
        figures->junctions += seen->unique > 0;
        figures->annotated_junctions += seen->unique > 0 && is_annotated;
    }
}

bool expression_finish(Expression *expression, Error *error) {
    ThreadCounts *sum = expression->shares;
    for (ThreadCounts *share = sum; share < sum + expression->threads; share++) {
        if (!hand_in_crossings(expression, share, error))
            return false;
        if (share > sum)
            add_counters(&sum->figures, &share->figures, sizeof share->figures);
        if (share > sum && share->rows)
            add_counters(sum->rows, share->rows, row_count(expression) * sizeof(CountRow));
    }
    junction_tally_sort(&expression->junctions);
    count_splices(expression, &sum->figures);
    return true;
}

const RnaFigures *expression_figures(const Expression *expression) {
    return &expression->shares->figures;
}

Strandedness infer_strandedness(const RnaFigures *figures) {
    uint64_t all = figures->sense + figures->antisense;
    bool is_forward = figures->sense > figures->antisense;
    uint64_t most = is_forward ? figures->sense : figures->antisense;
    if (all < FRAGMENTS_TO_JUDGE)
        return STRANDEDNESS_UNKNOWN;
    if (100 * most >= STRANDED_PERCENT * all)
        return is_forward ? STRANDEDNESS_FORWARD : STRANDEDNESS_REVERSE;
    return 100 * most <= UNSTRANDED_PERCENT * all ? STRANDEDNESS_NONE : STRANDEDNESS_MIXED;
}

const char *strandedness_name(Strandedness strandedness) {
    static const char *const NAMES[] = {"unknown", "unstranded", "forward", "reverse", "mixed"};
    return NAMES[strandedness];
}

static void print_row(FILE *file, const char *name, const CountRow row) {
    (void)fprintf(file, "%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n", name, row[0], row[1], row[2]);
}

void print_gene_counts(FILE *file, const Expression *expression) {
    const ThreadCounts *sum = expression->shares;
    const Genes *genes = &expression->map->genes;
    uint64_t unmapped = sum->figures.unmapped, multiple = sum->figures.multiple;
    print_row(file, "N_unmapped", (CountRow){unmapped, unmapped, unmapped});
    print_row(file, "N_multimapping", (CountRow){multiple, multiple, multiple});
    print_row(file, "N_noFeature", sum->rows[ROW_NO_FEATURE]);
    print_row(file, "N_ambiguous", sum->rows[ROW_AMBIGUOUS]);
    for (uint32_t gene = 0; gene < genes->gene_count; gene++)
        print_row(file, genes->names + genes->gene_names[gene], sum->rows[FIRST_GENE_ROW + gene]);
}

void print_junction_counts(FILE *file, const Expression *expression) {
    const Reference *reference = expression->reference;
    const JunctionTable *annotated = &expression->map->junctions.table;
    uint32_t contig = 0;
    for (size_t i = 0; i < expression->junctions.count; i++) {
        const Crossings *seen = &expression->junctions.slots[i];
        while (contig + 1 < reference->contig_count && reference->contigs[contig + 1].start <= seen->start)
            contig++;
        int64_t before = seen->start - reference->contigs[contig].start;
        (void)fprintf(file, "%s\t%" PRId64 "\t%" PRId64 "\t%d\t%d\t%d\t%u\t%u\t%d\n",
                      index_contig_name(expression->index, contig), before + 1, before + seen->length,
                      (int)intron_strand(annotated, reference, seen->start, seen->length),
                      (int)intron_motif(reference, seen->start, seen->length),
                      find_junction(annotated, seen->start, seen->length) != NULL, seen->unique, seen->multiple,
                      seen->overhang);
    }
}
