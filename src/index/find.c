/* Which index a command means. */
#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "paths.h"

enum { MAX_LISTED = 8 };

/* The path with the suffix, when that exists. */
static char *existing_path(const char *path, const char *suffix, Error *error) {
    char *joined = path_with_suffix(path, strlen(path), suffix, error);
    if (joined && access(joined, F_OK) == 0)
        return joined;
    free(joined);
    return NULL;
}

static bool has_bwa_index(const char *name, Error *error) {
    static const char *const suffixes[] = {".bwt", ".64.bwt", ".bwt.2bit.64"};
    bool found = false;
    for (size_t i = 0; !found && i < sizeof suffixes / sizeof *suffixes; i++) {
        char *path = existing_path(name, suffixes[i], error);
        found = path != NULL;
        free(path);
    }
    return found;
}

/* bwa's index may have any prefix, such as `genome` for genome.fa. */
static bool is_named_as_fasta(const char *name) {
    return fnmatch("*.@(fa|fasta|fna)?(.gz)", name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static const char *remark_on_other_kind(bool bisulfite) {
    return bisulfite ? " (bisulfite reads need an index of their own)" : " (the one there needs --bisulfite)";
}

static void report_missing(const char *name, bool bisulfite, Error *error) {
    struct stat status;
    size_t stem = stem_length(name);
    bool exists = stat(name, &status) == 0, is_bwa = has_bwa_index(name, error);
    char *other_kind = existing_path(name, index_suffix(!bisulfite), error);
    const char *remark = is_bwa ? " (bwa's index can't be used)" : "";
    if (other_kind)
        remark = remark_on_other_kind(bisulfite);
    else if (!exists && !is_bwa && name[stem] == '\0')
        remark = " (nor any FASTA file of that name: is it mistyped?)";
    ShellWord fasta = shell_word(name, stem);
    if (exists && S_ISDIR(status.st_mode) && !is_bwa)
        error_set(error, "%s is a folder; name the FASTA file or its index", name);
    else if (is_bwa && (exists ? S_ISDIR(status.st_mode) : !is_named_as_fasta(name)))
        error_set(
            error, "there is no index %s%s%s; build it from the FASTA file with: aligner index %sREFERENCE.fa -o %s%s",
            name, index_suffix(bisulfite), remark, index_kind_option(bisulfite), fasta.text, index_suffix(bisulfite));
    else
        error_set(error, "there is no index %.*s%s%s; build it with: aligner index %s%s", (int)stem, name,
                  index_suffix(bisulfite), remark, index_kind_option(bisulfite), fasta.text);
    free(other_kind);
}

static char *find_named(const char *name, bool bisulfite, Error *error) {
    char *path = existing_path(name, is_index_file(name) ? "" : index_suffix(bisulfite), error);
    if (!path) {
        /* A link to a FASTA leads to the index beside its target. */
        char *target = realpath(name, NULL);
        path = target ? existing_path(target, index_suffix(bisulfite), error) : NULL;
        free(target);
    }
    if (!path)
        report_missing(name, bisulfite, error);
    return path;
}

static bool list_folder(bool bisulfite, glob_t *found) {
    return glob(bisulfite ? "*" BISULFITE_INDEX_SUFFIX : "*" INDEX_SUFFIX, 0, NULL, found) == 0;
}

static void report_none(bool bisulfite, Error *error) {
    glob_t others = {0};
    error_set(error,
              "this folder has no index *%s%s; name one with -x or ALIGNER_INDEX, or build one with: aligner index "
              "%sREFERENCE.fa",
              index_suffix(bisulfite), list_folder(!bisulfite, &others) ? remark_on_other_kind(bisulfite) : "",
              index_kind_option(bisulfite));
    globfree(&others);
}

static void report_several(const glob_t *found, Error *error) {
    char list[640] = "";
    for (size_t i = 0; i < found->gl_pathc && i <= MAX_LISTED; i++) {
        size_t used = strlen(list);
        (void)snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "",
                       i < MAX_LISTED ? found->gl_pathv[i] : "...");
    }
    error_set(error, "this folder has %zu indexes (%s); choose one with -x", found->gl_pathc, list);
}

char *index_find(const char *name, bool bisulfite, Error *error) {
    const char *named = name ? name : getenv("ALIGNER_INDEX");
    if (named && named[0])
        return find_named(named, bisulfite, error);
    if (name) {
        error_set(error, "-x was given an empty name; name the FASTA file or its index");
        return NULL;
    }
    glob_t found = {0};
    char *path = NULL;
    if (!list_folder(bisulfite, &found))
        report_none(bisulfite, error);
    else if (found.gl_pathc > 1)
        report_several(&found, error);
    else
        path = path_with_suffix(found.gl_pathv[0], strlen(found.gl_pathv[0]), "", error);
    globfree(&found);
    return path;
}
