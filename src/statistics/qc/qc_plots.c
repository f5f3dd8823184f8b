#include "qc_plots.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "../figures.h"
#include "depth_figures.h"
#include "qc_state.h"

enum { READ_GROUPS, QUALITY, GC, DEPTH, CONTIGS, GC_BIAS, TARGET_DEPTH };

const char *const QC_PLOT_ENDINGS[QC_PLOTS] = {".read_groups_mqc.yaml", ".quality_mqc.yaml", ".gc_mqc.yaml",
                                               ".depth_mqc.yaml",       ".contigs_mqc.yaml", ".gc_bias_mqc.yaml",
                                               ".target_depth_mqc.yaml"};

static const Plot PLOTS[QC_PLOTS] = {
    {"aligner_read_groups", "Read groups", "What the sequencer gave, with duplicates and unmapped reads.", "", "",
     false},
    {"aligner_quality", "Quality by cycle", "Mean base quality of each read group, before any recalibration.", "Cycle",
     "Mean quality", false},
    {"aligner_gc", "GC content", "Reads of each read group, by their share of G and C.", "GC (%)", "Reads (%)", false},
    {"aligner_depth", "Coverage", "Of the reference without its Ns. Duplicates are left out, and mates count once.",
     "Depth", "Bases at least this deep (%)", false},
    {"aligner_contigs", "Depth by contig", "Contigs that hold at least 0.5% of the reference.", "Contig", "Mean depth",
     true},
    {"aligner_gc_bias", "GC bias", "Depth in windows of 100 bases, over the mean. Rare GC shares are left out.",
     "GC (%)", "Relative depth", false},
    {"aligner_target_depth", "Coverage of targets", "Duplicates are left out, and mates count once.", "Depth",
     "Bases at least this deep (%)", false},
};

enum {
    PLOTTED_PERCENTILE = 99, /* a few deep repeats would squeeze the rest into the left edge */
    MAX_DEPTH_POINTS = 500,
    MAX_PLOTTED_CONTIGS = 200,
    MIN_PLOTTED_WINDOWS = 20, /* the mean of fewer is mostly noise */
    MAX_LABEL = 100,
};

typedef struct {
    char text[NAME_MAX + MAX_LABEL + 64];
} Label;

/* MultiQC puts names into its HTML as they are. A name that had to change gets its number, and so stays unique. */
static Label make_label(const char *before, const char *name, size_t number, const char *after) {
    char safe[MAX_LABEL + 1], mark[32] = "";
    (void)snprintf(safe, sizeof safe, "%s", name);
    for (char *letter = safe; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr("._+-:", *letter))
            *letter = '_';
    if (strcmp(safe, name) != 0)
        (void)snprintf(mark, sizeof mark, " (%zu)", number + 1);
    Label label;
    (void)snprintf(label.text, sizeof label.text, "%s%s%s%s%s", before, *before && *safe ? " " : "", safe, mark, after);
    return label;
}

static Label group_label(const Yield *yield, size_t group, const char *sample, const char *after) {
    return make_label(sample, yield->table.lines[group].id ? yield->table.lines[group].id : "", group, after);
}

static Column q30_column(const YieldCounts *counts) {
    return (Column){"q30",
                    "Q30",
                    "Bases with a quality of 30 or more",
                    "{:,.1f}",
                    "RdYlGn",
                    true,
                    100 * ratio(counts->q30_bases, counts->rated_bases)};
}

static Column gc_column(const YieldCounts *counts) {
    return (Column){"gc",
                    "GC share",
                    "Bases that are G or C",
                    "{:,.1f}",
                    "PuBu",
                    true,
                    100 * ratio(counts->gc_bases, counts->bases)};
}

void list_qc_columns(const Qc *qc, Column columns[QC_COLUMNS]) {
    const Coverage *coverage = &qc->coverage;
    bool targeted = qc->targets->count > 0, whole = qc->has_coverage && !targeted;
    const Column all[QC_COLUMNS] = {
        q30_column(&qc->yield.total),
        gc_column(&qc->yield.total),
        {"depth", "Depth", "Mean depth of the reference without its Ns", "{:,.1f}", "BuGn", false,
         whole ? mean_depth(coverage, TERRITORY_ACGT) : NAN},
        {"depth_20x", "At 20X", "Bases other than N with a depth of 20 or more", "{:,.1f}", "RdYlGn", true,
         whole ? 100 * share_at_least(coverage, TERRITORY_ACGT, 20) : NAN},
        {"on_target", "On target", "Counted bases that lie in targets", "{:,.1f}", "RdYlGn", true,
         targeted ? 100 * share_on_target(coverage) : NAN},
        {"target_depth", "Target depth", "Mean depth of the targets", "{:,.1f}", "BuGn", false,
         targeted ? mean_depth(coverage, TERRITORY_TARGETS) : NAN},
        {"target_20x", "Target 20X", "Target bases with a depth of 20 or more", "{:,.1f}", "RdYlGn", true,
         targeted ? 100 * share_at_least(coverage, TERRITORY_TARGETS, 20) : NAN},
        {"fold_80", "Fold-80", "The targets' mean depth over its 20th percentile", "{:,.2f}", "OrRd", false,
         targeted ? fold_80(coverage) : NAN},
        {"empty_targets", "Empty", "Targets with no reads", "{:,.0f}", "OrRd", false,
         targeted ? (double)count_targets_without_reads(coverage) : NAN},
    };
    memcpy(columns, all, sizeof all);
}

static void print_group_table(Json *json, const Yield *yield, const char *sample) {
    const Column columns[] = {{"reads", "Reads", "Reads in the input", "{:,.0f}", "Blues", false, NAN},
                              {"bases", "Bases", "Bases in the input", "{:,.0f}", "Greens", false, NAN},
                              q30_column(&yield->total),
                              gc_column(&yield->total)};
    open_plot_config(json, &PLOTS[READ_GROUPS], "table");
    json_text(json, "col1_header", "Read group");
    json_close(json, '}');
    json_open(json, "headers", '{');
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
        print_column(json, &columns[i]);
    json_close(json, '}');
    json_open(json, "data", '{');
    for (size_t group = 0; group <= yield->table.count; group++) {
        const YieldCounts *counts = yield->groups[group];
        if (!counts && !yield->table.lines[group].id && yield->table.count > 0)
            continue;
        json_open(json, group_label(yield, group, sample, "").text, '{');
        json_count(json, "reads", counts ? counts->reads : 0);
        json_count(json, "bases", counts ? counts->bases : 0);
        if (counts && counts->rated_bases)
            json_real(json, "q30", q30_column(counts).value);
        if (counts && counts->bases)
            json_real(json, "gc", gc_column(counts).value);
        json_close(json, '}');
    }
}

static void print_qualities(Json *json, const Yield *yield, size_t group, const char *sample) {
    double means[2][MAX_READ_LENGTH];
    size_t cycles[2];
    for (int mate = 0; mate < 2; mate++)
        cycles[mate] = mean_qualities(yield->groups[group], mate, means[mate]);
    for (int mate = 0; mate < 2; mate++) {
        if (cycles[mate] == 0)
            continue;
        json_open(json, group_label(yield, group, sample, mate ? " read 2" : cycles[1] ? " read 1" : "").text, '{');
        for (size_t cycle = 0; cycle < cycles[mate]; cycle++)
            json_real_at(json, cycle + 1, means[mate][cycle]);
        json_close(json, '}');
    }
}

/* A read of 150 bases has two counts for some percentages and one for others, so the line is smoothed. */
static void print_gc(Json *json, const Yield *yield, size_t group, const char *sample) {
    const YieldCounts *counts = yield->groups[group];
    json_open(json, group_label(yield, group, sample, "").text, '{');
    for (size_t gc = 0; gc < PERCENTS; gc += 2) {
        uint64_t beside = (gc > 0 ? counts->gc_reads[gc - 1] : 0) + (gc + 1 < PERCENTS ? counts->gc_reads[gc + 1] : 0);
        json_real_at(json, gc, 100 * ratio(2 * counts->gc_reads[gc] + beside, 4 * counts->reads));
    }
    json_close(json, '}');
}

static void print_depths(Json *json, const Coverage *coverage, Territory territory) {
    size_t last = (size_t)fmax(depth_percentile(coverage, territory, PLOTTED_PERCENTILE), 1);
    uint64_t left = coverage->bases[territory];
    for (size_t depth = 0; depth <= last; left -= coverage->counts.histogram[depth++][territory])
        if (depth % (last / MAX_DEPTH_POINTS + 1) == 0 && coverage->bases[territory])
            json_real_at(json, depth, 100 * ratio(left, coverage->bases[territory]));
}

static void print_contigs(Json *json, const Qc *qc) {
    const Reference *reference = index_reference(qc->index);
    for (uint32_t i = 0; i < reference->contig_count; i++)
        if ((uint64_t)reference->contigs[i].length * MAX_PLOTTED_CONTIGS >= qc->coverage.bases[TERRITORY_GENOME])
            json_real(json, make_label("", index_contig_name(qc->index, i), i, "").text,
                      contig_depth(&qc->coverage, i));
}

static void print_gc_bias(Json *json, const Coverage *coverage) {
    GcBias bias = gc_bias(coverage);
    for (size_t gc = 0; gc < PERCENTS; gc++)
        if (coverage->composition.windows[gc] >= MIN_PLOTTED_WINDOWS && !isnan(bias.relative_depths[gc]))
            json_real_at(json, gc, bias.relative_depths[gc]);
}

static void print_lines(Json *json, int number, const Qc *qc, const char *sample) {
    if (number == QUALITY || number == GC) {
        for (size_t group = 0; group <= qc->yield.table.count; group++)
            if (qc->yield.groups[group])
                (number == GC ? print_gc : print_qualities)(json, &qc->yield, group, sample);
        return;
    }
    json_open(json, sample, '{');
    if (number == CONTIGS)
        print_contigs(json, qc);
    else if (number == GC_BIAS)
        print_gc_bias(json, &qc->coverage);
    else
        print_depths(json, &qc->coverage, number == DEPTH ? TERRITORY_ACGT : TERRITORY_TARGETS);
    json_close(json, '}');
}

void print_qc_plot(FILE *file, int number, const Qc *qc, const char *sample) {
    Json *json = &(Json){.file = file, .is_yaml = true};
    json_open(json, NULL, '{');
    if (number == READ_GROUPS) {
        print_group_table(json, &qc->yield, sample);
    } else {
        open_plot(json, &PLOTS[number]);
        print_lines(json, number, qc, sample);
    }
    json_close(json, '}');
    json_close(json, '}');
}
