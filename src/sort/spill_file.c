#include "spill_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "descriptor.h"
#include "sort.h"

enum { MAX_SLAB_SIZE = 64 << 20 }; /* a run then maps little more than it fills, and a slab's unused end is small */

static bool file_failed(const char *folder, const char *action, Error *error) {
    bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return FAIL(error, "cannot %s the sort's temporary file in %.700s: %s; %s", action, folder, strerror(errno),
                full ? "free some space, name another --tmp-dir, or raise --sort-memory" : "name another --tmp-dir");
}

static int create_nameless(const char *folder, Error *error) {
    char path[PATH_MAX];
    errno = ENAMETOOLONG;
    int descriptor =
        snprintf(path, sizeof path, "%s/aligner-sort-XXXXXX", folder) < PATH_MAX ? mkostemp(path, O_CLOEXEC) : -1;
    if (descriptor < 0)
        file_failed(folder, "create", error);
    else
        unlink(path);
    return descriptor;
}

bool sort_check_folder(const char *folder, Error *error) {
    int descriptor = create_nameless(folder, error);
    if (descriptor >= 0)
        close(descriptor);
    return descriptor >= 0;
}

bool shelf_init(Shelf *shelf, const char *folder, size_t memory, Error *error) {
    size_t count = memory / MAX_SLAB_SIZE + 1;
    *shelf = (Shelf){folder, allocate_zeroed(count, sizeof(Pages), error), count, memory / count, 0, -1};
    return shelf->slabs != NULL;
}

void shelf_free(Shelf *shelf) {
    if (!shelf->slabs)
        return;
    for (size_t i = 0; i < shelf->slab_count; i++)
        pages_free(&shelf->slabs[i]);
    if (shelf->descriptor >= 0)
        close(shelf->descriptor);
    free(shelf->slabs);
    *shelf = (Shelf){0};
}

static uint64_t file_start(const Shelf *shelf) {
    return shelf->slab_count * shelf->slab_size;
}

bool shelf_is_on_disk(const Shelf *shelf, uint64_t address) {
    return address >= file_start(shelf);
}

uint64_t shelf_spilled_bytes(const Shelf *shelf) {
    return shelf->end > file_start(shelf) ? shelf->end - file_start(shelf) : 0;
}

static bool put_in_file(Shelf *shelf, const char *bytes, size_t size, Error *error) {
    if (shelf->descriptor < 0 && (shelf->descriptor = create_nameless(shelf->folder, error)) < 0)
        return false;
    return write_all(shelf->descriptor, bytes, size) || file_failed(shelf->folder, "write", error);
}

bool shelf_put(Shelf *shelf, const void *bytes, size_t size, uint64_t *address, Error *error) {
    while (shelf->end < file_start(shelf) && shelf->end % shelf->slab_size + size > shelf->slab_size)
        shelf->end += shelf->slab_size - shelf->end % shelf->slab_size;
    *address = shelf->end;
    shelf->end += size;
    if (shelf_is_on_disk(shelf, *address))
        return put_in_file(shelf, bytes, size, error);
    Pages *slab = &shelf->slabs[*address / shelf->slab_size];
    if (!pages_reserve(slab, shelf->slab_size, error))
        return FAIL(error, "out of host memory while sorting; lower --sort-memory");
    memcpy((char *)slab->data + *address % shelf->slab_size, bytes, size);
    return true;
}

const char *shelf_get(const Shelf *shelf, uint64_t address, size_t size, Buffer *scratch, Error *error) {
    if (!shelf_is_on_disk(shelf, address))
        return (const char *)shelf->slabs[address / shelf->slab_size].data + address % shelf->slab_size;
    if (!buffer_reserve(scratch, size, error))
        return NULL;
    errno = EIO; /* for a short read */
    if (read_at(shelf->descriptor, scratch->data, size, address - file_start(shelf)) == (ssize_t)size)
        return scratch->data;
    file_failed(shelf->folder, "read", error);
    return NULL;
}
