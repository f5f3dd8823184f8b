#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "layout.h"
#include "old_indexes.h"
#include "support/cleanup.h"
#include "support/descriptor.h"

#define INDEX_MARK "##idx##" /* htslib cuts any path there, and takes the rest for an index's */

/* The file's path is the first `length` characters of `stem`, and then `ending`. */
static bool find_beside(Destination *file, const char *stem, int length, const char *ending, Error *error) {
    char path[2 * PATH_MAX];
    (void)snprintf(path, sizeof path, "%.*s%s", length, stem, ending);
    return destination_find(file, path, error);
}

static bool find_batch_files(Destination *all, const OutputOptions *options, Error *error) {
    bool found = true;
    for (int file = 0; found && file < OUTPUT_FILES; file++) {
        if (!file_is_wanted(options, file))
            continue;
        char *path = file_path(options, file, error);
        found = path && destination_find(&all[file], path, error);
        free(path);
    }
    return found;
}

static bool is_link(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

/* A link at the index's name is written through only when the alignments' is. Else it leads to another file's index. */
static bool find_index(Destination *index, const char *path, const char *ending, Error *error) {
    if (!find_beside(index, path, PATH_MAX, ending, error))
        return false;
    if (*index->target && is_link(index->name) && !is_link(path))
        memcpy(index->target, index->name, sizeof index->target);
    return true;
}

static bool find_indexes(Destination *all, const OutputOptions *options, Error *error) {
    const char *path = options->path;
    if (!options->sorted || !*all[FILE_ALIGNMENTS].target || options->format == FORMAT_SAM)
        return true;
    if (options->format == FORMAT_CRAM)
        return find_index(&all[FILE_INDEX], path, ".crai", error);
    return find_index(&all[FILE_INDEX], path, ".bai", error) && find_index(&all[FILE_CSI], path, ".csi", error);
}

static bool find_report(Destination *all, int file, ReportPath report, Error *error) {
    if (report.path)
        return destination_find(&all[file], report.path, error);
    const Destination *other = &all[report.beside];
    return !report.ending || !*other->target ||
           find_beside(&all[file], other->name, length_of_stem(other->name), report.ending, error);
}

/* These three take `count` files. A sheet may list thousands of inputs, so each is looked at once. */
static bool check_input(const Destination *files, int count, const char *input, Error *error) {
    const Destination *file = find_replacer(files, count, input);
    return !file ||
           FAIL(error, "the output (%.400s) is also an input (%.400s); write to another file", file->name, input);
}

static bool check_index(const Destination *files, int count, const char *index_path, Error *error) {
    char path[2 * PATH_MAX];
    int stem = (int)stem_length(index_path);
    for (int i = 0; i < ALT_SUFFIX_COUNT; i++) {
        (void)snprintf(path, sizeof path, "%.*s%s", stem, index_path, ALT_SUFFIXES[i]);
        if (!check_input(files, count, path, error))
            return false;
    }
    (void)snprintf(path, sizeof path, "%.*s", stem, index_path);
    return check_input(files, count, index_path, error) && check_input(files, count, path, error);
}

static bool check_inputs(const Destination *files, int count, InputPaths inputs, Error *error) {
    if (inputs.index_path && !check_index(files, count, inputs.index_path, error))
        return false;
    for (size_t i = 0; i < inputs.other_count; i++)
        if (!check_input(files, count, inputs.others[i], error))
            return false;
    return true;
}

/* Whether old reads may give way to the unaligned reads shows only as those are written. */
static bool check_contents(const Destination *file, FileKind own, const OutputOptions *options, Error *error) {
    FileKind old = options->force ? KIND_EMPTY : file_kind(file->target);
    return old == KIND_EMPTY || old == own ||
           FAIL(error, "an output of %s would replace %.700s, which holds %s; write to another file, or add --force",
                file_kind_name(own), file->name, file_kind_name(old));
}

static FileKind kind_of_output(int file, const ReportPath *reports) {
    if (file >= FILE_FIRST_REPORT)
        return reports[file].kind;
    return file < FILE_UNALIGNED ? KIND_ALIGNMENTS : file < OUTPUT_FILES ? KIND_READS : KIND_INDEX;
}

static bool check_file(const Files *files, const Destination *file, FileKind kind, Error *error) {
    const Destination *all = files->all;
    /* Often it is an input, swallowed by an option whose own value was left out. */
    if (is_named_as_another_kind(file->name, (int)(file - all)))
        return FAIL(error, "the output %.700s is named for a format that it wouldn't have; check the option before it",
                    file->name);
    if (file >= all + FILE_FIRST_REPORT && is_named_as_gzip(file->name))
        return FAIL(error, "%.700s would be plain text, as reports aren't compressed; drop its .gz", file->name);
    for (const Destination *other = all; other < file; other++)
        if (*other->name && (destinations_collide(file, other) ||
                             (file->descriptor == STDOUT_FILENO && other->descriptor == STDOUT_FILENO)))
            return FAIL(error, "%.700s would take two outputs; give %s a file of its own", file->name,
                        file >= all + FILE_UNALIGNED && file < all + OUTPUT_FILES ? "--unaligned" : "each");
    return check_contents(file, kind, files->options, error);
}

static bool check_index_marks(const OutputOptions *options, Error *error) {
    if (options->path && strstr(options->path, INDEX_MARK))
        return FAIL(error,
                    "-o %.700s: " INDEX_MARK " cannot name the index here; name the file alone, and --sort writes its "
                    "index beside it",
                    options->path);
    return true;
}

static bool cannot_remove(const char *path, Error *error) {
    return FAIL(error, "cannot remove %.700s, an index that won't fit the new output: %s; write to another file", path,
                strerror(errno));
}

/* Of an old index, the name that must go. A link that an output is written through stays, and leads to the new file. */
static const char *name_to_remove(const Files *files, const char *path) {
    for (const Destination *file = files->all; file < files->all + ALL_FILES; file++)
        if (*file->temporary && strcmp(file->name, path) == 0)
            return file->target;
    return path;
}

static bool check_old_index(const Files *files, const char *path, InputPaths inputs, Error *error) {
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%s", name_to_remove(files, path));
    Destination index = {0};
    (void)snprintf(index.name, sizeof index.name, "%s", path);
    (void)snprintf(index.target, sizeof index.target, "%s", path);
    index.exists = stat(path, &index.status) == 0;
    return check_inputs(&index, 1, inputs, error) && check_contents(&index, KIND_INDEX, files->options, error) &&
           (access(dirname(folder), W_OK) == 0 || cannot_remove(path, error));
}

static bool check_old_indexes(const Files *files, InputPaths inputs, Error *error) {
    Buffer list = {0};
    bool ok = list_old_indexes(&files->all[FILE_ALIGNMENTS], files->options, &list, error);
    for (size_t at = 0; ok && at < list.size; at += strlen(list.data + at) + 1)
        ok = check_old_index(files, list.data + at, inputs, error);
    buffer_free(&list);
    return ok;
}

bool files_find(Files *files, const OutputOptions *options, const ReportPath *reports, Error *error) {
    Destination *all = files->all;
    files->options = options;
    if (!check_index_marks(options, error) || !find_batch_files(all, options, error) ||
        !find_indexes(all, options, error))
        return false;
    for (int file = FILE_FIRST_REPORT; reports && file < ALL_FILES; file++)
        if (!find_report(all, file, reports[file], error))
            return false;
    return true;
}

bool files_open(Files *files, const OutputOptions *options, const ReportPath *reports, InputPaths inputs,
                Error *error) {
    Destination *all = files->all;
    if (!files_find(files, options, reports, error) || !check_inputs(all, ALL_FILES, inputs, error))
        return false;
    for (const Destination *file = all; file < all + ALL_FILES; file++)
        if (*file->name && !check_file(files, file, kind_of_output((int)(file - all), reports), error))
            return false;
    for (Destination *file = all; file < all + ALL_FILES; file++)
        if (*file->name && !destination_open(file, error))
            return false;
    if (!check_old_indexes(files, inputs, error))
        return false;
    return options->format == FORMAT_SAM || !isatty(all[FILE_ALIGNMENTS].descriptor) ||
           FAIL(error, "BAM and CRAM are not for a terminal; name a file with -o, or use a pipe");
}

static bool publish(Destination *file, const char **failed) {
    *failed = file->name;
    return destination_publish(file);
}

/* The old indexes go first and the new one comes last, so that at no moment does an index stand beside the wrong file.
 * The alignments follow the other files, so that when they look whole, those are. On failure, sets errno and
 * `*failed` to the path. */
static bool swap_files(Files *files, const Buffer *old_indexes, const char **failed) {
    Destination *all = files->all;
    for (size_t at = 0; at < old_indexes->size; at += strlen(old_indexes->data + at) + 1) {
        const char *path = old_indexes->data + at;
        *failed = path;
        if (unlink(name_to_remove(files, path)) != 0 && errno != ENOENT)
            return false;
    }
    for (int file = ALL_FILES - 1; file > FILE_ALIGNMENTS; file--)
        if (file != FILE_INDEX && file != FILE_CSI && !publish(&all[file], failed))
            return false;
    static const int LAST[] = {FILE_ALIGNMENTS, FILE_INDEX, FILE_CSI};
    for (size_t i = 0; i < sizeof LAST / sizeof *LAST; i++) {
        /* Readers distrust an index that is older than its file. */
        if (LAST[i] != FILE_ALIGNMENTS && *all[LAST[i]].temporary)
            (void)utimensat(AT_FDCWD, all[LAST[i]].temporary, NULL, 0);
        if (!publish(&all[LAST[i]], failed))
            return false;
    }
    return true;
}

static bool share_folder(const char *first, const char *second) {
    size_t length = (size_t)folder_length(first);
    return length == (size_t)folder_length(second) && memcmp(first, second, length) == 0;
}

static void sync_folders(const Files *files) {
    const char *last = NULL;
    for (const Destination *file = files->all; file < files->all + ALL_FILES; file++)
        if (*file->target && !(last && share_folder(last, file->target)))
            sync_folder_of(last = file->target);
}

bool files_publish(Files *files, Error *error) {
    Buffer old = {0};
    bool done = list_old_indexes(&files->all[FILE_ALIGNMENTS], files->options, &old, error);
    if (done) {
        const char *failed = NULL;
        cleanup_defer();
        done = swap_files(files, &old, &failed);
        cleanup_resume();
        done = done || FAIL(error, "cannot replace %.700s: %s; write to another file", failed, strerror(errno));
    }
    for (size_t at = 0; done && at < old.size; at += strlen(old.data + at) + 1)
        sync_folder_of(old.data + at);
    if (done)
        sync_folders(files);
    buffer_free(&old);
    return done;
}

void files_discard(Files *files) {
    for (int file = 0; file < ALL_FILES; file++)
        destination_discard(&files->all[file]);
}
