/* The index file's layout, and reading it in checked chunks. docs/index-format.md describes the format. */
#pragma once
#include "index/index.h"

#ifdef __cplusplus
extern "C" {
#endif

#define INDEX_MAGIC "ALXINDEX"

enum {
    INDEX_VERSION = 1,
    CHUNK_BYTES = 1 << 21, /* each has a checksum, and fills one huge page */
    INDEX_FLAG_BISULFITE = 1,
    INDEX_FLAG_HAPLOTYPES = 2,
};

/* In the file's order. */
typedef enum {
    SECTION_CONTIGS,
    SECTION_NAMES,
    SECTION_DIGESTS,
    SECTION_LETTER_RUNS,
    SECTION_WORDS,
    SECTION_WINDOWS, /* this and the next three are empty without haplotypes */
    SECTION_ALLELES,
    SECTION_ALLELE_BASES,
    SECTION_INSERTIONS,
    SECTION_BLOCKS,
    SECTION_SUPERBLOCKS,
    SECTION_SAMPLE_RANKS,
    SECTION_SAMPLES,
    SECTION_COUNT,
} Section;

typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t flags; /* a reader refuses those that it doesn't know */
    uint64_t reference_length, contig_count, name_bytes, run_count;
    uint64_t start_row;
    uint64_t fasta_bytes; /* 0 when the FASTA was not a regular file */
    uint32_t fasta_checksum;
    uint32_t checksum; /* of the header before this field, then of the chunks' checksums */
} IndexHeader;

/* Follows the header of an index with haplotypes, and is in its checksum. */
typedef struct {
    uint64_t haplotypes, alleles, base_words, insertions;
} PanelHeader;

typedef struct {
    uint64_t offset, bytes;
    size_t first_chunk, chunks;
} Extent;

/* An open file, which is being read or written. */
typedef struct {
    char *path;
    int descriptor;
    IndexHeader header;
    PanelHeader panel;
    Extent sections[SECTION_COUNT];
    uint64_t bytes;
    uint32_t *checksums;
    size_t chunks;
} IndexFile;

static inline uint64_t header_rows(const IndexHeader *header) {
    return 2 * header->reference_length + 1;
}

static inline bool has_panel(const IndexHeader *header) {
    return header->flags & INDEX_FLAG_HAPLOTYPES;
}

static inline size_t panel_header_bytes(const IndexHeader *header) {
    return has_panel(header) ? sizeof(PanelHeader) : 0;
}

static inline uint64_t window_count(uint64_t reference_length, uint64_t contig_count) {
    return reference_length / WINDOW_STEP + contig_count;
}

static inline size_t chunk_bytes(const Extent *extent, size_t chunk) {
    uint64_t left = extent->bytes - (uint64_t)chunk * CHUNK_BYTES;
    return left < CHUNK_BYTES ? left : (size_t)CHUNK_BYTES;
}

/* What a section takes in a GpuIndex: nothing, or its size rounded up as cudaMalloc aligns. */
static inline size_t bytes_on_card(const IndexFile *file, Section section, int sample_stride) {
    if (section != SECTION_CONTIGS && (section < SECTION_WORDS || (section >= SECTION_BLOCKS && sample_stride == 0)))
        return 0;
    size_t stride = section == SECTION_SAMPLES ? (size_t)sample_stride : 1;
    return (file->sections[section].bytes + 256 * stride - 1) / (256 * stride) * 256;
}

/* Works out the extents from the header's counts, and allocates `checksums`. */
MUST_CHECK bool index_file_lay_out(IndexFile *file, Error *error);
uint32_t index_file_header_checksum(const IndexFile *file);

/* Reads and checks the header. Call index_file_close even after a failure. */
MUST_CHECK bool index_file_open(IndexFile *file, const char *path, Error *error);

/* Reads and checks one chunk of a section. Threads may call it at once. */
MUST_CHECK bool index_file_read_chunk(const IndexFile *file, Section section, size_t chunk, void *bytes, Error *error);
MUST_CHECK bool index_file_read(const IndexFile *file, Section section, void *bytes, int threads, Error *error);

/* Says that the index has the `problem`, gives the command that mends it, and is false. */
bool index_file_refuse(const IndexFile *file, const char *problem, Error *error);

/* Accepts a zeroed file. */
void index_file_close(IndexFile *file);

const IndexFile *file_of_index(const Index *index);

#ifdef __cplusplus
}
#endif
