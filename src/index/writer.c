#include "writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "paths.h"
#include "support/cleanup.h"
#include "support/descriptor.h"

static bool report_errno(const IndexWriter *writer, Error *error) {
    return FAIL(error, "cannot write the index %s: %s; choose another place with -o", writer->file.path,
                strerror(errno));
}

bool index_writer_open(IndexWriter *writer, const char *path, Error *error) {
    IndexFile *file = &writer->file;
    *writer = (IndexWriter){.file = {.path = path_with_suffix(path, strlen(path), "", error), .descriptor = -1}};
    if (!file->path)
        return false;
    char suffix[32];
    (void)snprintf(suffix, sizeof suffix, ".%016" PRIx64 ".tmp", unique_tag());
    writer->temporary_path = path_with_suffix(path, strlen(path), suffix, error);
    char *folder = writer->temporary_path ? path_with_suffix(path, strlen(path), "", error) : NULL;
    if (!folder)
        return false;
    cleanup_track(writer->temporary_path);
    /* A file with no name vanishes however the process ends. Network file systems don't have them. */
    file->descriptor = open(dirname(folder), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    free(folder);
    if (file->descriptor < 0) {
        cleanup_defer();
        file->descriptor = open(writer->temporary_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        cleanup_resume();
        writer->has_name = file->descriptor >= 0;
    }
    return file->descriptor >= 0 || report_errno(writer, error);
}

bool index_writer_lay_out(IndexWriter *writer, Error *error) {
    IndexFile *file = &writer->file;
    if (!index_file_lay_out(file, error))
        return false;
    if (fallocate(file->descriptor, 0, 0, (off_t)file->bytes) != 0 &&
        (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
        return FAIL(error,
                    "cannot write the index %s, which takes %" PRIu64
                    " MB: %s; make room, or choose another place with -o",
                    file->path, file->bytes / 1000000 + 1, strerror(errno));
    return true;
}

static bool write_bytes(const IndexWriter *writer, const void *bytes, size_t count, uint64_t offset, Error *error) {
    return write_at(writer->file.descriptor, bytes, count, offset) || report_errno(writer, error);
}

bool index_writer_append(IndexWriter *writer, Section section, const void *bytes, size_t count, Error *error) {
    const Extent *extent = &writer->file.sections[section];
    uint64_t *written = &writer->written[section], first = extent->offset + *written;
    if (count > extent->bytes - *written)
        return FAIL(error, "internal error: section %d of the index is too long; please report this", (int)section);
    for (size_t done = 0; done < count;) {
        const char *part = (const char *)bytes + done;
        size_t room = CHUNK_BYTES - *written % CHUNK_BYTES, size = count - done < room ? count - done : room;
        uint32_t *checksum = &writer->file.checksums[extent->first_chunk + *written / CHUNK_BYTES];
        *checksum = libdeflate_crc32(*checksum, part, size);
        if (!write_bytes(writer, part, size, first + done, error))
            return false;
        *written += size;
        done += size;
    }
    /* Starts the disk now, so that little is left for the final sync. */
    if (count >= CHUNK_BYTES)
        (void)sync_file_range(writer->file.descriptor, (off_t)first, (off_t)count, SYNC_FILE_RANGE_WRITE);
    return true;
}

static bool give_name(IndexWriter *writer) {
    char handle[64];
    (void)snprintf(handle, sizeof handle, "/proc/self/fd/%d", writer->file.descriptor);
    cleanup_defer();
    bool is_linked =
        writer->has_name || linkat(AT_FDCWD, handle, AT_FDCWD, writer->temporary_path, AT_SYMLINK_FOLLOW) == 0;
    writer->has_name = is_linked && rename(writer->temporary_path, writer->file.path) != 0;
    cleanup_resume();
    return is_linked && !writer->has_name;
}

bool index_writer_commit(IndexWriter *writer, Error *error) {
    IndexFile *file = &writer->file;
    for (int section = 0; section < SECTION_COUNT; section++)
        if (writer->written[section] != file->sections[section].bytes)
            return FAIL(error, "internal error: section %d of the index is too short; please report this", section);
    memcpy(file->header.magic, INDEX_MAGIC, sizeof file->header.magic);
    file->header.version = INDEX_VERSION;
    file->header.checksum = index_file_header_checksum(file);
    size_t table_bytes = file->chunks * sizeof *file->checksums;
    if (!write_bytes(writer, file->checksums, table_bytes, file->bytes - table_bytes, error) ||
        !write_bytes(writer, &file->panel, panel_header_bytes(&file->header), sizeof file->header, error) ||
        !write_bytes(writer, &file->header, sizeof file->header, 0, error))
        return false;
    if (!sync_contents(file->descriptor) || !give_name(writer))
        return report_errno(writer, error);
    sync_folder_of(file->path);
    return true;
}

void index_writer_close(IndexWriter *writer) {
    if (writer->has_name)
        (void)unlink(writer->temporary_path);
    cleanup_forget(writer->temporary_path);
    free(writer->temporary_path);
    index_file_close(&writer->file);
    *writer = (IndexWriter){0};
}
