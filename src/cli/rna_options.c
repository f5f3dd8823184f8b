/* The options of RNA-seq. */
#include "rna_options.h"

#include <string.h>

enum { LONGEST_INTRON = 10000000 }; /* several times the longest that is known */

static bool check_preset(const Arguments *arguments, bool is_rna, Error *error) {
    static const OptionId OWN[] = {OPTION_GENES, OPTION_MAX_INTRON, OPTION_ONE_PASS};
    for (size_t i = 0; !is_rna && i < sizeof OWN / sizeof *OWN; i++)
        if (given(arguments, OWN[i]))
            return FAIL(error, "--%s needs --preset rna", OPTIONS[OWN[i]].name);
    return true;
}

bool read_rna_options(const Arguments *arguments, RunOptions *options, Error *error) {
    RnaOptions *rna = &options->post.rna;
    rna->genes_path = arguments->values[OPTION_GENES];
    if (rna->genes_path && strcmp(rna->genes_path, "-") == 0)
        return FAIL(error, "--genes takes a file, and not stdin");
    options->learns_junctions = options->settings.max_intron > 0 && !given(arguments, OPTION_ONE_PASS);
    return check_preset(arguments, options->settings.max_intron > 0, error) &&
           read_number(arguments, OPTION_MAX_INTRON, MIN_INTRON, LONGEST_INTRON, &options->settings.max_intron, error);
}
