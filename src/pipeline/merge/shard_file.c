#include "shard_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "support/parallel.h"

enum {
    BLOCKS_AHEAD = 32, /* more than a stripe of 2x150, so that one is ready when the file's turn comes */
    MAX_BAM_RECORD_BYTES = 2 * MAX_INPUT_READ_LENGTH, /* far above the longest read with the longest tags */
};

static bool fail_damaged(const ShardFile *file, Error *error) {
    return file_stamp_check(&file->stamp, error) &&
           FAIL(error, "%.700s is damaged after %llu reads; " ALIGN_AGAIN, file->path, (unsigned long long)file->reads);
}

/* htslib gets a descriptor, as it would take some paths for URLs. Opening doesn't wait for a FIFO's writer. */
static bool open_stream(ShardFile *file, Error *error) {
    int descriptor = open(file->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return FAIL(error, "cannot open %.700s: %s", file->path, strerror(errno));
    if (!file_stamp_take(&file->stamp, descriptor, file->path) || !S_ISREG(file->stamp.opened.st_mode)) {
        close(descriptor);
        return FAIL(error, "%.700s is not a regular file; name each shard's BAM file", file->path);
    }
    file->size = file->stamp.opened.st_size;
    hts_set_log_level(HTS_LOG_OFF);
    file->stream = bgzf_dopen(descriptor, "r");
    return file->stream || FAIL(error, "cannot read %.700s: %s", file->path, strerror(errno));
}

/* The start of the line that ends just before `end`. */
static const char *line_before(const char *text, const char *end) {
    const char *newline = end > text ? memrchr(text, '\n', (size_t)(end - 1 - text)) : NULL;
    return newline ? newline + 1 : text;
}

/* A shard's header ends with its note and our @PG line. Programs that rewrite a file add a line, or reorder them. */
static bool read_note(ShardFile *file, const char *text, ShardHeader *header, Error *error) {
    const char *end = text + strlen(text), *program = line_before(text, end), *note = line_before(text, program);
    if (!shard_note_parse(note, &file->note) || end[-1] != '\n')
        return FAIL(error,
                    "%.700s is not a shard, or another program has rewritten it; give the BAM files as --shard "
                    "I/N wrote them",
                    file->path);
    if (!memmem(text, strcspn(text, "\n"), "SO:unsorted", strlen("SO:unsorted")))
        return FAIL(error, "%.700s is sorted, which separates the mates; align the shards without --sort", file->path);
    header->text.size = 0;
    header->shared_size = (size_t)(note - text);
    if (!buffer_append(&header->text, text, header->shared_size, error) ||
        !buffer_append(&header->text, program, (size_t)(end - program) + 1, error))
        return false;
    header->text.size--;
    return true;
}

static bool read_header(ShardFile *file, ShardHeader *header, Error *error) {
    sam_hdr_t *parsed = bam_hdr_read(file->stream);
    const char *text = parsed ? sam_hdr_str(parsed) : NULL;
    bool done = text
                    ? read_note(file, text, header, error)
                    : FAIL(error, "%.700s is not BAM, or is cut short in its header; write each shard with -o NAME.bam",
                           file->path);
    sam_hdr_destroy(parsed);
    return done;
}

static bool read_next_core(ShardFile *file, Error *error) {
    ssize_t count = bgzf_read(file->stream, &file->next, sizeof file->next);
    file->has_next = count != 0;
    size_t size = record_size((const char *)&file->next);
    if (count == 0 && !file->stream->errcode)
        return file_stamp_check(&file->stamp, error);
    return (count == sizeof file->next && size >= sizeof file->next && size <= MAX_BAM_RECORD_BYTES) ||
           fail_damaged(file, error);
}

bool shard_file_open(ShardFile *file, const char *path, ShardHeader *header, Error *error) {
    file->path = path;
    return open_stream(file, error) && read_header(file, header, error) &&
           (bgzf_check_EOF(file->stream) == 1 ||
            FAIL(error, "%.700s is cut short, as it has no end marker; " ALIGN_AGAIN, path)) &&
           read_next_core(file, error);
}

bool shard_file_read_ahead(ShardFile *file, hts_tpool *pool, Error *error) {
    return (thread_can_start() && bgzf_thread_pool(file->stream, pool, BLOCKS_AHEAD) == 0) ||
           FAIL(error, "cannot start a thread to read %.700s; use fewer (-t)", file->path);
}

bool shard_file_take(ShardFile *file, uint32_t wanted, Buffer *records, Error *error) {
    uint64_t end = file->reads + wanted;
    while (file->has_next) {
        const char *core = (const char *)&file->next;
        bool is_primary = record_is_primary(core);
        if (file->reads >= end && is_primary && !(file->next.flags & BAM_FREAD2))
            break;
        size_t size = record_size(core), rest = size - sizeof(BamCore);
        if (!buffer_reserve(records, size, error))
            return false;
        if (bgzf_read(file->stream, mempcpy(records->data + records->size, core, sizeof(BamCore)), rest) !=
            (ssize_t)rest)
            return fail_damaged(file, error);
        records->size += size;
        file->reads += is_primary;
        if (!read_next_core(file, error))
            return false;
    }
    return true;
}

void shard_file_close(ShardFile *file) {
    if (file->stream)
        (void)bgzf_close(file->stream);
    file->stream = NULL;
}
