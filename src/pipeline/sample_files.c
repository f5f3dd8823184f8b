#include "sample_files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report_files.h"

static bool make_folders_of(const char *file, Buffer *made, Error *error) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s", file ? file : "");
    for (char *slash = *path ? strchr(path + 1, '/') : NULL; slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(path, F_OK) != 0) {
            if (mkdir(path, ACCESSPERMS) != 0 && errno != EEXIST)
                return FAIL(error, "cannot make the folder %.700s: %s", path, strerror(errno));
            if (!buffer_append(made, path, strlen(path) + 1, error))
                return false;
        }
        *slash = '/';
    }
    return true;
}

bool make_sample_folders(const SamplesOptions *options, Buffer *made, Error *error) {
    for (const RunOptions *run = options->runs; run < options->runs + options->count; run++) {
        const char *const files[] = {run->output.path,
                                     run->output.unaligned_path,
                                     run->post.statistics_path,
                                     run->post.metrics_path,
                                     run->post.recal_table_path,
                                     run->output.transcriptome_path,
                                     run->post.rna.gene_counts_path,
                                     run->post.rna.junctions_path};
        for (size_t i = 0; i < sizeof files / sizeof *files; i++)
            if (!make_folders_of(files[i], made, error))
                return false;
    }
    return true;
}

/* A folder was made before those in it, so the last goes first. */
void remove_empty_folders(Buffer *made) {
    while (made->size > 0) {
        const char *nul = memrchr(made->data, '\0', made->size - 1);
        made->size = nul ? (size_t)(nul + 1 - made->data) : 0;
        (void)rmdir(made->data + made->size);
    }
    buffer_free(made);
}

typedef struct {
    size_t path; /* its offset in the list */
    const char *sample;
} SampleFile;

static int compare_paths(const void *first, const void *second, void *paths) {
    const SampleFile *a = first, *b = second;
    int order = strcasecmp((const char *)paths + a->path, (const char *)paths + b->path);
    return order ? order : a->path < b->path ? -1 : 1;
}

static bool list_files(const OutputOptions *output, const ReportPath *reports, const char *sample, Buffer *paths,
                       Buffer *files, Error *error) {
    size_t at = paths->size;
    bool ok = output_list_files(output, reports, paths, error);
    for (; ok && at < paths->size; at += strlen(paths->data + at) + 1)
        ok = buffer_append(files, &(SampleFile){at, sample}, sizeof(SampleFile), error);
    return ok;
}

bool check_sample_files(const SamplesOptions *options, Error *error) {
    Buffer paths = {0}, list = {0};
    bool ok = !options->table_path || list_files(&(OutputOptions){.path = options->table_path}, NULL,
                                                 "the table of all samples", &paths, &list, error);
    for (const RunOptions *run = options->runs; ok && run < options->runs + options->count; run++) {
        ReportPath reports[ALL_FILES] = {0};
        name_report_files(&run->post, run->output.sorted, reports);
        ok = list_files(&run->output, reports, run->sample, &paths, &list, error);
    }
    SampleFile *files = (SampleFile *)list.data;
    size_t count = ok ? list.size / sizeof *files : 0;
    if (count > 1)
        qsort_r(files, count, sizeof *files, compare_paths, paths.data);
    for (size_t i = 1; ok && i < count; i++)
        ok = strcasecmp(paths.data + files[i - 1].path, paths.data + files[i].path) != 0 ||
             FAIL(error, "'%.100s' and '%.100s' would both write %.600s, or names that differ only in case; rename one",
                  files[i - 1].sample, files[i].sample, paths.data + files[i].path);
    buffer_free(&paths);
    buffer_free(&list);
    return ok;
}
