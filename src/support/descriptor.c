#include "support/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "support/portable.h"

enum { PIPE_BYTES = 1 << 20 }; /* the most that Linux gives a user's pipe; the usual 64 KiB cost many more wake-ups */

ssize_t read_at(int descriptor, void *bytes, size_t count, uint64_t offset) {
    size_t done = 0;
    while (done < count) {
        ssize_t got = pread(descriptor, (char *)bytes + done, count - done, (off_t)(offset + done));
        if (got < 0 && errno != EINTR)
            return -1;
        if (got == 0)
            break;
        done += got > 0 ? (size_t)got : 0;
    }
    return (ssize_t)done;
}

bool write_at(int descriptor, const void *bytes, size_t count, uint64_t offset) {
    for (size_t done = 0; done < count;) {
        ssize_t written = pwrite(descriptor, (const char *)bytes + done, count - done, (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

bool write_all(int descriptor, const void *bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, count - done);
        if (written < 0 && errno == EAGAIN)
            (void)poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (written < 0 && errno != EINTR)
            return false;
        done += written < 0 ? 0 : (size_t)written;
    }
    return true;
}

bool give_to_pipe(int descriptor, char *bytes, size_t count) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), head = -(uintptr_t)bytes % page;
    if (count < head + page)
        return write_all(descriptor, bytes, count);
    size_t whole = (count - head) / page * page, done = head;
    if (!write_all(descriptor, bytes, head))
        return false;
    for (ssize_t given = 1; given > 0 && done < head + whole; done += given > 0 ? (size_t)given : 0)
        given = vmsplice(descriptor, &(struct iovec){bytes + done, head + whole - done}, 1, 0);
    /* The reader may hold on to the pages for as long as it likes, so they must never be written again. */
    return write_all(descriptor, bytes + done, count - done) && madvise(bytes + head, whole, MADV_DONTNEED) == 0;
}

bool sync_contents(int descriptor) {
    return fdatasync(descriptor) == 0 || errno == EINVAL || errno == ENOTSUP;
}

void sync_folder_of(const char *path) {
    char copy[PATH_MAX];
    (void)snprintf(copy, sizeof copy, "%s", path);
    int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    (void)fsync(folder);
    close(folder);
}

void widen_pipe(int descriptor) {
    (void)fcntl(descriptor, F_SETPIPE_SZ, PIPE_BYTES);
}

int create_nameless_file(const char *folder, const char *purpose) {
    char path[PATH_MAX];
    errno = ENAMETOOLONG;
    bool fits = snprintf(path, sizeof path, "%s/aligner-%s-XXXXXX", folder, purpose) < PATH_MAX;
    int descriptor = fits ? mkostemp(path, O_CLOEXEC) : -1;
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

uint64_t unique_tag(void) {
    static atomic_uint calls;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return mix64(mix64((uint64_t)now.tv_sec << 32 | (uint64_t)now.tv_nsec) ^ ((uint64_t)getpid() << 32 | calls++));
}
