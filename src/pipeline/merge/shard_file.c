#include "shard_file.h"

#include <inttypes.h>

#include "support/bgzf_format.h"

bool shard_file_start(ShardFile *file, Error *error) {
    uint8_t tail[SHARD_TRAILER_BYTES + BGZF_END_BLOCK_BYTES];
    return !file->input->note.has_trailer ||
           (read_file_tail(&file->input->stamp, tail, sizeof tail) && shard_trailer_parse(tail, &file->written)) ||
           FAIL(error,
                "%.700s is a shard that another program has rewritten or cut, so it may have lost records; give the "
                "BAM files as --shard I/N wrote them",
                file->input->path);
}

static bool check_count(const ShardFile *file, Error *error) {
    const MergeInput *input = file->input;
    return !input->note.has_trailer || (uint32_t)input->bam.count == file->written ||
           FAIL(error, "%.700s has %" PRIu64 " records, and was written with %u; " ALIGN_AGAIN, input->path,
                input->bam.count, file->written);
}

bool shard_file_take(ShardFile *file, uint32_t wanted, Buffer *records, Error *error) {
    Buffer *ahead = &file->ahead;
    for (uint64_t end = file->reads + wanted;;) {
        if (file->passed == ahead->size) {
            file->passed = ahead->size = 0;
            if (!bam_stream_take(&file->input->bam, ahead, error))
                return false;
            if (ahead->size == 0)
                return check_count(file, error);
        }
        size_t first = file->passed;
        for (; file->passed < ahead->size; file->passed += record_size(ahead->data + file->passed)) {
            const char *record = ahead->data + file->passed;
            if (file->reads >= end && record_is_primary(record) && !(record_core(record).flags & BAM_FREAD2))
                break;
            file->reads += record_is_primary(record);
            file->records++;
        }
        if (file->passed > first && !buffer_append(records, ahead->data + first, file->passed - first, error))
            return false;
        if (file->passed < ahead->size)
            return true;
    }
}

void shard_file_free(ShardFile *file) {
    buffer_free(&file->ahead);
}
