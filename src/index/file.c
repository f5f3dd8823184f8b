#include "index/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "genome.h"
#include "paths.h"
#include "support/descriptor.h"
#include "support/limits.h"
#include "support/parallel.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the file holds the arrays as they are in memory");
_Static_assert(sizeof(IndexHeader) == 72 && sizeof(Contig) == 16 && sizeof(LetterRun) == 16 && sizeof(BaseWord) == 24 &&
                   sizeof(RankBlock) == 32 && SUPERBLOCK_SHIFT == 21 && SAMPLE_STEP == 8 && REFERENCE_MARGIN == 2048 &&
                   sizeof(PanelHeader) == 32 && sizeof(Allele) == 12 && sizeof(LongInsertion) == 24 &&
                   WINDOW_STEP == 256,
               "the format has changed: raise INDEX_VERSION, and update docs/index-format.md");

static void place_sections(IndexFile *file) {
    const IndexHeader *header = &file->header;
    uint64_t rows = header_rows(header), blocks = (rows >> BLOCK_SHIFT) + 1;
    const uint64_t bytes[SECTION_COUNT] = {
        [SECTION_CONTIGS] = header->contig_count * sizeof(Contig),
        [SECTION_NAMES] = header->name_bytes,
        [SECTION_DIGESTS] = header->contig_count * MD5_BYTES,
        [SECTION_LETTER_RUNS] = header->run_count * sizeof(LetterRun),
        [SECTION_WORDS] = (header->reference_length / 64 + 1) * sizeof(BaseWord),
        [SECTION_WINDOWS] =
            has_panel(header) ? window_count(header->reference_length, header->contig_count) * sizeof(uint32_t) : 0,
        [SECTION_ALLELES] = file->panel.alleles * sizeof(Allele),
        [SECTION_ALLELE_BASES] = file->panel.base_words * sizeof(BaseWord),
        [SECTION_INSERTIONS] = file->panel.insertions * sizeof(LongInsertion),
        [SECTION_BLOCKS] = blocks * sizeof(RankBlock),
        [SECTION_SUPERBLOCKS] = ((rows >> SUPERBLOCK_SHIFT) + 1) * sizeof(Superblock),
        [SECTION_SAMPLE_RANKS] = blocks * sizeof(uint32_t),
        [SECTION_SAMPLES] = (rows / SAMPLE_STEP + 1) * sizeof(uint32_t),
    };
    file->bytes = sizeof *header + panel_header_bytes(header);
    file->chunks = 0;
    for (int section = 0; section < SECTION_COUNT; section++) {
        size_t chunks = (bytes[section] + CHUNK_BYTES - 1) / CHUNK_BYTES;
        file->sections[section] = (Extent){file->bytes, bytes[section], file->chunks, chunks};
        file->bytes += bytes[section];
        file->chunks += chunks;
    }
    file->bytes += file->chunks * sizeof *file->checksums;
}

bool index_file_lay_out(IndexFile *file, Error *error) {
    place_sections(file);
    file->checksums = allocate_zeroed(file->chunks, sizeof *file->checksums, error);
    return file->checksums != NULL;
}

uint32_t index_file_header_checksum(const IndexFile *file) {
    uint32_t checksum = libdeflate_crc32(0, &file->header, offsetof(IndexHeader, checksum));
    checksum = libdeflate_crc32(checksum, &file->panel, panel_header_bytes(&file->header));
    return libdeflate_crc32(checksum, file->checksums, file->chunks * sizeof *file->checksums);
}

bool index_file_refuse(const IndexFile *file, const char *problem, Error *error) {
    const char *path = file->path;
    size_t stem = stem_length(path);
    ShellWord word = shell_word(path, stem);
    bool has_panel = file->header.version == INDEX_VERSION && file->header.flags & INDEX_FLAG_HAPLOTYPES;
    return FAIL(error, "the index %s %s; build it with: aligner index %s%s%s%s", path, problem,
                has_panel ? "--haplotypes PANEL.vcf " : "",
                index_kind_option(strcmp(path + stem, BISULFITE_INDEX_SUFFIX) == 0),
                path[stem] ? "" : "REFERENCE.fa -o ", word.text);
}

static bool read_bytes(const IndexFile *file, void *bytes, size_t count, uint64_t offset, Error *error) {
    ssize_t got = read_at(file->descriptor, bytes, count, offset);
    if (got < 0)
        return FAIL(error, "cannot read the index %s: %s", file->path, strerror(errno));
    return (size_t)got == count || index_file_refuse(file, "is truncated", error);
}

static bool counts_are_possible(const IndexHeader *header) {
    return header->reference_length <= (uint64_t)length_with_margin(REFERENCE_MARGIN + MAX_GENOME_LENGTH) &&
           header->contig_count >= 1 && header->contig_count <= MAX_CONTIGS &&
           header->name_bytes <= header->contig_count * (MAX_CONTIG_NAME + 1) &&
           header->run_count <= header->reference_length && header->start_row < header_rows(header);
}

static bool panel_is_possible(const IndexFile *file) {
    const PanelHeader *panel = &file->panel;
    return !has_panel(&file->header) || (file->header.contig_count >= 2 && panel->alleles >= 1 &&
                                         (panel->alleles | panel->base_words | panel->insertions) <= UINT32_MAX);
}

static bool read_header(IndexFile *file, uint64_t size, Error *error) {
    const IndexHeader *header = &file->header;
    if (!read_bytes(file, &file->header, size < sizeof *header ? size : sizeof *header, 0, error))
        return false;
    if (size >= sizeof header->magic && memcmp(header->magic, INDEX_MAGIC, sizeof header->magic) != 0)
        return index_file_refuse(file, "is corrupt, or is not an index of this program", error);
    if (size < sizeof *header)
        return index_file_refuse(file, "is truncated", error);
    if (header->version > INDEX_VERSION || (header->flags & ~(uint32_t)(INDEX_FLAG_BISULFITE | INDEX_FLAG_HAPLOTYPES)))
        return index_file_refuse(file, "has a newer format than this version of the program reads", error);
    if (!read_bytes(file, &file->panel, panel_header_bytes(header), sizeof *header, error))
        return false;
    if (header->version < INDEX_VERSION || !counts_are_possible(header) || !panel_is_possible(file))
        return index_file_refuse(file, "is corrupt", error);
    if (!index_file_lay_out(file, error))
        return false;
    size_t table_bytes = file->chunks * sizeof *file->checksums;
    if (!read_bytes(file, file->checksums, table_bytes, file->bytes - table_bytes, error))
        return false;
    return (size == file->bytes && header->checksum == index_file_header_checksum(file)) ||
           index_file_refuse(file, "is corrupt", error);
}

bool index_file_open(IndexFile *file, const char *path, Error *error) {
    *file = (IndexFile){.path = path_with_suffix(path, strlen(path), "", error)};
    if (!file->path)
        return false;
    /* Without O_NONBLOCK, a FIFO would wait for a writer. */
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor < 0 && errno == ENOENT)
        return index_file_refuse(file, "does not exist", error);
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        return FAIL(error, "cannot open the index %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return FAIL(error, "the index %s is not a regular file; name the FASTA or its index with -x", path);
    return read_header(file, (uint64_t)status.st_size, error);
}

bool index_file_read_chunk(const IndexFile *file, Section section, size_t chunk, void *bytes, Error *error) {
    const Extent *extent = &file->sections[section];
    size_t count = chunk_bytes(extent, chunk);
    return read_bytes(file, bytes, count, extent->offset + (uint64_t)chunk * CHUNK_BYTES, error) &&
           (libdeflate_crc32(0, bytes, count) == file->checksums[extent->first_chunk + chunk] ||
            index_file_refuse(file, "is corrupt", error));
}

typedef struct {
    const IndexFile *file;
    Section section;
    char *bytes;
} SectionRead;

static bool read_section_chunk(void *context, size_t chunk, int thread, Error *error) {
    (void)thread;
    const SectionRead *job = context;
    return index_file_read_chunk(job->file, job->section, chunk, job->bytes + chunk * CHUNK_BYTES, error);
}

bool index_file_read(const IndexFile *file, Section section, void *bytes, int threads, Error *error) {
    SectionRead job = {file, section, bytes};
    return parallel_for(threads, file->sections[section].chunks, read_section_chunk, &job, error);
}

void index_file_close(IndexFile *file) {
    if (file->path && file->descriptor >= 0)
        (void)close(file->descriptor);
    free(file->path);
    free(file->checksums);
    *file = (IndexFile){0};
}
