/*
 * Any bytes as an index. They are tried as they are, and then with their checksums mended, so that the fuzzer gets past
 * those. An index that opens must have names and letters for all its contigs.
 */
#include <assert.h>
#include <libdeflate.h>

#include "../unit/input/input_fixture.h"
#include "index/file.h"

static void load(const char *path) {
    Error error;
    Index *index = index_open(path, 1, &error);
    if (index && index_load_fm(index, 1, &error)) {
        const Reference *reference = index_reference(index);
        for (uint32_t i = 0; i < reference->contig_count; i++) {
            size_t length = (size_t)reference->contigs[i].length;
            char *letters = malloc(length);
            assert(letters && strlen(index_contig_name(index, i)) < file_of_index(index)->header.name_bytes);
            index_letters(index, reference->contigs[i].start, length, letters);
            free(letters);
        }
    }
    index_free(index);
}

/* Opening lays the sections out before it checks any sum. */
static void mend_checksums(const MemoryFile *copy, const uint8_t *data, size_t size) {
    IndexFile file;
    Error error;
    if (!index_file_open(&file, copy->path, &error) && file.checksums && file.bytes == size) {
        for (const Extent *extent = file.sections; extent < file.sections + SECTION_COUNT; extent++)
            for (size_t chunk = 0; chunk < extent->chunks; chunk++)
                file.checksums[extent->first_chunk + chunk] =
                    libdeflate_crc32(0, data + extent->offset + chunk * CHUNK_BYTES, chunk_bytes(extent, chunk));
        file.header.checksum = index_file_header_checksum(&file);
        size_t table_bytes = file.chunks * sizeof *file.checksums;
        (void)lseek(copy->descriptor, 0, SEEK_SET);
        write_all(copy->descriptor, &file.header, sizeof file.header);
        (void)lseek(copy->descriptor, (off_t)(size - table_bytes), SEEK_SET);
        write_all(copy->descriptor, file.checksums, table_bytes);
    }
    index_file_close(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    MemoryFile copy = memory_file(data, size);
    load(copy.path);
    mend_checksums(&copy, data, size);
    load(copy.path);
    close(copy.descriptor);
    return 0;
}
