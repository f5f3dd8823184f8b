#include "output/cram_reference.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/cleanup.h"

enum { LETTERS_AT_ONCE = 1 << 16 };

/* Each contig takes one line, which htslib loads with a single read. */
static bool write_contig(const Index *index, uint32_t number, FILE *fasta, FILE *fasta_index) {
    const Contig *contig = &index_reference(index)->contigs[number];
    const char *name = index_contig_name(index, number);
    if (fprintf(fasta, ">%s\n", name) < 0 ||
        fprintf(fasta_index, "%s\t%d\t%lld\t%d\t%lld\n", name, contig->length, (long long)ftello(fasta), contig->length,
                contig->length + 1LL) < 0)
        return false;
    char letters[LETTERS_AT_ONCE];
    for (int64_t done = 0; done < contig->length; done += LETTERS_AT_ONCE) {
        size_t count = (size_t)min_int64(LETTERS_AT_ONCE, contig->length - done);
        index_letters(index, contig->start + done, count, letters);
        if (fwrite(letters, 1, count, fasta) != count)
            return false;
    }
    return fputc('\n', fasta) != EOF;
}

static bool write_files(const CramReference *copy, const Index *index) {
    FILE *fasta = fopen(copy->fasta, "r+e"), *fasta_index = fopen(copy->fasta_index, "r+e");
    bool done = fasta && fasta_index;
    for (uint32_t contig = 0; done && contig < index_reference(index)->contig_count; contig++)
        done = write_contig(index, contig, fasta, fasta_index);
    done &= fasta && fclose(fasta) == 0;
    done &= fasta_index && fclose(fasta_index) == 0;
    return done;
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
    /* With "./" in front, htslib can't take a relative path for a URL. */
    (void)snprintf(copy->folder, sizeof copy->folder, "%s%s/aligner-XXXXXX", *parent == '/' ? "" : "./", parent);
    cleanup_defer();
    bool created = create_files(copy);
    cleanup_resume();
    if (created && write_files(copy, index))
        return true;
    return FAIL(error,
                "cannot copy the reference for CRAM into %s: %s; set TMPDIR or --tmp-dir to a folder with %lld MB free",
                parent, strerror(errno), (long long)(index_reference(index)->length / 1000000 + 1));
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
