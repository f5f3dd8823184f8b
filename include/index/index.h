/* The index: built from a FASTA file, stored in one file, and immutable once loaded, so threads may share it. */
#pragma once
#include "device/device.h"
#include "index/fm_index.h"
#include "index/haplotypes.h"
#include "index/reference_text.h"
#include "support/error.h"

#ifdef __cplusplus
extern "C" {
#endif

#define INDEX_SUFFIX ".alx"
#define BISULFITE_INDEX_SUFFIX ".alxb"

/* The list of ALT contigs has the FASTA's path with one of these. */
enum { ALT_SUFFIX_COUNT = 2 };
extern const char *const ALT_SUFFIXES[ALT_SUFFIX_COUNT];

typedef struct Index Index;

typedef struct {
    const char *fasta_path;
    const char *index_path; /* NULL: the FASTA's path with its kind's suffix added */
    int threads;
    int card;               /* the GPU that sorts, or -1 for the CPU */
    size_t gpu_memory;      /* a cap in bytes, or 0 */
    bool allow_any_names;   /* go on when a contig has a name that SAM forbids */
    bool bisulfite;         /* index both strands with C turned into T */
    const char *panel_path; /* a VCF or BCF file of haplotypes, or NULL */
    double min_frequency;   /* of the panel's alleles and haplotypes that are kept */
} IndexBuildOptions;

MUST_CHECK bool index_build(const IndexBuildOptions *options, Error *error);

/* Finds the index that `name` (a FASTA or an index file) means, else the one in ALIGNER_INDEX, else the only one in
 * the current folder. `name` may be NULL. The caller frees the path. */
MUST_CHECK char *index_find(const char *name, bool bisulfite, Error *error);

/* The length of an index's path without its suffix, which is then its FASTA's path; else of the whole path. */
size_t stem_length(const char *index_path);

/* Loads the contigs and the reference. The FM-index stays on disk until it is loaded or uploaded.
 * The caller owns the result. On failure, fills `error` and returns NULL. */
MUST_CHECK Index *index_open(const char *path, int threads, Error *error);

typedef struct {
    uint32_t format_version, contigs, alt_contigs;
    uint64_t bases, file_bytes;
    uint64_t haplotypes;      /* summed over the windows */
    uint64_t reference_bytes; /* the part of the file that index_open loads; index_load_fm loads the rest */
    bool bisulfite;
} IndexSummary;

IndexSummary index_summary(const Index *index);

/* Refuses a bisulfite index for ordinary reads, and the reverse. */
MUST_CHECK bool index_check_kind(const Index *index, bool bisulfite, Error *error);

/* Makes ALT contigs part of the primary assembly. Comes before the index is shared. */
void index_ignore_alt(Index *index);

/* Reads the ALT contigs' alignments to the primary assembly. Comes before the index is shared. */
MUST_CHECK bool index_lift_alt(Index *index, Error *error);

/* Brings the FM-index into host memory, for seeding on the CPU. */
MUST_CHECK bool index_load_fm(Index *index, int threads, Error *error);

/* Accepts NULL and half-built indexes. */
void index_free(Index *index);

const Reference *index_reference(const Index *index);

/* What alignment searches: the same, with a panel's long insertions as a last contig that is marked as ALT. */
Reference index_searched_reference(const Index *index);

const Haplotypes *index_haplotypes(const Index *index);

/* Continues a CRC-32 over the haplotypes, if there are any. */
uint32_t index_checksum_haplotypes(const Index *index, uint32_t checksum);

/* Its arrays are NULL until index_load_fm. */
const FmIndex *index_fm(const Index *index);

const char *index_contig_name(const Index *index, uint32_t contig);
const char *const *index_contig_names(const Index *index);
ReferenceText index_reference_text(const Index *index);

enum { MD5_BYTES = 16 };

/* The digest that SAM's M5 tag holds. */
const uint8_t *index_contig_md5(const Index *index, uint32_t contig);

/* The FASTA's letters in upper case, IUPAC codes included, from a position of the Reference on. Adds no NUL. */
void index_letters(const Index *index, int64_t position, size_t count, char *letters);

/* The index's arrays on a card. */
typedef struct {
    Reference reference; /* the searched one */
    Haplotypes haplotypes;
    FmIndex fm;
    Device *device;
    void *memory;
} GpuIndex;

/* A card holds one in `sample_stride` of the FM-index's samples. That is a power of two, or 0 for no FM-index. A hit
 * takes as many times longer to locate, and at the largest stride the samples are a tenth of the index at most. */
enum { MAX_SAMPLE_STRIDE = 8 };

size_t gpu_index_bytes(const Index *index, int sample_stride);

/* Copies the reference to `card`. The FM-index is streamed there from the file, and checked on the way. Call
 * gpu_index_free even after a failure. */
MUST_CHECK bool gpu_index_upload(GpuIndex *uploaded, const Index *index, int card, int sample_stride, int threads,
                                 Error *error);
void gpu_index_free(GpuIndex *uploaded);

#ifdef __cplusplus
}
#endif
