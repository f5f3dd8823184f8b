#include "rna_report.h"

#include <string.h>

#include "figures.h"

static uint64_t all_splices(const RnaFigures *figures) {
    const uint64_t *splices = figures->splices;
    return splices[SPLICE_GT_AG] + splices[SPLICE_GC_AG] + splices[SPLICE_AT_AC] + splices[SPLICE_OTHER];
}

void print_rna(Json *json, const RnaFigures *figures) {
    static const char *const SPLICES[SPLICE_KINDS] = {"gt_ag", "gc_ag", "at_ac", "other"};
    static const char *const REGIONS[REGION_KINDS] = {"exonic", "intronic", "intergenic"};
    if (!figures) {
        json_text(json, "rna", NULL);
        return;
    }
    json_open(json, "rna", '{');
    json_count(json, "unique", figures->unique);
    json_count(json, "multiple", figures->multiple);
    json_count(json, "unmapped", figures->unmapped);
    json_text(json, "strandedness", strandedness_name(infer_strandedness(figures)));
    json_count(json, "sense", figures->sense);
    json_count(json, "antisense", figures->antisense);
    json_open(json, "splices", '{');
    json_count(json, "total", all_splices(figures));
    json_count(json, "annotated", figures->annotated_splices);
    for (int kind = 0; kind < SPLICE_KINDS; kind++)
        json_count(json, SPLICES[kind], figures->splices[kind]);
    json_close(json, '}');
    json_count(json, "junctions", figures->junctions);
    json_count(json, "annotated_junctions", figures->annotated_junctions);
    for (int kind = 0; kind < REGION_KINDS; kind++)
        json_real(json, REGIONS[kind], ratio(figures->bases[kind], placed_bases(figures)));
    json_close(json, '}');
}

void list_rna_columns(const RnaFigures *figures, Column columns[RNA_COLUMNS]) {
    uint64_t fragments = all_fragments(figures), bases = placed_bases(figures);
    const Column own[RNA_COLUMNS] = {
        {"unique", "Unique", "Fragments with one place", "{:,.2f}", "RdYlGn", true,
         100 * ratio(figures->unique, fragments)},
        {"multiple", "Multiple", "Fragments with several places", "{:,.2f}", "OrRd", true,
         100 * ratio(figures->multiple, fragments)},
        {"exonic", "Exonic", "Unique fragments' bases in exons", "{:,.2f}", "RdYlGn", true,
         100 * ratio(figures->bases[IN_EXON], bases)},
        {"intronic", "Intronic", "Unique fragments' bases in introns", "{:,.2f}", "Purples", true,
         100 * ratio(figures->bases[IN_INTRON], bases)},
        {"intergenic", "Intergenic", "Unique fragments' bases between genes", "{:,.2f}", "OrRd", true,
         100 * ratio(figures->bases[BETWEEN_GENES], bases)},
        {"sense", "Sense", "Fragments whose read 1 is on the transcript's strand", "{:,.2f}", "Blues", true,
         100 * ratio(figures->sense, figures->sense + figures->antisense)},
        {"annotated_splices", "Known splices", "Splices at annotated junctions", "{:,.2f}", "RdYlGn", true,
         100 * ratio(figures->annotated_splices, bases ? all_splices(figures) : 0)},
    };
    memcpy(columns, own, sizeof own);
}

void print_splices_for_multiqc(FILE *file, const RunFacts *facts) {
    static const char *const NAMES[SPLICE_KINDS] = {"GT-AG", "GC-AG", "AT-AC", "Other"};
    static const Plot PLOT = {.id = "aligner_splices",
                              .title = "Splices",
                              .description = "Junctions that unique fragments cross, by their motif."};
    Json *json = &(Json){.file = file};
    json_open(json, NULL, '{');
    open_plot_config(json, &PLOT, "bargraph");
    json_text(json, "ylab", "Splices");
    json_close(json, '}');
    json_open(json, "data", '{');
    json_open(json, facts->sample, '{');
    for (int kind = 0; kind < SPLICE_KINDS; kind++)
        json_count(json, NAMES[kind], facts->rna->splices[kind]);
    for (int depth = 0; depth < 3; depth++)
        json_close(json, '}');
}
