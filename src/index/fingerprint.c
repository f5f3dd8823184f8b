#include "fingerprint.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "paths.h"
#include "support/buffer.h"
#include "support/descriptor.h"
#include "support/parallel.h"

enum { ALWAYS_READ_BYTES = 1 << 27 }; /* a smaller FASTA takes too little time for its date to be worth trusting */

typedef struct {
    const char *path;
    int descriptor;
    char *buffers; /* a chunk for each thread */
    uint32_t *checksums;
} Summing;

static bool sum_chunk(void *context, size_t chunk, int thread, Error *error) {
    const Summing *summing = context;
    char *bytes = summing->buffers + (size_t)thread * CHUNK_BYTES;
    ssize_t count = read_at(summing->descriptor, bytes, CHUNK_BYTES, (uint64_t)chunk * CHUNK_BYTES);
    if (count < 0)
        return FAIL(error, "cannot read %s: %s", summing->path, strerror(errno));
    summing->checksums[chunk] = libdeflate_crc32(0, bytes, (size_t)count);
    return true;
}

static bool sum_file(const char *path, uint64_t size, int threads, uint32_t *checksum, Error *error) {
    Summing summing = {.path = path, .descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    if (summing.descriptor < 0)
        return FAIL(error, "cannot open %s: %s", path, strerror(errno));
    size_t chunks = (size + CHUNK_BYTES - 1) / CHUNK_BYTES;
    summing.buffers = allocate_zeroed((size_t)threads, CHUNK_BYTES, error);
    summing.checksums = allocate_zeroed(chunks, sizeof *summing.checksums, error);
    bool ok = summing.buffers && summing.checksums && parallel_for(threads, chunks, sum_chunk, &summing, error);
    if (ok)
        *checksum = libdeflate_crc32(0, summing.checksums, chunks * sizeof *summing.checksums);
    free(summing.buffers);
    free(summing.checksums);
    (void)close(summing.descriptor);
    return ok;
}

static bool is_readable_file(const char *path, struct stat *status) {
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, R_OK) == 0;
}

bool fingerprint_record(IndexHeader *header, const char *fasta_path, int threads, Error *error) {
    struct stat status;
    if (strcmp(fasta_path, "-") == 0 || !is_readable_file(fasta_path, &status))
        return true;
    header->fasta_bytes = (uint64_t)status.st_size;
    return sum_file(fasta_path, header->fasta_bytes, threads, &header->fasta_checksum, error);
}

static bool check_fasta(const IndexFile *file, const char *fasta_path, int threads, Error *error) {
    struct stat fasta, index;
    if (!is_readable_file(fasta_path, &fasta))
        return true;
    if ((uint64_t)fasta.st_size == file->header.fasta_bytes) {
        /* The change time, unlike the modification time, also moves when an older file is put in its place. */
        if (fasta.st_size > ALWAYS_READ_BYTES && fstat(file->descriptor, &index) == 0 &&
            fasta.st_ctime < index.st_mtime)
            return true;
        uint32_t checksum = 0;
        if (!sum_file(fasta_path, file->header.fasta_bytes, threads, &checksum, error))
            return false;
        if (checksum == file->header.fasta_checksum)
            return true;
    }
    return index_file_refuse(file, "is out of date: its FASTA file has changed since it was indexed", error);
}

bool fingerprint_check(const IndexFile *file, int threads, Error *error) {
    size_t stem = stem_length(file->path);
    if (file->header.fasta_bytes == 0 || file->path[stem] == '\0')
        return true;
    char *fasta_path = path_with_suffix(file->path, stem, "", error);
    bool ok = fasta_path && check_fasta(file, fasta_path, threads, error);
    free(fasta_path);
    return ok;
}
