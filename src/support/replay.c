#include "support/replay.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "support/descriptor.h"

static bool cannot_copy(const Replay *replay, const char *name, Error *error) {
    return FAIL(
        error,
        "cannot keep a copy of %.300s in %.400s for the second pass: %s; name another --tmp-dir, give the reads "
        "as files, or add --one-pass",
        name, replay->folder, strerror(errno));
}

bool replay_begin(Replay *replay, int descriptor, const char *name, Error *error) {
    replay->is_copy = fstat(descriptor, &replay->opened) != 0 || !S_ISREG(replay->opened.st_mode);
    replay->start = replay->is_copy ? 0 : lseek(descriptor, 0, SEEK_CUR);
    replay->descriptor =
        replay->is_copy ? create_nameless_file(replay->folder, "reads") : fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    replay->is_open = replay->descriptor >= 0;
    return replay->is_open || (replay->is_copy ? cannot_copy(replay, name, error)
                                               : FAIL(error, "cannot open %.700s: %s", name, strerror(errno)));
}

bool replay_keep(const Replay *replay, const void *bytes, size_t count, const char *name, Error *error) {
    return write_all(replay->descriptor, bytes, count) || cannot_copy(replay, name, error);
}

int replay_rewind(const Replay *replay) {
    return lseek(replay->descriptor, replay->start, SEEK_SET) < 0 ? -1 : fcntl(replay->descriptor, F_DUPFD_CLOEXEC, 0);
}

void replay_close(Replay *replay) {
    if (replay->is_open)
        close(replay->descriptor);
    replay->is_open = false;
}
