#include "alt.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "alt_blocks.h"
#include "fasta.h"
#include "paths.h"
#include "support/log.h"
#include "support/sorted_names.h"
#include "support/stream.h"

/* Appends each listed name, with a NUL. */
static bool read_list(FILE *file, const char *path, Buffer *list, size_t *count, Error *error) {
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    while (ok && getline(&line, &capacity, file) > 0) {
        char *rest = line + byte_order_mark_length(line);
        const char *name = strtok_r(rest, " \t\r\n", &rest);
        if (name && name[0] != '@') {
            ok = buffer_append(list, name, strlen(name) + 1, error);
            ++*count;
        }
    }
    free(line);
    return ok && (feof(file) || FAIL(error, "cannot read %s: %s", path, strerror(errno)));
}

static bool mark_listed(FILE *file, const char *path, Contig *contigs, const char *const *names, uint32_t count,
                        Error *error) {
    Buffer list = {0};
    size_t listed = 0;
    const char **sorted = read_list(file, path, &list, &listed, error) ? sort_names(list.data, listed, error) : NULL;
    bool ok = sorted != NULL;
    uint32_t marked = 0;
    for (uint32_t i = 0; ok && i < count; i++) {
        contigs[i].is_alt =
            bsearch((const void *)&names[i], (const void *)sorted, listed, sizeof *sorted, compare_strings) != NULL;
        marked += contigs[i].is_alt;
    }
    if (ok && marked == 0)
        log_warning("%s names none of the reference's contigs", path);
    else if (ok) /* pipelines built on bwa look for these words */
        log_info("read %u ALT contigs from %s", marked, path);
    free((void *)sorted);
    buffer_free(&list);
    return ok;
}

/* Leaves `*file` NULL when the index has no list. The caller frees `*path`, even after a failure. */
static bool open_list(const char *index_path, FILE **file, char **path, Error *error) {
    for (int i = 0; !*file && i < ALT_SUFFIX_COUNT; i++) {
        free(*path);
        if (!(*path = path_with_suffix(index_path, stem_length(index_path), ALT_SUFFIXES[i], error)))
            return false;
        if (!(*file = fopen(*path, "r")) && errno != ENOENT)
            return FAIL(error, "cannot open %s: %s", *path, strerror(errno));
    }
    return true;
}

static void close_list(FILE *file, char *path) {
    if (file)
        (void)fclose(file);
    free(path);
}

bool mark_alt_contigs(const char *index_path, Contig *contigs, const char *const *names, uint32_t count, Error *error) {
    FILE *file = NULL;
    char *path = NULL;
    bool ok =
        open_list(index_path, &file, &path, error) && (!file || mark_listed(file, path, contigs, names, count, error));
    close_list(file, path);
    return ok;
}

bool read_alt_alignments(const char *index_path, const Reference *reference, const char *const *names, Buffer *blocks,
                         Error *error) {
    FILE *file = NULL;
    char *path = NULL;
    bool ok = open_list(index_path, &file, &path, error) &&
              (file ? read_alt_blocks(file, path, reference, names, blocks, error)
                    : FAIL(error, "--lift-alt needs the ALT contigs' alignments; put them in %.*s.alt",
                           (int)stem_length(index_path), index_path));
    close_list(file, path);
    return ok;
}
