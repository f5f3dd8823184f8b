/* Checks the files that a sample sheet lists, however their paths are spelled. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/sample_sheet.h"

typedef struct {
    dev_t device;
    ino_t inode;
    const char *path;
    int line;
} ListedFile;

static int compare_files(const void *first, const void *second) {
    const ListedFile *a = first, *b = second;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return a->inode != b->inode ? (a->inode < b->inode ? -1 : 1) : a->line - b->line;
}

static bool find_file(const char *sheet_path, const char *path, int line, ListedFile *file, Error *error) {
    struct stat status;
    if (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status))
        return FAIL(error, "%s: line %d: %s: %s; %s", sheet_path, line, path, strerror(errno),
                    strstr(path, "://") ? "download it, and give its path"
                                        : "a relative path starts at the sheet's folder");
    *file = (ListedFile){status.st_dev, status.st_ino, path, line};
    return true;
}

bool sample_sheet_check_files(const SampleSheet *sheet, const char *path, Error *error) {
    ListedFile *files = allocate_zeroed(2 * (size_t)sheet->count, sizeof *files, error);
    size_t count = 0;
    bool ok = files != NULL;
    for (const SheetRow *row = sheet->rows; row < sheet->rows + sheet->count; row++)
        for (int mate = 0; ok && mate < 2 && row->paths[mate]; mate++)
            ok = find_file(path, row->paths[mate], row->line, &files[count++], error);
    if (ok)
        qsort(files, count, sizeof *files, compare_files);
    for (size_t i = 1; ok && i < count; i++)
        if (files[i - 1].device == files[i].device && files[i - 1].inode == files[i].inode)
            ok = FAIL(error, "%s: line %d: line %d has %s too; list each file once", path, files[i].line,
                      files[i - 1].line, files[i].path);
    free(files);
    return ok;
}
