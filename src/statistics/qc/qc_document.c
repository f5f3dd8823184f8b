/* QC's keys in the JSON of --stats, and the table of targets. Both are a public interface: see docs/statistics.md. */
#include <inttypes.h>
#include <math.h>

#include "../figures.h"
#include "depth_figures.h"
#include "qc_state.h"

enum { MAX_LISTED_DEPTH = 10000 };

static void print_yield(Json *json, const YieldCounts *counts) {
    json_count(json, "reads", counts->reads);
    json_count(json, "bases", counts->bases);
    json_count(json, "q20_bases", counts->q20_bases);
    json_count(json, "q30_bases", counts->q30_bases);
    json_real(json, "q30_share", ratio(counts->q30_bases, counts->rated_bases));
    json_real(json, "gc_share", ratio(counts->gc_bases, counts->bases));
    json_counts(json, "gc_histogram", counts->gc_reads, PERCENTS);
    json_open(json, "quality_by_cycle", '{');
    for (int mate = 0; mate < 2; mate++) {
        double means[MAX_READ_LENGTH];
        json_reals(json, mate ? "read2" : "read1", means, mean_qualities(counts, mate, means));
    }
    json_close(json, '}');
}

static void print_read_groups(Json *json, const Yield *yield) {
    static const YieldCounts NONE;
    json_open(json, "yield", '{');
    print_yield(json, &yield->total);
    json_close(json, '}');
    json_open(json, "read_groups", '[');
    for (size_t group = 0; group <= yield->table.count; group++) {
        if (!yield->table.lines[group].id && !yield->groups[group])
            continue;
        json_open(json, NULL, '{');
        json_text(json, "id", yield->table.lines[group].id);
        print_yield(json, yield->groups[group] ? yield->groups[group] : &NONE);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void print_depth(Json *json, const Coverage *coverage, Territory territory) {
    json_count(json, "territory", coverage->bases[territory]);
    json_count(json, "counted_bases", coverage->counts.sums[territory]);
    json_real(json, "mean", mean_depth(coverage, territory));
    json_real(json, "median", depth_percentile(coverage, territory, 50));
    json_open(json, "at_least", '{');
    for (int i = 0; i < THRESHOLD_COUNT; i++)
        json_real_at(json, (size_t)DEPTH_THRESHOLDS[i],
                     share_at_least(coverage, territory, (size_t)DEPTH_THRESHOLDS[i]));
    json_close(json, '}');
    uint64_t histogram[MAX_LISTED_DEPTH + 1];
    size_t size = (size_t)fmin(fmax(depth_percentile(coverage, territory, 100), 0), MAX_LISTED_DEPTH) + 1;
    for (size_t depth = 0; depth < size; depth++)
        histogram[depth] = coverage->counts.histogram[depth][territory];
    histogram[size - 1] = bases_at_least(coverage, territory, size - 1);
    json_counts(json, "histogram", histogram, size);
}

static void print_coverage(Json *json, const Qc *qc) {
    const Coverage *coverage = &qc->coverage;
    json_open(json, "coverage", '{');
    json_open(json, "filters", '{');
    json_count(json, "excluded_flags", EXCLUDED_FLAGS);
    json_count(json, "min_mapq", (uint64_t)coverage->min_mapq);
    json_count(json, "min_base_quality", 0);
    json_flag(json, "overlaps_count_once", true);
    json_close(json, '}');
    print_depth(json, coverage, TERRITORY_GENOME);
    json_open(json, "without_n", '{');
    print_depth(json, coverage, TERRITORY_ACGT);
    json_close(json, '}');
    GcBias bias = gc_bias(coverage);
    json_open(json, "gc_bias", '{');
    json_counts(json, "windows", coverage->composition.windows, PERCENTS);
    json_reals(json, "relative_depth", bias.relative_depths, PERCENTS);
    json_real(json, "at_dropout", bias.at_dropout);
    json_real(json, "gc_dropout", bias.gc_dropout);
    json_close(json, '}');
    json_open(json, "by_contig", '{');
    for (uint32_t contig = 0; contig < index_reference(qc->index)->contig_count; contig++)
        json_real(json, index_contig_name(qc->index, contig), contig_depth(coverage, contig));
    json_close(json, '}');
    json_close(json, '}');
}

/* Within its contig. */
static Region place_of(const Qc *qc, const Target *target) {
    int64_t origin = index_reference(qc->index)->contigs[target->contig].start;
    return (Region){target->region.start - origin, target->region.end - origin};
}

static void print_targets(Json *json, const Qc *qc) {
    const Coverage *coverage = &qc->coverage;
    const Target *rows = qc->targets->rows, *end = rows + qc->targets->count;
    json_open(json, "targets", '{');
    json_text(json, "file", qc->options->targets_path);
    json_count(json, "count", qc->targets->count);
    json_real(json, "on_target_share", share_on_target(coverage));
    json_real(json, "on_target_read_share", ratio(coverage->reads_on_target, coverage->mapped_reads));
    json_real(json, "fold_80", fold_80(coverage));
    print_depth(json, coverage, TERRITORY_TARGETS);
    json_open(json, "without_reads", '[');
    for (const Target *target = rows; target < end; target++) {
        if (!target_lacks_reads(coverage, target))
            continue;
        json_open(json, NULL, '{');
        json_text(json, "contig", index_contig_name(qc->index, target->contig));
        json_count(json, "start", (uint64_t)place_of(qc, target).start);
        json_count(json, "end", (uint64_t)place_of(qc, target).end);
        json_text(json, "name", target->name);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_open(json, "depths", '[');
    for (const Target *target = rows; target < end; target++)
        json_real(json, NULL, target_depth(coverage, target).mean);
    json_close(json, ']');
    json_close(json, '}');
}

void print_qc(Json *json, const Qc *qc) {
    print_read_groups(json, &qc->yield);
    if (qc->has_coverage)
        print_coverage(json, qc);
    else
        json_text(json, "coverage", NULL);
    if (qc->targets->count)
        print_targets(json, qc);
    else
        json_text(json, "targets", NULL);
}

static void print_cell(FILE *file, double value) {
    if (isnan(value))
        fputs("\tNA", file);
    else
        fprintf(file, "\t%.6g", value);
}

void print_target_table(FILE *file, const Qc *qc) {
    fputs("#contig\tstart\tend\tname\tgc_share\tmean", file);
    for (int i = 0; i < THRESHOLD_COUNT; i++)
        fprintf(file, "\tat_least_%d", DEPTH_THRESHOLDS[i]);
    fputc('\n', file);
    for (const Target *target = qc->targets->rows; target < qc->targets->rows + qc->targets->count; target++) {
        Region place = place_of(qc, target);
        Composition bases = composition_of(index_reference(qc->index), target->region);
        TargetDepth depth = target_depth(&qc->coverage, target);
        fprintf(file, "%s\t%" PRId64 "\t%" PRId64 "\t%s", index_contig_name(qc->index, target->contig), place.start,
                place.end, target->name ? target->name : ".");
        print_cell(file, ratio((uint64_t)bases.gc, (uint64_t)bases.acgt));
        print_cell(file, depth.mean);
        for (int i = 0; i < THRESHOLD_COUNT; i++)
            print_cell(file, depth.at_least[i]);
        fputc('\n', file);
    }
}
