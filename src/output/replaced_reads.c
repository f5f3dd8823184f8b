#include "replaced_reads.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "support/stream.h"

enum { PIECE_BYTES = 1 << 16 }; /* holds any BGZF block's text */

struct ReplacedReads {
    const char *path;
    Stream *stream;                           /* NULL once all of the old file has been matched */
    struct libdeflate_decompressor *inflater; /* NULL when the new file is plain */
    char old_text[PIECE_BYTES], new_text[PIECE_BYTES];
};

static bool refuse(const ReplacedReads *old, Error *error) {
    return FAIL(error,
                "--unaligned would replace %.700s, whose reads this run does not write again as they are; name a new "
                "file after --unaligned, or add --force",
                old->path);
}

ReplacedReads *replaced_reads_open(const char *path, bool is_bgzf, int threads, Error *error) {
    ReplacedReads *old = allocate_zeroed(1, sizeof *old, error);
    if (!old)
        return NULL;
    old->path = path;
    if ((old->stream = stream_open(path, threads, error)) &&
        (!is_bgzf || (old->inflater = libdeflate_alloc_decompressor()) ||
         FAIL(error, "out of host memory while reading %.700s", path)))
        return old;
    replaced_reads_free(old);
    return NULL;
}

/* Reads up to `size` bytes of the old file, and closes it at its end. A damaged file is no earlier run's. */
static bool read_old_text(ReplacedReads *old, size_t size, size_t *count, Error *error) {
    if (!stream_read(old->stream, old->old_text, size < PIECE_BYTES ? size : PIECE_BYTES, count, error))
        return refuse(old, error);
    if (*count == 0) {
        stream_close(old->stream);
        old->stream = NULL;
    }
    return true;
}

static bool compare_text(ReplacedReads *old, const char *text, size_t size, Error *error) {
    for (size_t at = 0, count = 0; old->stream && at < size; at += count) {
        if (!read_old_text(old, size - at, &count, error))
            return false;
        if (memcmp(old->old_text, text + at, count) != 0)
            return refuse(old, error);
    }
    return true;
}

bool replaced_reads_compare(ReplacedReads *old, const Buffer *bytes, Error *error) {
    if (!old || !old->inflater)
        return !old || compare_text(old, bytes->data, bytes->size, error);
    for (size_t at = 0, taken = 0, size = 0; old->stream && at < bytes->size; at += taken) {
        if (libdeflate_gzip_decompress_ex(old->inflater, bytes->data + at, bytes->size - at, old->new_text, PIECE_BYTES,
                                          &taken, &size) != LIBDEFLATE_SUCCESS)
            return FAIL(error, "the reads for %.700s were damaged in memory", old->path);
        if (!compare_text(old, old->new_text, size, error))
            return false;
    }
    return true;
}

bool replaced_reads_finish(ReplacedReads *old, Error *error) {
    size_t count = 0;
    return !old || !old->stream || (read_old_text(old, 1, &count, error) && (count == 0 || refuse(old, error)));
}

void replaced_reads_free(ReplacedReads *old) {
    if (!old)
        return;
    stream_close(old->stream);
    libdeflate_free_decompressor(old->inflater);
    free(old);
}
