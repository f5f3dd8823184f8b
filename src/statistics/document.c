/* The JSON of --stats. Its keys are a public interface: docs/statistics.md lists them. */
#include <math.h>

#include "figures.h"
#include "json.h"
#include "qc/qc_state.h"
#include "rna_report.h"
#include "statistics/duplicate_metrics.h"
#include "support/version.h"

static void print_inputs(Json *json, const RunFacts *facts) {
    json_open(json, "inputs", '[');
    for (const InputFacts *input = facts->inputs; input < facts->inputs + facts->input_count; input++) {
        json_open(json, NULL, '{');
        json_open(json, "files", '[');
        for (int i = 0; i < 2 && input->paths[i]; i++)
            json_text(json, NULL, input->paths[i]);
        json_close(json, ']');
        const InsertModel *model = input->model;
        if (model) {
            json_open(json, "insert_model", '{');
            json_flag(json, "given", input->model_is_given);
            json_text(json, "orientation", ORIENTATION_NAMES[model->orientation]);
            json_real(json, "min", model->min);
            json_real(json, "max", model->max);
            json_real(json, "mean", model->spread ? (double)model->mean : NAN);
            json_real(json, "spread", model->spread ? (double)model->spread : NAN);
            json_close(json, '}');
        } else {
            json_text(json, "insert_model", NULL);
        }
        json_close(json, '}');
    }
    json_close(json, ']');
}

/* With the keys of `samtools flagstat -O json`. */
static void print_flagstat(Json *json, const Counters *counters, const DuplicateCounts *duplicates) {
    LibraryCounts totals = duplicate_totals(duplicates);
    uint64_t primary_duplicates =
        duplicate_reads(&totals) + duplicates->flagged_unmapped_mates + counters->flagged_duplicates[0];
    uint64_t further = counters->secondary + counters->supplementary;
    json_open(json, "flagstat", '{');
    json_count(json, "total", counters->reads + further);
    json_count(json, "primary", counters->reads);
    json_count(json, "secondary", counters->secondary);
    json_count(json, "supplementary", counters->supplementary);
    json_count(json, "duplicates",
               primary_duplicates + duplicates->flagged_other_records + counters->flagged_duplicates[1]);
    json_count(json, "primary duplicates", primary_duplicates);
    json_count(json, "mapped", counters->mapped + further - counters->unmapped_others);
    json_count(json, "primary mapped", counters->mapped);
    json_count(json, "paired in sequencing", counters->paired);
    json_count(json, "read1", (counters->paired - counters->orphans) / 2 + counters->orphan_ends[0]);
    json_count(json, "read2", (counters->paired - counters->orphans) / 2 + counters->orphan_ends[1]);
    json_count(json, "properly paired", counters->proper);
    json_count(json, "with itself and mate mapped", counters->both_mapped);
    json_count(json, "singletons", counters->singletons);
    json_count(json, "with mate mapped to a different chr", counters->mate_elsewhere);
    json_count(json, "with mate mapped to a different chr (mapQ >= 5)", counters->mate_elsewhere_confident);
    json_close(json, '}');
}

static void print_trimmed(Json *json, const Counters *counters) {
    json_open(json, "trimmed", '{');
    json_count(json, "adapter", counters->trimmed_adapter);
    json_count(json, "poly_g", counters->trimmed_poly_g);
    json_count(json, "unmapped", counters->trimmed_unmapped);
    json_close(json, '}');
}

static void print_inserts(Json *json, const Counters *counters) {
    json_open(json, "insert_size", '{');
    json_open(json, "orientations", '{');
    for (int orientation = 0; orientation < ORIENTATIONS; orientation++)
        json_count(json, ORIENTATION_NAMES[orientation], counters->orientations[orientation]);
    json_close(json, '}');
    json_real(json, "median", median_insert(counters));
    json_counts(json, "histogram", counters->inserts,
                isnan(median_insert(counters)) ? 0 : (size_t)insert_quantile(counters, 1) + 1);
    json_close(json, '}');
}

static void print_mismatches(Json *json, const Counters *counters) {
    json_real(json, "mismatch_rate", mismatch_rate(counters));
    json_open(json, "cycles", '{');
    for (int mate = 0; mate < 2; mate++) {
        Cycles cycles;
        find_cycles(counters, mate, &cycles);
        json_open(json, mate ? "read2" : "read1", '{');
        json_counts(json, "aligned", cycles.aligned, cycles.count);
        json_counts(json, "mismatches", counters->mismatches[mate], cycles.count);
        json_reals(json, "mismatch_rate", cycles.rates, cycles.count);
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void print_bisulfite(Json *json, const Tally *tally) {
    static const char *const KEYS[CYTOSINE_CONTEXTS] = {"cpg", "chg", "chh"};
    if (isnan(conversion_rate(&tally->counters))) {
        json_text(json, "bisulfite", NULL);
        return;
    }
    json_open(json, "bisulfite", '{');
    json_real(json, "conversion_rate", conversion_rate(&tally->counters));
    for (int context = 0; context < CYTOSINE_CONTEXTS; context++) {
        json_open(json, KEYS[context], '{');
        json_count(json, "converted", tally->counters.cytosines[context].converted);
        json_count(json, "unconverted", tally->counters.cytosines[context].unconverted);
        json_close(json, '}');
    }
    json_open(json, "conversion_by_contig", '{');
    for (uint32_t contig = 0; contig < index_reference(tally->index)->contig_count; contig++)
        json_real(json, index_contig_name(tally->index, contig), converted_share(tally->contigs[contig].outside_cpg));
    json_close(json, '}');
    json_close(json, '}');
}

static void print_library(Json *json, const LibraryCounts *counts) {
    json_count(json, "unpaired_reads", counts->unpaired_reads);
    json_count(json, "pairs", counts->pairs);
    json_count(json, "unpaired_duplicates", counts->unpaired_duplicates);
    json_count(json, "pair_duplicates", counts->pair_duplicates);
    json_count(json, "optical_duplicates", counts->optical_duplicates);
    json_real(json, "rate", ratio(duplicate_reads(counts), examined_reads(counts)));
}

static void print_duplicates(Json *json, const DuplicateCounts *duplicates, const LibraryCounts *totals) {
    json_open(json, "duplicates", '{');
    print_library(json, totals);
    json_open(json, "libraries", '[');
    for (size_t i = 0; i < duplicates->count; i++) {
        const LibraryCounts *counts = &duplicates->libraries[i];
        if (!duplicates->names[i] && !examined_reads(counts))
            continue;
        json_open(json, NULL, '{');
        json_text(json, "name", duplicates->names[i]);
        print_library(json, counts);
        if (estimate_library_size(counts))
            json_count(json, "estimated_size", estimate_library_size(counts));
        else
            json_text(json, "estimated_size", NULL);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void print_timings(Json *json, const char *key, const Timing *timings) {
    json_open(json, key, '{');
    for (; timings->name; timings++)
        json_real(json, timings->name, round(timings->seconds * 1000) / 1000);
    json_close(json, '}');
}

void print_statistics(FILE *file, const RunFacts *facts) {
    const Tally *tally = facts->tally;
    const Counters *counters = &tally->counters;
    LibraryCounts totals = facts->duplicates ? duplicate_totals(facts->duplicates) : (LibraryCounts){0};
    Json *json = &(Json){.file = file};
    json_open(json, NULL, '{');
    json_text(json, "version", ALIGNER_VERSION);
    json_text(json, "sample", facts->sample);
    json_text(json, "command_line", facts->command_line);
    json_text(json, "index", facts->index_path);
    print_inputs(json, facts);
    json_open(json, "warnings", '[');
    for (int i = 0; i < facts->warnings->count; i++)
        json_text(json, NULL, facts->warnings->texts[i]);
    json_close(json, ']');
    print_flagstat(json, counters, facts->duplicates ? facts->duplicates : &(DuplicateCounts){0});
    json_count(json, "bases", counters->bases);
    json_count(json, "split_reads", counters->split);
    json_count(json, "adapter_reads", counters->read_through);
    print_trimmed(json, counters);
    if (facts->duplicates)
        print_duplicates(json, facts->duplicates, &totals);
    else
        json_text(json, "duplicates", NULL);
    print_timings(json, "seconds", facts->phases);
    print_timings(json, "thread_seconds", facts->stages);
    print_inserts(json, counters);
    json_counts(json, "mapq_histogram", counters->mapq, MAPQ_VALUES);
    print_mismatches(json, counters);
    print_bisulfite(json, tally);
    print_rna(json, facts->rna);
    json_open(json, "reads_by_contig", '{');
    for (uint32_t contig = 0; contig < index_reference(tally->index)->contig_count; contig++)
        json_count(json, index_contig_name(tally->index, contig), tally->contigs[contig].reads);
    json_close(json, '}');
    if (facts->qc)
        print_qc(json, facts->qc);
    json_close(json, '}');
}
