#include "output/file_kind.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <htslib/hfile.h>
#include <htslib/sam.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum {
    OPENING_BYTES = 16384, /* reach past the command line that Picard puts first */
    CRAI_TABS = 5,
    JUNCTION_TABS = 8,
    RECORDS_TO_TRY = 100000, /* an aligned file in which so many are unmapped is a file of reads in all but name */
};

/* The first pattern that a file's opening matches gives its kind. */
static const struct {
    const char *pattern;
    FileKind kind;
} OPENINGS[] = {
    {"BAM\1*", KIND_ALIGNMENTS},
    {"CRAM[\1-\4]*", KIND_ALIGNMENTS},
    {"\\@@(HD|SQ|RG|PG|CO)\t*", KIND_ALIGNMENTS},
    {"[@>]*", KIND_READS},
    {"@(BAI|CSI|TBI|SBI)\1*", KIND_INDEX},
    {"{\n  \"version\": \"*\",\n  \"sample\": \"*\",\n  \"command_line\": *", KIND_STATISTICS},
    {"{\n  \"id\": \"aligner_*", KIND_MULTIQC},
    {"#contig\tstart\tend\tname\t*", KIND_TARGET_TABLE},
    {"## htsjdk*\n## METRICS CLASS\t*DuplicationMetrics\n*", KIND_DUPLICATE_METRICS},
    {"#:GATKReport*:Recalibration argument*", KIND_RECALIBRATION_TABLE},
    {"sample\tstatus\twarnings[\t\n]*", KIND_SAMPLE_TABLE},
    {"N_unmapped\t*", KIND_GENE_COUNTS},
};

const char *file_kind_name(FileKind kind) {
    static const char *const NAMES[] = {
        [KIND_OTHER] = "something else",
        [KIND_EMPTY] = "nothing",
        [KIND_READS] = "FASTQ or FASTA",
        [KIND_UNALIGNED_RECORDS] = "unaligned reads as SAM, BAM or CRAM",
        [KIND_ALIGNMENTS] = "alignments",
        [KIND_INDEX] = "an index of alignments",
        [KIND_STATISTICS] = "statistics",
        [KIND_MULTIQC] = "data for MultiQC",
        [KIND_TARGET_TABLE] = "the depths of targets",
        [KIND_DUPLICATE_METRICS] = "duplicate metrics",
        [KIND_RECALIBRATION_TABLE] = "a recalibration table",
        [KIND_SAMPLE_TABLE] = "the figures of many samples",
        [KIND_GENE_COUNTS] = "gene counts",
        [KIND_JUNCTION_COUNTS] = "junction counts",
    };
    return NAMES[kind];
}

static bool was_written_by_a_run(sam_hdr_t *header) {
    kstring_t name = KS_INITIALIZE;
    int programs = sam_hdr_count_lines(header, "PG");
    bool is_ours = programs > 0 && sam_hdr_find_tag_pos(header, "PG", programs - 1, "PN", &name) == 0 &&
                   strcmp(name.s, "aligner") == 0;
    ks_free(&name);
    return is_ours;
}

/* CRAM's flags can be read without its reference. */
static bool has_only_unmapped_records(htsFile *file, sam_hdr_t *header) {
    bam1_t *record = bam_init1();
    bool is_unmapped = record && hts_set_opt(file, CRAM_OPT_REQUIRED_FIELDS, SAM_FLAG) == 0;
    int count = 0;
    for (; is_unmapped && count < RECORDS_TO_TRY && sam_read1(file, header, record) >= 0; count++)
        is_unmapped = record->core.flag & BAM_FUNMAP;
    bam_destroy1(record);
    return is_unmapped && count > 0;
}

/* A run may map nothing, and its output is alignments all the same. htslib gets a descriptor, as it reads meanings into
 * paths. */
static FileKind kind_of_records(const char *path) {
    hts_set_log_level(HTS_LOG_OFF);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    hFILE *stream = descriptor < 0 ? NULL : hdopen(descriptor, "r");
    htsFile *file = stream ? hts_hopen(stream, "-", "r") : NULL;
    sam_hdr_t *header = file ? sam_hdr_read(file) : NULL;
    FileKind kind = KIND_OTHER;
    if (header)
        kind = sam_hdr_nref(header) == 0 || (!was_written_by_a_run(header) && has_only_unmapped_records(file, header))
                   ? KIND_UNALIGNED_RECORDS
                   : KIND_ALIGNMENTS;
    sam_hdr_destroy(header);
    if (file)
        (void)hts_close(file);
    else if (stream)
        hclose_abruptly(stream);
    else if (descriptor >= 0)
        close(descriptor);
    return kind;
}

/* Whether the rest of the line is numbers, with so many tabs among them. */
static bool has_only_numbers(const char *opening, size_t wanted_tabs) {
    size_t length = strspn(opening, "-0123456789\t"), tabs = 0;
    for (size_t i = 0; i < length; i++)
        tabs += opening[i] == '\t';
    return tabs == wanted_tabs && opening[length] == '\n';
}

/* A .gzi is a count of eight bytes, and then sixteen for each. */
static bool is_block_index(const char *opening, uint64_t size) {
    uint64_t count;
    memcpy(&count, opening, sizeof count);
    return count < size && size == (2 * count + 1) * sizeof count;
}

FileKind file_kind(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return KIND_EMPTY;
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return KIND_OTHER;
    char opening[OPENING_BYTES + 1] = "";
    int size = gzread(file, opening, OPENING_BYTES);
    bool is_gzip = !gzdirect(file);
    if (gzclose(file) == Z_OK && size == 0)
        return KIND_EMPTY;
    for (size_t i = 0; i < sizeof OPENINGS / sizeof *OPENINGS; i++)
        if (fnmatch(OPENINGS[i].pattern, opening, FNM_EXTMATCH) == 0)
            return OPENINGS[i].kind == KIND_ALIGNMENTS ? kind_of_records(path) : OPENINGS[i].kind;
    if (!is_gzip && has_only_numbers(opening + strcspn(opening, "\t\n"), JUNCTION_TABS))
        return KIND_JUNCTION_COUNTS;
    bool is_index = is_gzip ? has_only_numbers(opening, CRAI_TABS) : is_block_index(opening, (uint64_t)status.st_size);
    return is_index ? KIND_INDEX : KIND_OTHER;
}
