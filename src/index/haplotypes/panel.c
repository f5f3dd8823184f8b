#include "panel.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../genome.h"
#include "alleles.h"
#include "carriers.h"
#include "support/limits.h"
#include "support/log.h"
#include "support/sorted_names.h"

enum { SPACER = 64 }; /* N around each long insertion, more than an alignment gains by crossing */

typedef struct {
    const char *name;
    uint32_t number;
    bool is_read;
} PanelContig;

typedef struct {
    VariantFile *file;
    const Fasta *fasta;
    double min_frequency;
    PanelContig *contigs; /* by name */
    size_t contig_count;
    bool has_contig;
    int64_t last_position;
    WindowMaker maker;
    Carriers carriers;
    uint64_t *bits;
    uint64_t fates[ALLELE_FATES], unphased_records, incomplete_records;
} Panel;

bool panel_open(VariantFile *file, const IndexBuildOptions *options, Error *error) {
    const VariantUse use = {.option = "--haplotypes", .noun = "the panel", .wants_frequencies = true};
    return variant_file_open(file, options->panel_path, use, options->threads, error);
}

static bool sort_contigs(Panel *panel, Error *error) {
    panel->contig_count = panel->fasta->contigs.size / sizeof(Contig);
    if (!(panel->contigs = allocate_zeroed(panel->contig_count, sizeof *panel->contigs, error)))
        return false;
    const char *name = panel->fasta->names.data;
    for (uint32_t i = 0; i < panel->contig_count; i++, name += strlen(name) + 1)
        panel->contigs[i] = (PanelContig){.name = name, .number = i};
    qsort(panel->contigs, panel->contig_count, sizeof *panel->contigs, compare_strings);
    return true;
}

static const Contig *current_contig(const Panel *panel) {
    return (const Contig *)panel->fasta->contigs.data + panel->maker.contig;
}

static const char *record_contig(const Panel *panel) {
    return panel->file->contig.data;
}

static bool is_unsorted(const Panel *panel, Error *error) {
    return FAIL(error, "%.600s: record %" PRIu64 " (%.100s:%" PRId64 ") is out of order; sort it with bcftools sort",
                panel->file->path, panel->file->count, record_contig(panel), (int64_t)panel->file->record->pos + 1);
}

static bool end_contig(Panel *panel, Error *error) {
    return !panel->has_contig || windows_advance(&panel->maker, current_contig(panel), INT64_MAX, error);
}

static bool start_contig(Panel *panel, Error *error) {
    PanelContig wanted = {.name = record_contig(panel)};
    PanelContig *contig = bsearch(&wanted, panel->contigs, panel->contig_count, sizeof wanted, compare_strings);
    if (!contig)
        return FAIL(error,
                    "%.400s: record %" PRIu64 " is on '%.100s', and %.300s has no such contig (its first is '%.100s'); "
                    "rename it with bcftools annotate --rename-chrs, or leave it out with bcftools view -t",
                    panel->file->path, panel->file->count, wanted.name, panel->fasta->path, panel->fasta->names.data);
    if (contig->is_read)
        return is_unsorted(panel, error);
    contig->is_read = true;
    panel->has_contig = true;
    panel->last_position = -1;
    panel->maker.contig = contig->number;
    panel->maker.step = current_contig(panel)->start / WINDOW_STEP * WINDOW_STEP;
    panel->maker.variants.size = 0;
    return true;
}

static int64_t capitalise(char *letters) {
    int64_t length = 0;
    for (; letters[length]; length++)
        letters[length] = (char)toupper((unsigned char)letters[length]);
    return length;
}

/* A VCF file has N, or one of its bases, for an ambiguous letter. */
static bool check_reference(const Panel *panel, const Spelling *spelling, Error *error) {
    const char *letters = (const char *)panel->fasta->letters.data + spelling->position;
    const Contig *contig = current_contig(panel);
    int64_t room = contig->start + contig->length - spelling->position;
    bool fits = spelling->reference_length <= room;
    for (int64_t i = 0; fits && i < spelling->reference_length; i++)
        fits = letters[i] == spelling->reference[i] || !strchr("ACGT", letters[i]);
    return fits || FAIL(error,
                        "%.400s: record %" PRIu64 " (%.100s:%" PRId64 ") has REF %.20s, and %.300s has %.*s there; "
                        "give a panel that was made on this reference",
                        panel->file->path, panel->file->count, record_contig(panel),
                        (int64_t)panel->file->record->pos + 1, spelling->reference, panel->fasta->path,
                        room > 0 ? (int)min_int64(min_int64(room, spelling->reference_length), 20) : 20,
                        room > 0 ? letters : "no base");
}

static bool take_allele(Panel *panel, Spelling spelling, int allele, Error *error) {
    bcf1_t *record = panel->file->record;
    spelling.alternative = record->d.allele[allele];
    spelling.alternative_length = capitalise(record->d.allele[allele]);
    memset(panel->bits, 0, carrier_words(&panel->maker) * sizeof *panel->bits);
    double frequency = carriers_of(&panel->carriers, panel->file->header, record, allele, panel->bits);
    AlleleFate fate = allele_simplify(&spelling);
    if (fate == ALLELE_USED && bcf_has_filter(panel->file->header, record, "PASS") != 1)
        fate = ALLELE_FILTERED;
    else if (fate == ALLELE_USED && frequency < 0)
        fate = ALLELE_NO_FREQUENCY;
    else if (fate == ALLELE_USED && (frequency == 0 || (float)frequency < (float)panel->min_frequency))
        fate = ALLELE_RARE; /* in floats, as the file has them */
    panel->fates[fate]++;
    return fate != ALLELE_USED || allele_add(&panel->maker, &spelling, frequency, panel->bits, error);
}

/* Such a record's REF is often just N, and it may lie at the telomere after a contig's last base. */
static bool is_all_symbolic(const bcf1_t *record) {
    for (int allele = 1; allele < record->n_allele; allele++)
        if (!strpbrk(record->d.allele[allele], "<[]."))
            return false;
    return record->n_allele > 1;
}

static bool take_record(Panel *panel, Error *error) {
    bcf1_t *record = panel->file->record;
    if (panel->file->starts_contig && !(end_contig(panel, error) && start_contig(panel, error)))
        return false;
    if (record->pos < panel->last_position)
        return is_unsorted(panel, error);
    panel->last_position = record->pos;
    if (bcf_unpack(record, BCF_UN_FLT) != 0 || record->n_allele == 0)
        return FAIL(error, "%.700s: record %" PRIu64 " is damaged; mend it", panel->file->path, panel->file->count);
    if (record->pos < 0 || is_all_symbolic(record)) { /* the first is a telomere */
        panel->fates[ALLELE_SYMBOLIC] += record->n_allele - 1U;
        return true;
    }
    Spelling spelling = {.position = current_contig(panel)->start + min_int64(record->pos, MAX_CONTIG_LENGTH),
                         .reference = record->d.allele[0],
                         .reference_length = capitalise(record->d.allele[0])};
    if (!check_reference(panel, &spelling, error) ||
        !windows_advance(&panel->maker, current_contig(panel), spelling.position, error))
        return false;
    carriers_read(&panel->carriers, panel->file->header, record);
    for (int allele = 1; allele < record->n_allele; allele++)
        if (!take_allele(panel, spelling, allele, error))
            return false;
    panel->unphased_records += panel->carriers.lacks_phase;
    panel->incomplete_records += panel->carriers.lacks_genotype;
    return true;
}

static bool take_records(Panel *panel, Error *error) {
    while (variant_file_next(panel->file, error)) {
        if (panel->file->ended)
            return end_contig(panel, error);
        if (!take_record(panel, error))
            return false;
    }
    return false;
}

static bool report(const Panel *panel, Error *error) {
    const uint64_t *fates = panel->fates;
    log_info("%s has %" PRIu64 " records of %zu samples: %" PRIu64 " with unphased and %" PRIu64
             " with missing genotypes",
             panel->file->path, panel->file->count, panel->maker.haplotypes / 2, panel->unphased_records,
             panel->incomplete_records);
    log_info("ALT alleles: %" PRIu64 " used; skipped %" PRIu64 " rare, %" PRIu64 " without a frequency, %" PRIu64
             " filtered, %" PRIu64 " symbolic, %" PRIu64 " too long, %" PRIu64 " complex",
             fates[ALLELE_USED], fates[ALLELE_RARE], fates[ALLELE_NO_FREQUENCY], fates[ALLELE_FILTERED],
             fates[ALLELE_SYMBOLIC], fates[ALLELE_TOO_LONG], fates[ALLELE_COMPLEX]);
    return fates[ALLELE_USED] > 0 ||
           FAIL(error,
                "%.700s has no allele to use; give a panel with genotypes or AF and with FILTER PASS, or lower "
                "--min-allele-frequency",
                panel->file->path);
}

static bool append_insertions(HaplotypeTables *tables, Fasta *fasta, Error *error) {
    LongInsertion *insertions = (LongInsertion *)tables->insertions.data;
    size_t count = tables->insertions.size / sizeof *insertions;
    int64_t length = SPACER;
    for (size_t i = 0; i < count; i++)
        length += insertions[i].length + SPACER;
    if (length > MAX_CONTIG_LENGTH || fasta->end + length > REFERENCE_MARGIN + MAX_GENOME_LENGTH ||
        fasta->contigs.size / sizeof(Contig) >= MAX_CONTIGS)
        return FAIL(error, "%.700s and the panel's insertions are too large for an index; raise --min-allele-frequency",
                    fasta->path);
    Contig contig = {.start = fasta->end, .length = (int32_t)length};
    if (!pages_reserve(&fasta->letters, (size_t)(fasta->end + length), error) ||
        !buffer_append(&fasta->contigs, &contig, sizeof contig, error) || !buffer_append(&fasta->names, "", 1, error))
        return false;
    char *letters = fasta->letters.data;
    memset(letters + fasta->end, 'N', (size_t)length);
    fasta->end += SPACER;
    for (size_t i = 0; i < count; i++) {
        for (int32_t at = 0; at < insertions[i].length; at++)
            letters[fasta->end + at] = "ACGT"[base_at((const BaseWord *)tables->bases.data, insertions[i].start + at)];
        insertions[i].start = fasta->end;
        fasta->end += insertions[i].length + SPACER;
    }
    return true;
}

/* The windows are counted as the header will count them, with the contig of insertions. */
static bool reserve_windows(HaplotypeTables *tables, const Fasta *fasta, Error *error) {
    uint64_t count = window_count((uint64_t)length_with_margin(fasta->end), fasta->contigs.size / sizeof(Contig));
    return pages_reserve(&tables->windows, count * sizeof(uint32_t), error);
}

bool panel_read(HaplotypeTables *tables, VariantFile *file, Fasta *fasta, double min_frequency, Error *error) {
    size_t haplotypes = 2 * (size_t)bcf_hdr_nsamples(file->header);
    Panel panel = {.file = file,
                   .fasta = fasta,
                   .min_frequency = min_frequency,
                   .maker = {.tables = tables,
                             .haplotypes = haplotypes,
                             .least_carriers = max_int(1, (int)(min_frequency * (double)haplotypes))}};
    const Allele none = {.ends_window = true};
    bool ok = (panel.bits = allocate_zeroed(carrier_words(&panel.maker) + 1, sizeof *panel.bits, error)) &&
              sort_contigs(&panel, error) && reserve_windows(tables, fasta, error) &&
              buffer_append(&tables->alleles, &none, sizeof none, error) && append_bases(tables, "ACGT", 4, error) &&
              take_records(&panel, error) && report(&panel, error);
    free(panel.bits);
    free(panel.contigs);
    carriers_free(&panel.carriers);
    windows_free(&panel.maker);
    return ok && append_insertions(tables, fasta, error) && reserve_windows(tables, fasta, error);
}

void haplotype_tables_free(HaplotypeTables *tables) {
    pages_free(&tables->windows);
    buffer_free(&tables->alleles);
    buffer_free(&tables->bases);
    buffer_free(&tables->insertions);
}
