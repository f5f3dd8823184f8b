#include "support/file_stamp.h"

#include <errno.h>
#include <string.h>

bool file_stamp_take(FileStamp *stamp, int descriptor, const char *name) {
    *stamp = (FileStamp){.name = name, .descriptor = descriptor};
    return fstat(descriptor, &stamp->opened) == 0;
}

bool file_stamp_check(const FileStamp *stamp, Error *error) {
    const struct stat *opened = &stamp->opened;
    struct stat now;
    if (!S_ISREG(opened->st_mode))
        return true;
    if (fstat(stamp->descriptor, &now) != 0)
        return FAIL(error, "cannot read %.700s: %s", stamp->name, strerror(errno));
    if (now.st_size == opened->st_size && now.st_mtim.tv_sec == opened->st_mtim.tv_sec &&
        now.st_mtim.tv_nsec == opened->st_mtim.tv_nsec)
        return true;
    const char *resized = now.st_size > opened->st_size ? "grew" : "shrank";
    return FAIL(error, "%.700s %s during the run; run again when nothing writes to it", stamp->name,
                now.st_size == opened->st_size ? "was modified" : resized);
}
