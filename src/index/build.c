/* From a FASTA file to an index file. Each step that sorts runs beside one that writes what came before. */
#include "build.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bwt/buckets.h"
#include "bwt/cover_ranks.h"
#include "bwt/fm_writer.h"
#include "bwt/text.h"
#include "fingerprint.h"
#include "haplotypes/panel.h"
#include "paths.h"
#include "support/log.h"
#include "support/parallel.h"

typedef struct {
    BucketRange range;
    Pages blocks, samples;
    SortedRows sorted;
} RangeOutput;

typedef struct {
    FmWriter fm;
    const IndexBuildOptions *options;
    uint64_t range_rows;
    IndexWriter writer;
    Sorter *sorter;
    Fasta fasta;
    int64_t bases;     /* the FASTA's own, */
    long long contigs; /* as these are */
    VariantFile panel;
    HaplotypeTables haplotypes;
    Genome genome;
    Cover cover;
    Pages words, ranks;
    Text text;
    Buckets buckets;
    RangeOutput sorting, writing;
} Build;

static bool may_replace(const char *path, const struct stat *fasta, Error *error) {
    struct stat old;
    if (stat(path, &old) != 0)
        return true;
    if (!S_ISREG(old.st_mode))
        return FAIL(error, "cannot write the index %s: it is not a regular file; name a file with -o", path);
    if (fasta->st_dev == old.st_dev && fasta->st_ino == old.st_ino)
        return FAIL(error, "the index %s would overwrite the FASTA file; choose another name with -o", path);
    return old.st_size == 0 || starts_as_index(path) ||
           FAIL(error, "%s exists, and is not an index; remove it, or choose another name with -o", path);
}

static bool open_output(Build *build, Error *error) {
    const char *fasta_path = build->options->fasta_path, *chosen = build->options->index_path;
    bool is_stdin = strcmp(fasta_path, "-") == 0;
    if (!chosen && (is_stdin || fnmatch("/dev/@(stdin|fd/*)", fasta_path, FNM_EXTMATCH) == 0))
        return FAIL(error, "a FASTA on stdin or in <(...) gives the index no name; choose one with -o");
    if (chosen && (strcmp(chosen, "-") == 0 || chosen[0] == '\0'))
        return FAIL(error, "the index must be a file; name one with -o");
    struct stat fasta;
    if ((is_stdin ? fstat(STDIN_FILENO, &fasta) : stat(fasta_path, &fasta)) != 0)
        return FAIL(error, "cannot open %s: %s; check the FASTA file's path", fasta_path, strerror(errno));
    const char *stem = chosen ? chosen : fasta_path;
    char *path = path_with_suffix(stem, strlen(stem), chosen ? "" : index_suffix(build->options->bisulfite), error);
    bool ok = path && may_replace(path, &fasta, error) && index_writer_open(&build->writer, path, error);
    free(path);
    return ok;
}

static bool read_panel(Build *build, Error *error) {
    HaplotypeTables *tables = &build->haplotypes;
    double start = clock_seconds();
    if (!panel_read(tables, &build->panel, &build->fasta, build->options->min_frequency, error))
        return false;
    PanelHeader *header = &build->writer.file.panel;
    *header = (PanelHeader){tables->haplotype_count, tables->alleles.size / sizeof(Allele),
                            tables->bases.size / sizeof(BaseWord), tables->insertions.size / sizeof(LongInsertion)};
    log_info("made %" PRIu64 " local haplotypes, with %" PRIu64 " long insertions, in %.1f s", header->haplotypes,
             header->insertions, clock_seconds() - start);
    return true;
}

static bool side_by_side(Build *build, ParallelBody *both, Error *error) {
    return parallel_for(build->options->threads, 2, both, build, error);
}

static bool lay_out_and_digest(void *context, size_t item, int thread, Error *error) {
    (void)thread;
    Build *build = context;
    return item == 0 ? index_writer_lay_out(&build->writer, error)
                     : genome_digest(&build->genome, &build->fasta, build->options->threads, error);
}

static bool read_genome(Build *build, Error *error) {
    const IndexBuildOptions *options = build->options;
    IndexHeader *header = &build->writer.file.header;
    if ((options->panel_path && !panel_open(&build->panel, options, error)) ||
        !fasta_read(&build->fasta, options, error) ||
        !fingerprint_record(header, options->fasta_path, options->threads, error))
        return false;
    build->bases = build->fasta.end - REFERENCE_MARGIN;
    build->contigs = (long long)(build->fasta.contigs.size / sizeof(Contig));
    if ((options->panel_path && !read_panel(build, error)) ||
        !genome_pack(&build->genome, &build->fasta, options->threads, error))
        return false;
    header->flags = (options->bisulfite ? INDEX_FLAG_BISULFITE : 0) | (options->panel_path ? INDEX_FLAG_HAPLOTYPES : 0);
    header->reference_length = (uint64_t)build->genome.length;
    header->contig_count = build->fasta.contigs.size / sizeof(Contig);
    header->name_bytes = build->fasta.names.size;
    header->run_count = build->genome.runs.size / sizeof(LetterRun);
    bool ok = side_by_side(build, lay_out_and_digest, error);
    pages_free(&build->fasta.letters);
    return ok;
}

static bool write_genome(Build *build, Error *error) {
    const void *arrays[] = {
        [SECTION_CONTIGS] = build->fasta.contigs.data,
        [SECTION_NAMES] = build->fasta.names.data,
        [SECTION_DIGESTS] = build->genome.digests,
        [SECTION_LETTER_RUNS] = build->genome.runs.data,
        [SECTION_WORDS] = build->genome.words.data,
        [SECTION_WINDOWS] = build->haplotypes.windows.data,
        [SECTION_ALLELES] = build->haplotypes.alleles.data,
        [SECTION_ALLELE_BASES] = build->haplotypes.bases.data,
        [SECTION_INSERTIONS] = build->haplotypes.insertions.data,
    };
    for (Section section = SECTION_CONTIGS; section < SECTION_BLOCKS; section++)
        if (!index_writer_append(&build->writer, section, arrays[section], build->writer.file.sections[section].bytes,
                                 error))
            return false;
    return true;
}

/* Counts the suffixes that the text now stands for, and readies the sorter for them. */
static bool prepare_sorter(Build *build, uint64_t *capacity, Error *error) {
    *capacity = build->range_rows;
    buckets_free(&build->buckets);
    return buckets_count(&build->buckets, &build->text, build->options->threads, error) &&
           build->sorter->prepare(build->sorter, &build->text, &build->buckets, capacity, error);
}

static bool sort_cover(Build *build, Error *error) {
    int threads = build->options->threads;
    if (!text_pack(&build->words, &build->genome, build->options->bisulfite, threads, error))
        return false;
    cover_fill(&build->cover);
    build->text =
        (Text){.words = build->words.data, .cover = &build->cover, .length = 2 * (uint64_t)build->genome.length};
    uint64_t capacity = 0;
    Pages order = {0};
    bool ok = prepare_sorter(build, &capacity, error) &&
              pages_reserve(&order, build->buckets.rows * sizeof(uint32_t), error) &&
              pages_reserve(&build->ranks, build->buckets.rows * sizeof(uint32_t), error);
    for (BucketRange range = {0}; ok && range.first_row + range.rows < build->buckets.rows;) {
        range = next_range(&build->buckets, range, capacity);
        ok = build->sorter->sort_cover(build->sorter, range, (uint32_t *)order.data + range.first_row, error);
    }
    ok = ok && rank_cover(order.data, build->ranks.data, build->buckets.rows, threads, error);
    pages_free(&order);
    build->text.ranks = build->ranks.data;
    return ok;
}

static bool sort_cover_and_write_genome(void *context, size_t item, int thread, Error *error) {
    (void)thread;
    return item == 0 ? sort_cover(context, error) : write_genome(context, error);
}

static bool sort_range(Sorter *sorter, RangeOutput *output, Error *error) {
    if (!pages_reserve(&output->blocks, blocks_in_range(output->range) * sizeof(RankBlock), error) ||
        !pages_reserve(&output->samples, output->range.rows * sizeof(uint32_t), error))
        return false;
    output->sorted = (SortedRows){.blocks = output->blocks.data, .samples = output->samples.data};
    return sorter->sort_rows(sorter, output->range, &output->sorted, error);
}

static bool sort_range_and_write_previous(void *context, size_t item, int thread, Error *error) {
    (void)thread;
    Build *build = context;
    if (item == 0)
        return build->sorting.range.rows == 0 || sort_range(build->sorter, &build->sorting, error);
    return build->writing.range.rows == 0 ||
           fm_writer_add(&build->fm, build->writing.range, &build->writing.sorted, error);
}

static bool sort_all_rows(Build *build, Error *error) {
    uint64_t capacity = 0;
    if (!prepare_sorter(build, &capacity, error))
        return false;
    build->fm.writer = &build->writer;
    do {
        RangeOutput spare = build->writing;
        build->writing = build->sorting;
        build->sorting = spare;
        build->sorting.range = next_range(&build->buckets, build->writing.range, capacity);
        if (!side_by_side(build, sort_range_and_write_previous, error))
            return false;
    } while (build->sorting.range.rows > 0);
    return true;
}

static double lap(double *since) {
    double start = *since;
    *since = clock_seconds();
    return *since - start;
}

static bool run_steps(Build *build, Error *error) {
    const IndexBuildOptions *options = build->options;
    const IndexFile *file = &build->writer.file;
    double since = clock_seconds();
    if (!open_output(build, error))
        return false;
    build->sorter = options->card < 0 ? cpu_sorter_new(options->threads, error)
                                      : GPU_CODE(gpu_sorter_new)(options->card, options->gpu_memory, error);
    if (!build->sorter || !read_genome(build, error))
        return false;
    log_info("read %" PRId64 " bases in %lld contig%s in %.1f s", build->bases, build->contigs, plural(build->contigs),
             lap(&since));
    if (!side_by_side(build, sort_cover_and_write_genome, error))
        return false;
    genome_free(&build->genome);
    haplotype_tables_free(&build->haplotypes);
    log_info("ranked a sample of the suffixes in %.1f s", lap(&since));
    if (!sort_all_rows(build, error))
        return false;
    log_info("sorted %" PRIu64 " suffixes in %.1f s", build->buckets.rows, lap(&since));
    if (!index_writer_commit(&build->writer, error))
        return false;
    log_info("finished writing %s (%.1f MB) in %.1f s", file->path, (double)file->bytes / 1e6, lap(&since));
    return true;
}

bool index_build_in_ranges(const IndexBuildOptions *options, uint64_t range_rows, Error *error) {
    Build build = {.options = options, .range_rows = range_rows};
    bool ok = run_steps(&build, error);
    if (build.sorter)
        build.sorter->free(build.sorter);
    Pages *pages[] = {&build.words,           &build.ranks,          &build.sorting.blocks,
                      &build.sorting.samples, &build.writing.blocks, &build.writing.samples};
    for (size_t i = 0; i < sizeof pages / sizeof *pages; i++)
        pages_free(pages[i]);
    buckets_free(&build.buckets);
    genome_free(&build.genome);
    haplotype_tables_free(&build.haplotypes);
    variant_file_close(&build.panel);
    fasta_free(&build.fasta);
    fm_writer_free(&build.fm);
    index_writer_close(&build.writer);
    return ok;
}

bool index_build(const IndexBuildOptions *options, Error *error) {
    return index_build_in_ranges(options, UINT64_MAX, error);
}
