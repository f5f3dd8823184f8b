#include "batch/assay.h"

#include <string.h>
#include <strings.h>

static bool is_preset(const char *name, size_t length, const char *preset) {
    return length == strlen(preset) && strncasecmp(name, preset, length) == 0;
}

void assay_use_preset(Assay *assay, const char *name, size_t length) {
    assay->has_short_molecules = is_preset(name, length, "ancient") || is_preset(name, length, "small-rna");
    assay->is_rna = is_preset(name, length, "rna");
    assay->is_mostly_foreign = is_preset(name, length, "depletion");
}
