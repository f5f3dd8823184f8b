/* The options of RNA-seq. */
#include "rna_options.h"

#include <string.h>

enum { LONGEST_INTRON = 10000000 }; /* several times the longest that is known */

static bool check_preset(const Arguments *arguments, bool is_rna, Error *error) {
    static const OptionId OWN[] = {OPTION_GENES,     OPTION_MAX_INTRON,    OPTION_ONE_PASS,   OPTION_GENE_COUNTS,
                                   OPTION_JUNCTIONS, OPTION_TRANSCRIPTOME, OPTION_UNIQUE_MAPQ};
    for (size_t i = 0; !is_rna && i < sizeof OWN / sizeof *OWN; i++)
        if (given(arguments, OWN[i]))
            return FAIL(error, "--%s needs --preset rna", OPTIONS[OWN[i]].name);
    return true;
}

/* Otherwise a read with several places could have one record, and would count as unique. */
static bool check_places(const Settings *settings, Error *error) {
    if (settings->report != REPORT_PLACES)
        return FAIL(error, "the preset rna lists each read's places for NH, so it can't go with --report; drop that");
    return settings->max_hits > 1 || FAIL(error, "with the preset rna, --max-hits must be at least 2, for NH's sake");
}

bool read_rna_files(const Arguments *arguments, RnaOptions *rna, Error *error) {
    *rna = (RnaOptions){.genes_path = arguments->values[OPTION_GENES],
                        .gene_counts_path = arguments->values[OPTION_GENE_COUNTS],
                        .junctions_path = arguments->values[OPTION_JUNCTIONS]};
    if (rna->genes_path && strcmp(rna->genes_path, "-") == 0)
        return FAIL(error, "--genes takes a file, and not stdin");
    return check_need(arguments, OPTION_GENE_COUNTS, rna->genes_path, OPTION_GENES, error);
}

bool read_rna_options(const Arguments *arguments, RunOptions *options, Error *error) {
    OutputOptions *output = &options->output;
    output->is_rna = options->settings.max_intron > 0;
    output->unique_mapq_255 = given(arguments, OPTION_UNIQUE_MAPQ);
    output->transcriptome_path = arguments->values[OPTION_TRANSCRIPTOME];
    options->learns_junctions = output->is_rna && !given(arguments, OPTION_ONE_PASS);
    return check_preset(arguments, output->is_rna, error) &&
           (!output->is_rna || check_places(&options->settings, error)) &&
           read_rna_files(arguments, &options->post.rna, error) &&
           check_need(arguments, OPTION_TRANSCRIPTOME, given(arguments, OPTION_GENES), OPTION_GENES, error) &&
           read_number(arguments, OPTION_MAX_INTRON, MIN_INTRON, LONGEST_INTRON, &options->settings.max_intron, error);
}
