#include "files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "layout.h"

/* The file's path is the first `length` characters of `stem`, and then `ending`. */
static bool find_beside(Destination *file, const char *stem, int length, const char *ending, Error *error) {
    char path[2 * PATH_MAX];
    (void)snprintf(path, sizeof path, "%.*s%s", length, stem, ending);
    return destination_find(file, path, error);
}

static bool find_batch_files(Destination *all, const OutputOptions *options, Error *error) {
    bool found = true;
    for (int file = 0; found && file < OUTPUT_FILES && file_is_wanted(options, file); file++) {
        char *path = file_path(options, file, error);
        found = path && destination_find(&all[file], path, error);
        free(path);
    }
    return found;
}

static bool find_indexes(Destination *all, const OutputOptions *options, Error *error) {
    const char *path = options->path;
    if (!options->sort.wanted || !*all[FILE_ALIGNMENTS].target || options->format == FORMAT_SAM)
        return true;
    if (options->format == FORMAT_CRAM)
        return find_beside(&all[FILE_INDEX], path, PATH_MAX, ".crai", error);
    return find_beside(&all[FILE_INDEX], path, PATH_MAX, ".bai", error) &&
           find_beside(&all[FILE_CSI], path, PATH_MAX, ".csi", error);
}

static bool find_metrics(Destination *all, const OutputOptions *options, Error *error) {
    if (options->metrics_path)
        return destination_find(&all[FILE_METRICS], options->metrics_path, error);
    return !options->sort.mark_duplicates || !*all[FILE_ALIGNMENTS].target ||
           find_beside(&all[FILE_METRICS], options->path, length_of_stem(options->path), ".markdup_metrics.txt", error);
}

static bool find_statistics(Destination *all, const char *path, Error *error) {
    bool found = !path || destination_find(&all[FILE_STATISTICS], path, error);
    for (int i = 0; path && found && *all[FILE_STATISTICS].target && i < MULTIQC_FILES; i++)
        found = find_beside(&all[FILE_MULTIQC + i], path, length_of_stem(path), MULTIQC_ENDINGS[i], error);
    return found;
}

static bool check_input(const Destination *file, const char *input, Error *error) {
    return !destination_replaces(file, input) ||
           FAIL(error, "the output (%.400s) is also an input (%.400s); write to another file", file->name, input);
}

static bool check_index(const Destination *file, const char *index_path, Error *error) {
    char fasta_path[PATH_MAX];
    (void)snprintf(fasta_path, sizeof fasta_path, "%.*s", (int)stem_length(index_path), index_path);
    return check_input(file, index_path, error) && check_input(file, fasta_path, error);
}

static bool check_file(const Destination *all, const Destination *file, InputPaths inputs, Error *error) {
    if (inputs.index_path && !check_index(file, inputs.index_path, error))
        return false;
    for (size_t i = 0; i < inputs.other_count; i++)
        if (!check_input(file, inputs.others[i], error))
            return false;
    /* Often it is an input, swallowed by an option whose own value was left out. */
    if (is_named_as_another_kind(file->name, (int)(file - all)))
        return FAIL(error, "the output %.700s is named for a format that it wouldn't have; check the option before it",
                    file->name);
    for (const Destination *other = all; other < file; other++)
        if (*other->name && (destinations_collide(file, other) ||
                             (file->descriptor == STDOUT_FILENO && other->descriptor == STDOUT_FILENO)))
            return FAIL(error, "%.700s would take two outputs; give %s a file of its own", file->name,
                        file < all + OUTPUT_FILES ? "--unaligned" : "each");
    return true;
}

bool files_open(Files *files, const OutputOptions *options, InputPaths inputs, Error *error) {
    Destination *all = files->all;
    if (!find_batch_files(all, options, error) || !find_indexes(all, options, error) ||
        !find_metrics(all, options, error) || !find_statistics(all, options->statistics_path, error))
        return false;
    for (const Destination *file = all; file < all + ALL_FILES; file++)
        if (*file->name && !check_file(all, file, inputs, error))
            return false;
    for (Destination *file = all; file < all + ALL_FILES; file++)
        if (*file->name && !destination_open(file, error))
            return false;
    return options->format == FORMAT_SAM || !isatty(all[FILE_ALIGNMENTS].descriptor) ||
           FAIL(error, "BAM and CRAM are not for a terminal; name a file with -o, or use a pipe");
}

/* Readers distrust an index that is older than its file, and trust any other. So the new one is touched, and an old
 * one of the kind that wasn't written goes. */
static void settle_index(const Destination *index) {
    if (*index->temporary)
        (void)utimensat(AT_FDCWD, index->temporary, NULL, 0);
    else if (*index->target)
        (void)unlink(index->name);
}

bool files_publish(Files *files, Error *error) {
    settle_index(&files->all[FILE_INDEX]);
    settle_index(&files->all[FILE_CSI]);
    /* The alignments come last, so that when they look whole, everything is. */
    for (int file = ALL_FILES - 1; file >= 0; file--)
        if (!destination_publish(&files->all[file], error))
            return false;
    return true;
}

void files_discard(Files *files) {
    for (int file = 0; file < ALL_FILES; file++)
        destination_discard(&files->all[file]);
}
