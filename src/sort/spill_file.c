#include "spill_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sort/sort.h"
#include "support/descriptor.h"
#include "support/prefetch.h"
#include "support/resources.h"

enum { MAX_SLAB_SIZE = 64 << 20 }; /* a run then maps little more than it fills, and a slab's unused end is small */

static bool file_failed(const char *folder, const char *action, Error *error) {
    bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return FAIL(error, "cannot %s the sort's temporary file in %.700s: %s; %s", action, folder, strerror(errno),
                full ? "free some space, name another --tmp-dir, or raise --sort-memory" : "name another --tmp-dir");
}

static int create_nameless(const char *folder, Error *error) {
    int descriptor = create_nameless_file(folder, "sort");
    if (descriptor < 0)
        file_failed(folder, "create", error);
    return descriptor;
}

bool sort_check_folder(const char *folder, Error *error) {
    int descriptor = create_nameless(folder, error);
    if (descriptor >= 0)
        close(descriptor);
    return descriptor >= 0;
}

bool spill_init(SpillFile *spill, const char *folder, size_t memory, Error *error) {
    size_t count = memory / MAX_SLAB_SIZE + 1;
    *spill = (SpillFile){
        folder, allocate_zeroed(count, sizeof(Pages), error), count, memory / count / CACHE_LINE * CACHE_LINE, 0, -1};
    return spill->slabs != NULL;
}

void spill_free(SpillFile *spill) {
    if (!spill->slabs)
        return;
    for (size_t i = 0; i < spill->slab_count; i++)
        pages_free(&spill->slabs[i]);
    if (spill->descriptor >= 0)
        close(spill->descriptor);
    free(spill->slabs);
    *spill = (SpillFile){0};
}

static uint64_t file_start(const SpillFile *spill) {
    return spill->slab_count * spill->slab_size;
}

bool spill_is_on_disk(const SpillFile *spill, uint64_t address) {
    return address >= file_start(spill);
}

uint64_t spill_bytes_on_disk(const SpillFile *spill) {
    return spill->end > file_start(spill) ? spill->end - file_start(spill) : 0;
}

static bool put_in_file(SpillFile *spill, const char *bytes, size_t size, Error *error) {
    if (spill->descriptor < 0 && (spill->descriptor = create_nameless(spill->folder, error)) < 0)
        return false;
    spill->end += size;
    return write_all(spill->descriptor, bytes, size) || file_failed(spill->folder, "write", error);
}

uint64_t spill_room(const SpillFile *spill) {
    return spill->end < file_start(spill) ? file_start(spill) - spill->end : 0;
}

bool spill_claim(SpillFile *spill, size_t size, uint64_t *address, char **place, Error *error) {
    *place = NULL;
    while (spill->end < file_start(spill) && spill->end % spill->slab_size + size > spill->slab_size)
        spill->end += spill->slab_size - spill->end % spill->slab_size;
    /* Other jobs may have taken what was free at the start. */
    if (spill->end > 0 && spill->end < file_start(spill) && spill->end % spill->slab_size == 0 &&
        memory_is_scarce("/proc/meminfo"))
        spill->slab_count = spill->end / spill->slab_size;
    *address = spill->end;
    if (spill_is_on_disk(spill, *address))
        return true;
    Pages *slab = &spill->slabs[*address / spill->slab_size];
    if (!pages_reserve(slab, spill->slab_size, error))
        return FAIL(error, "out of host memory while sorting; lower --sort-memory");
    spill->end += (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    *place = (char *)slab->data + *address % spill->slab_size;
    return true;
}

bool spill_put(SpillFile *spill, const void *bytes, size_t size, uint64_t *address, Error *error) {
    char *place = NULL;
    if (!spill_claim(spill, size, address, &place, error))
        return false;
    if (!place)
        return put_in_file(spill, bytes, size, error);
    memcpy(place, bytes, size);
    return true;
}

const char *spill_get(const SpillFile *spill, uint64_t address, size_t size, Buffer *scratch, Error *error) {
    if (!spill_is_on_disk(spill, address))
        return (const char *)spill->slabs[address / spill->slab_size].data + address % spill->slab_size;
    if (!buffer_reserve(scratch, size, error))
        return NULL;
    char *bytes = scratch->data + scratch->size;
    scratch->size += size;
    errno = EIO; /* for a short read */
    if (read_at(spill->descriptor, bytes, size, address - file_start(spill)) == (ssize_t)size)
        return bytes;
    file_failed(spill->folder, "read", error);
    return NULL;
}
