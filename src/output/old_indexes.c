#include "old_indexes.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "layout.h"

static const struct {
    const char *ending;
    const char *in_place_of; /* the ending that it may also replace, as in Picard's x.bai for x.bam; or NULL */
} KINDS[] = {{".bai", ".bam"}, {".csi", ".bam"}, {".crai", ".cram"}, {".tbi", NULL}, {".gzi", NULL}, {".sbi", NULL}};

static bool list_if_there(const char *name, int length, const char *ending, Buffer *list, Error *error) {
    char path[2 * PATH_MAX];
    struct stat status;
    (void)snprintf(path, sizeof path, "%.*s%s", length, name, ending);
    return stat(path, &status) != 0 || !S_ISREG(status.st_mode) || buffer_append(list, path, strlen(path) + 1, error);
}

/* Readers try x.bai for a BAM of any ending, but beside x.sam or x.cram, or when there is an x.bam, it is x.bam's. */
static bool owns_short_name(const char *name, int stem, const char *usual_ending, const OutputOptions *options) {
    if (strcasecmp(name + stem, usual_ending) == 0)
        return true;
    char usual[2 * PATH_MAX];
    (void)snprintf(usual, sizeof usual, "%.*s%s", stem, name, usual_ending);
    bool fits = output_format_of(usual) == FORMAT_CRAM ? options->format == FORMAT_CRAM
                                                       : file_is_bgzf(options, FILE_ALIGNMENTS);
    return fits && access(usual, F_OK) != 0;
}

static bool list_beside(const char *name, const OutputOptions *options, Buffer *list, Error *error) {
    const char *dot = strrchr(name, '.');
    int stem = dot && !strchr(dot, '/') ? (int)(dot - name) : 0;
    for (size_t i = 0; i < sizeof KINDS / sizeof *KINDS; i++) {
        bool has_short_name =
            stem && KINDS[i].in_place_of && owns_short_name(name, stem, KINDS[i].in_place_of, options);
        if (!list_if_there(name, PATH_MAX, KINDS[i].ending, list, error) ||
            (has_short_name && !list_if_there(name, stem, KINDS[i].ending, list, error)))
            return false;
    }
    return true;
}

bool list_old_indexes(const Destination *alignments, const OutputOptions *options, Buffer *list, Error *error) {
    char name[PATH_MAX];
    (void)snprintf(name, sizeof name, "%s", *alignments->target ? alignments->name : alignments->redirected);
    for (int links = 0; *name && links <= MAX_LINKS; links++) {
        if (!list_beside(name, options, list, error))
            return false;
        if (!follow_link(name))
            break;
    }
    return true;
}
