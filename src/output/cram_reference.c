#include "output/cram_reference.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "support/cleanup.h"
#include "support/descriptor.h"
#include "support/parallel.h"

enum {
    LETTERS_AT_ONCE = 1 << 16,
    COPYING_THREADS = 2, /* one decodes while one writes; the kernel makes more spin for the file's lock */
};

typedef struct {
    const CramReference *copy;
    int descriptor;
} Filling;

static int64_t letter_count(const CramReference *copy) {
    const Reference *reference = index_reference(copy->index);
    const Contig *last = &reference->contigs[reference->contig_count - 1];
    return last->start + last->length;
}

static bool failed(const CramReference *copy, Error *error) {
    return FAIL(error,
                "cannot copy the reference for CRAM into %s: %s; set TMPDIR or --tmp-dir to a folder with %lld MB free",
                copy->parent, strerror(errno), (long long)(letter_count(copy) / 1000000 + 1));
}

static bool write_letters(void *context, size_t item, int thread, Error *error) {
    (void)thread;
    const Filling *filling = context;
    int64_t start = (int64_t)item * LETTERS_AT_ONCE;
    size_t count = (size_t)min_int64(LETTERS_AT_ONCE, letter_count(filling->copy) - start);
    char letters[LETTERS_AT_ONCE];
    index_letters(filling->copy->index, start, count, letters);
    return write_at(filling->descriptor, letters, count, (uint64_t)start) || failed(filling->copy, error);
}

static bool fill(const CramReference *copy, Error *error) {
    Filling filling = {copy, open(copy->fasta, O_WRONLY | O_CLOEXEC)};
    if (filling.descriptor < 0)
        return failed(copy, error);
    size_t items = (size_t)((letter_count(copy) + LETTERS_AT_ONCE - 1) / LETTERS_AT_ONCE);
    bool done = parallel_for(COPYING_THREADS, items, write_letters, &filling, error);
    return close(filling.descriptor) == 0 ? done : done && failed(copy, error);
}

/* Each contig is one line, which htslib loads with a single read. */
static bool write_fasta_index(const CramReference *copy) {
    const Reference *reference = index_reference(copy->index);
    FILE *file = fopen(copy->fasta_index, "r+e");
    bool done = file != NULL;
    for (uint32_t number = 0; done && number < reference->contig_count; number++) {
        const Contig *contig = &reference->contigs[number];
        done = fprintf(file, "%s\t%d\t%lld\t%d\t%lld\n", index_contig_name(copy->index, number), contig->length,
                       (long long)contig->start, contig->length, contig->length + 1LL) >= 0;
    }
    return file && fclose(file) == 0 && done;
}

/* A file system that doesn't tell its size is trusted. */
static bool has_room(const CramReference *copy) {
    struct statvfs disk;
    if (statvfs(copy->folder, &disk) != 0 || disk.f_blocks == 0 ||
        (uint64_t)disk.f_bavail * disk.f_frsize >= (uint64_t)letter_count(copy))
        return true;
    errno = ENOSPC;
    return false;
}

static bool create_empty(const char *path) {
    cleanup_track(path);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return descriptor >= 0 && close(descriptor) == 0;
}

static bool create_files(CramReference *copy) {
    if (!mkdtemp(copy->folder))
        return false;
    (void)snprintf(copy->fasta, sizeof copy->fasta, "%s/ref.fa", copy->folder);
    (void)snprintf(copy->fasta_index, sizeof copy->fasta_index, "%s/ref.fa.fai", copy->folder);
    cleanup_track(copy->folder);
    return create_empty(copy->fasta) && create_empty(copy->fasta_index);
}

bool cram_reference_write(CramReference *copy, const Index *index, const char *parent, Error *error) {
    copy->index = index;
    copy->parent = parent;
    /* With "./" in front, htslib can't take a relative path for a URL. */
    (void)snprintf(copy->folder, sizeof copy->folder, "%s%s/aligner-XXXXXX", *parent == '/' ? "" : "./", parent);
    cleanup_defer();
    bool created = create_files(copy);
    cleanup_resume();
    return created && write_fasta_index(copy) && has_room(copy) ? fill(copy, error) : failed(copy, error);
}

void cram_reference_remove(CramReference *copy) {
    if (!*copy->fasta)
        return;
    const char *paths[] = {copy->fasta_index, copy->fasta, copy->folder};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        (void)remove(paths[i]);
        cleanup_forget(paths[i]);
    }
    *copy->fasta = '\0';
}
