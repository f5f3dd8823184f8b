#include "contig_names.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

bool contig_names_init(ContigNames *names, const Index *index, Error *error) {
    *names = (ContigNames){.index = index};
    for (uint32_t i = 0; i < index_reference(index)->contig_count; i++) {
        const char *name = index_contig_name(index, i);
        if (!name_table_add(&names->numbers, name, strlen(name), i, error))
            return false;
    }
    return true;
}

void contig_names_free(ContigNames *names) {
    name_table_free(&names->numbers);
}

/* The reference's name for the contig in another style, or NULL. UCSC added chrMT to hg19 beside chrM, which is another
 * sequence. */
static const char *find_other_style(const ContigNames *names, const char *name) {
    static const char *const PREFIXES[] = {"", "chr", "Chr"};
    const size_t *older = strcmp(name, "chrMT") == 0 ? name_table_find(&names->numbers, "chrM", 4) : NULL;
    if (older && *older != NO_CONTIG)
        return NULL;
    const char *bare = strncasecmp(name, "chr", 3) == 0 ? name + 3 : name;
    for (size_t i = 0; i < sizeof PREFIXES / sizeof *PREFIXES; i++) {
        const char *const stems[] = {bare, strcmp(bare, "M") == 0 ? "MT" : strcmp(bare, "MT") == 0 ? "M" : bare};
        for (int stem = 0; stem < 2; stem++) {
            char other[SHOWN_NAME_BYTES];
            (void)snprintf(other, sizeof other, "%s%s", PREFIXES[i], stems[stem]);
            const size_t *number = name_table_find(&names->numbers, other, strlen(other));
            if (number && *number != NO_CONTIG)
                return index_contig_name(names->index, (uint32_t)*number);
        }
    }
    return NULL;
}

bool contig_names_find(ContigNames *names, const FeatureFile *file, const char *name, uint32_t *contig, Error *error) {
    const size_t *number = name_table_find(&names->numbers, name, strlen(name));
    *contig = number ? (uint32_t)*number : NO_CONTIG;
    if (number)
        return true;
    const char *other = find_other_style(names, name);
    if (other)
        return FAIL_AT_LINE(file, error,
                            "the reference has no contig '%.100s', but has '%.100s'; rename the annotation's contigs, "
                            "or take the annotation from the reference's own source",
                            name, other);
    if (names->lacking++ == 0)
        (void)snprintf(names->first_lacking, sizeof names->first_lacking, "%s", name);
    return name_table_add(&names->numbers, name, strlen(name), NO_CONTIG, error);
}
