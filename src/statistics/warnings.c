#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "statistics/statistics.h"
#include "support/log.h"

enum {
    MIN_READS = 100,         /* fewer say little of a library */
    LOW_PERCENT = 70,        /* mapped or proper; another strain of a bacterium still maps about 90% */
    ADAPTER_PERCENT = 10,    /* a well-sized library has a few */
    INTERGENIC_PERCENT = 30, /* of RNA-seq's bases; usual libraries have up to about 15 */
    MULTIPLE_PERCENT = 40,   /* of its fragments; usual libraries have 5 to 20 */
    SHORT_PERCENT = 10,      /* trimming leaves a few */
    SHORT_CONTIG = 10000,    /* in longer ones, few pairs of any usual library reach past an end */
    MIN_DRAFT_CONTIGS = 10,  /* a virus has fewer segments */
    PBAT_PERCENT =
        25, /* mapped; the wrong one of the two directions leaves next to none, and half of a mixed library */
};

const char *const ORIENTATION_NAMES[ORIENTATIONS] = {"FR", "RF", "FF"};

__attribute__((format(printf, 2, 3))) static void warn(Warnings *warnings, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(warnings->texts[warnings->count++], sizeof *warnings->texts, format, arguments);
    va_end(arguments);
}

/* The contigs' mean length if most of the reference is in many short ones, as a draft assembly is; else 0. */
static int64_t draft_contig_length(const Reference *reference) {
    int64_t all = 0, in_short = 0;
    for (const Contig *contig = reference->contigs; contig < reference->contigs + reference->contig_count; contig++) {
        all += contig->length;
        in_short += contig->length < SHORT_CONTIG ? contig->length : 0;
    }
    return reference->contig_count >= MIN_DRAFT_CONTIGS && 2 * in_short > all ? all / reference->contig_count : 0;
}

/* What the unmapped reads' letters say of bisulfite that the options don't; or NULL. */
static const char *find_bisulfite_advice(const Counters *counters, Assay assay) {
    bool few_mapped = percent(counters->mapped, counters->reads) < PBAT_PERCENT;
    uint64_t treated = counters->look_treated, complement = counters->look_like_complement;
    if (!assay.expects_treated && !assay.expects_complement && 2 * (treated + complement) > counters->unmapped_first)
        return 4 * complement < treated   ? "lack C, as after bisulfite or EM-seq; add --bisulfite"
               : 4 * treated < complement ? "lack G, as in a PBAT library; add --bisulfite --pbat"
                                          : "lack C or G, as after bisulfite; add --bisulfite --non-directional";
    if (!assay.expects_complement && 2 * complement > counters->unmapped_first)
        return few_mapped ? "lack G, as in a PBAT library; add --pbat, or --non-directional"
                          : "lack G, so the library isn't directional; add --non-directional";
    if (!assay.expects_treated && 2 * treated > counters->unmapped_first)
        return few_mapped ? "lack C, as in a directional library; leave out --pbat"
                          : "lack C, so the library has both directions; use --non-directional for --pbat";
    return NULL;
}

static void warn_of_few_mapped(const RunFacts *facts, Warnings *warnings) {
    const Counters *counters = &facts->tally->counters;
    double mapped = percent(counters->mapped, counters->reads);
    const char *advice = find_bisulfite_advice(counters, facts->assay);
    bool are_tails = 2 * counters->trimmed_unmapped > counters->reads - counters->mapped;
    int64_t contig_length = draft_contig_length(index_reference(facts->tally->index));
    if (advice)
        warn(warnings, "only %.1f%% of the reads mapped, and most of the others %s", mapped, advice);
    else if (contig_length && !are_tails)
        warn(warnings,
             "only %.1f%% of the reads mapped; the reference is in short contigs (%" PRId64 " bases on average), so it "
             "may lack much of the sample, as a draft assembly does",
             mapped, contig_length);
    else
        warn(warnings,
             "only %.1f%% of the reads mapped; is this the right genome, and are the reads free of contamination%s?",
             mapped, are_tails ? ", adapter dimers and poly-G" : "");
}

static void warn_of_few_proper(const Tally *tally, bool is_rna, Warnings *warnings) {
    const Counters *counters = &tally->counters;
    double proper = percent(counters->proper, counters->both_mapped);
    int64_t contig_length = draft_contig_length(index_reference(tally->index));
    if (contig_length && 2 * counters->mate_elsewhere > counters->both_mapped - counters->proper)
        warn(
            warnings,
            "only %.1f%% of the pairs with both mates mapped are proper, and most of the others span two contigs; that "
            "is usual for a draft assembly, and these contigs are short (%" PRId64 " bases on average)",
            proper, contig_length);
    else
        warn(warnings,
             "only %.1f%% of the pairs with both mates mapped are proper; check the insert size, and that the "
             "files belong together%s",
             proper, is_rna ? "" : "; for Hi-C, use --preset hic, and for RNA-seq, --preset rna");
}

static void check_pairs(const RunFacts *facts, Orientation expected, Warnings *warnings) {
    const Tally *tally = facts->tally;
    const Counters *counters = &tally->counters;
    static const char *const MEANINGS[] = {"inward", "outward, as in a mate-pair library", "the same way"};
    uint64_t near = 0;
    Orientation usual = expected;
    for (int orientation = 0; orientation < ORIENTATIONS; orientation++) {
        near += counters->orientations[orientation];
        usual = counters->orientations[orientation] > counters->orientations[usual] ? (Orientation)orientation : usual;
    }
    if (usual != expected && 2 * near >= MIN_READS)
        warn(warnings,
             "%.1f%% of nearby mates have the orientation %s (they face %s), not %s; if that is meant, say so "
             "with --orientation",
             percent(counters->orientations[usual], near), ORIENTATION_NAMES[usual], MEANINGS[usual],
             ORIENTATION_NAMES[expected]);
    else if (counters->both_mapped >= MIN_READS && percent(counters->proper, counters->both_mapped) < LOW_PERCENT)
        warn_of_few_proper(tally, facts->assay.is_rna, warnings);
}

static void check_inputs(const RunFacts *facts, Warnings *warnings) {
    int empty = 0;
    for (const InputFacts *input = facts->inputs; input < facts->inputs + facts->input_count; input++)
        if (input->is_empty && ++empty <= MAX_NAMED_EMPTY_INPUTS)
            warn(warnings, "there are no reads in %.450s%s%.450s; check the step that made the input",
                 strcmp(input->paths[0], "-") == 0 ? "standard input" : input->paths[0], input->paths[1] ? " and " : "",
                 input->paths[1] ? input->paths[1] : "");
    if (empty > MAX_NAMED_EMPTY_INPUTS)
        warn(warnings, "there are no reads in %d more of the inputs", empty - MAX_NAMED_EMPTY_INPUTS);
}

/* Returns how many reads are unmapped, and would score below -T even if every base matched. */
static uint64_t check_short_reads(const Counters *counters, ScoreThreshold threshold, Warnings *warnings) {
    int longest = 0;
    uint64_t count = 0;
    for (int length = 0; length <= MAX_READ_LENGTH && length < threshold.shortest_read; length++) {
        count += counters->unmapped_lengths[length];
        longest = counters->unmapped_lengths[length] ? length : longest;
    }
    if (percent(count, counters->reads) > SHORT_PERCENT && (counters->reads >= MIN_READS || count == counters->reads))
        warn(warnings,
             "%.1f%% of the reads are unmapped and have at most %d base%s, too short to reach %s-T %d; lower -T, or "
             "check the trimming",
             percent(count, counters->reads), longest, plural(longest),
             threshold.min_score == USUAL_MIN_SCORE ? "the default " : "", threshold.min_score);
    return count;
}

static void check_rna(const RnaFigures *rna, Warnings *warnings) {
    double multiple = percent(rna->multiple, rna->unique + rna->multiple);
    double intergenic = percent(rna->bases[BETWEEN_GENES], placed_bases(rna));
    if (rna->multiple >= MIN_READS && multiple > MULTIPLE_PERCENT)
        warn(warnings,
             "%.1f%% of the mapped fragments have several places, and count for no gene; is much of the library "
             "ribosomal RNA, or does the reference have ALT contigs or patches?",
             multiple);
    if (rna->unique >= MIN_READS && intergenic > INTERGENIC_PERCENT)
        warn(warnings,
             "%.1f%% of the unique fragments' bases lie between genes; the library may hold genomic DNA, or the "
             "annotation may be incomplete or for another assembly",
             intergenic);
    if (infer_strandedness(rna) == STRANDEDNESS_MIXED)
        warn(warnings,
             "read 1 is on the transcript's strand in %.1f%% of the fragments, so the library is neither stranded "
             "nor unstranded; it may hold genomic DNA, or lanes from different kits",
             percent(rna->sense, rna->sense + rna->antisense));
}

/* The fragments of a much expressed gene share their ends by chance. */
static void check_marking(const DuplicateCounts *counts, bool is_rna, Warnings *warnings) {
    LibraryCounts totals = duplicate_totals(counts);
    uint64_t examined = totals.pairs + totals.unpaired_reads;
    bool in_names = counts->unused_umis == UNUSED_UMIS_IN_NAMES;
    if (counts->unused_umis)
        warn(warnings,
             "the reads have UMIs in their %s, and were marked without them, so different molecules count as "
             "duplicates; add --umi %s",
             in_names ? "names" : "RX tags", in_names ? "name" : "tag");
    else if (!is_rna && !counts->has_umis && examined >= MIN_READS && 2 * counts->in_deep_sets > examined)
        warn(warnings,
             "%.1f%% of the mapped reads share their ends with %d others or more, as amplicons do, so different "
             "molecules may be marked as duplicates; add --umi if there are UMIs, or else use --sort for --markdup",
             percent(counts->in_deep_sets, examined), DEEP_SET - 1);
}

Warnings find_warnings(const RunFacts *facts, const Orientation *expected) {
    const Counters *counters = &facts->tally->counters;
    Warnings warnings = {0};
    check_inputs(facts, &warnings);
    if (counters->too_long)
        warn(&warnings,
             "%" PRIu64 " read%s longer than the limit of %d bases %s left whole and unmapped; trim such reads, or use "
             "a long-read aligner",
             counters->too_long, plural(counters->too_long), MAX_READ_LENGTH, counters->too_long == 1 ? "is" : "are");
    uint64_t mappable = counters->reads - counters->too_long - check_short_reads(counters, facts->threshold, &warnings);
    if (facts->duplicates)
        check_marking(facts->duplicates, facts->assay.is_rna, &warnings);
    if (facts->assay.is_mostly_foreign)
        return warnings;
    if (mappable >= MIN_READS && percent(counters->mapped, mappable) < LOW_PERCENT)
        warn_of_few_mapped(facts, &warnings);
    if (expected)
        check_pairs(facts, *expected, &warnings);
    if (facts->rna)
        check_rna(facts->rna, &warnings);
    if (!facts->assay.has_short_molecules && !facts->assay.is_rna && counters->mapped >= MIN_READS &&
        percent(counters->read_through, counters->mapped) > ADAPTER_PERCENT)
        warn(&warnings,
             "%.1f%% of the mapped reads run on into the adapter, as their inserts are shorter than the reads; "
             "those ends are soft-clipped%s",
             percent(counters->read_through, counters->mapped),
             2 * counters->trimmed_adapter < counters->read_through ? ", and --trim may map more" : "");
    return warnings;
}
