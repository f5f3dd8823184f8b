/* Any bytes as a reference. What is accepted must be fit for an index and for SAM's header. */
#include <assert.h>

#include "../unit/input/input_fixture.h"
#include "index/fasta.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    MemoryFile file = memory_file(data, size);
    Fasta fasta = {0};
    Error error;
    if (fasta_read(&fasta, &(IndexBuildOptions){.fasta_path = file.path, .threads = 1}, &error)) {
        const Contig *contigs = (const Contig *)fasta.contigs.data;
        const char *name = fasta.names.data, *letters = fasta.letters.data;
        int64_t end = REFERENCE_MARGIN;
        for (size_t i = 0; i < fasta.contigs.size / sizeof *contigs; i++, name += strlen(name) + 1) {
            assert(contigs[i].start == end && contigs[i].length > 0 && *name);
            for (const char *letter = name; *letter; letter++)
                assert(*letter > ' ' && *letter <= '~');
            for (; end < contigs[i].start + contigs[i].length; end++)
                assert(letters[end] >= 'A' && letters[end] <= 'Z');
        }
        assert(end == fasta.end && end > REFERENCE_MARGIN && name == fasta.names.data + fasta.names.size);
    }
    fasta_free(&fasta);
    close(file.descriptor);
    return 0;
}
