/* Writes the planted genes: their annotation, and processed pseudogenes. */
#pragma once
#include <inttypes.h>

#include "fastq_file.h"
#include "mkrna_genes.h"
#include "sequencer.h"

enum { GENES_A_ROUND = 512, LINE_ROOM = 2048, LINE_WIDTH = 60, PSEUDOGENE_TAIL = 20, PSEUDOGENE_SPACER = 300 };

/* With as many attributes as GENCODE has, so that the file takes as long to read. */
static inline bool append_feature(const Transcriptome *all, int64_t number, int rank, const char *type, Exon span,
                                  int exon, Buffer *text, Error *error) {
    const Gene *gene = &all->genes[number];
    const char *kind = gene->kind == CODING ? "protein_coding" : "lncRNA";
    int64_t before = all->genome->starts[gene->contig] - 1;
    int64_t first = gene_place(gene, gene->step > 0 ? span.start : span.end - 1) - before;
    if (!buffer_reserve(text, LINE_ROOM, error))
        return false;
    text->size += snprintf(
        text->data + text->size, LINE_ROOM,
        "%.1000s\tmkrna\t%s\t%" PRId64 "\t%" PRId64 "\t.\t%c\t%c\tgene_id \"SIMG%011" PRId64 "\"; transcript_id "
        "\"SIMT%09" PRId64 "%02d\"; gene_type \"%s\"; gene_name \"G%" PRId64 "\"; transcript_type \"%s\"; "
        "transcript_name \"G%" PRId64 "-%d\"; exon_number %d; level 2; transcript_support_level \"1\"; tag \"basic\"; "
        "tag \"simulated\"; note \"This text stands for the identifiers that other databases have for the gene, the "
        "transcript, the exon and the protein\";\n",
        all->genome->names[gene->contig], type, first, first + span.end - span.start - 1, gene->step > 0 ? '+' : '-',
        strcmp(type, "CDS") == 0 ? '0' : '.', number, number, rank, kind, number, kind, number, rank, exon + 1);
    return true;
}

static inline bool append_gene(const Transcriptome *all, int64_t number, Buffer *text, Error *error) {
    const Gene *gene = &all->genes[number];
    bool ok = true;
    for (int rank = 0; rank < gene->isoform_count; rank++) {
        const Isoform *isoform = &gene->isoforms[rank];
        const Exon *exons = isoform->exons, span = {exons->start, exons[isoform->exon_count - 1].end};
        if (!isoform->is_annotated)
            continue;
        ok = ok && append_feature(all, number, rank, "transcript", span, 0, text, error);
        for (int i = 0; i < isoform->exon_count; i++)
            ok = ok && append_feature(all, number, rank, "exon", exons[i], i, text, error) &&
                 (gene->kind != CODING || append_feature(all, number, rank, "CDS", exons[i], i, text, error));
    }
    return ok;
}

typedef struct {
    const Transcriptome *all;
    FastqFile file;
    int64_t first;
    FastqBlock blocks[GENES_A_ROUND];
} AnnotationWriter;

static inline bool pack_gene(void *context, size_t item, int thread, Error *error) {
    (void)thread;
    AnnotationWriter *writer = context;
    return append_gene(writer->all, writer->first + (int64_t)item, &writer->blocks[item].text, error) &&
           fastq_pack(&writer->file, &writer->blocks[item], error);
}

static inline bool write_annotation(const Transcriptome *all, const char *path, Error *error) {
    static AnnotationWriter writer; /* its buffers last until the program ends */
    writer = (AnnotationWriter){.all = all, .file.path = path};
    bool ok = fastq_create(&writer.file, error);
    for (; ok && writer.first < all->gene_count; writer.first += GENES_A_ROUND) {
        int64_t count = smaller(GENES_A_ROUND, all->gene_count - writer.first);
        ok = parallel_for(usable_cores(), count, pack_gene, &writer, error);
        for (int i = 0; ok && i < count; i++)
            ok = fastq_write(&writer.file, &writer.blocks[i], error);
    }
    return ok && fastq_finish(&writer.file, error);
}

/* A copy of the spliced transcript that lacks some of its 5' end, and has drifted by 0.3 to 15%. */
static inline bool append_pseudogene(const Genome *genome, const Gene *gene, Random *random, Buffer *text,
                                     Error *error) {
    const Isoform *whole = gene->isoforms;
    double drift = random_log_uniform(random, .003, .15);
    int64_t lost = random_bits(random) % 2 ? 0 : random_below(random, whole->length);
    if (!buffer_reserve(text, whole->length + PSEUDOGENE_TAIL + PSEUDOGENE_SPACER, error))
        return false;
    for (const Exon *exon = whole->exons; exon < whole->exons + whole->exon_count; exon++)
        for (int offset = exon->start; offset < exon->end; offset++) {
            char base = gene_base(genome, gene, offset);
            if (lost-- <= 0)
                text->data[text->size++] = (char)(random_fraction(random) < drift ? other_base(random, base) : base);
        }
    for (int i = 0; i < PSEUDOGENE_TAIL + PSEUDOGENE_SPACER; i++)
        text->data[text->size++] = (char)(i < PSEUDOGENE_TAIL ? 'A' : random_base(random));
    return true;
}

/* All in one contig. As in human, one coding gene in eight has any, and those have four or so. */
static inline bool write_pseudogenes(const Transcriptome *all, const char *path, Error *error) {
    Random random = {all->seed};
    Buffer bases = {0};
    FILE *file = fopen(path, "w");
    if (!file)
        return FAIL(error, "can't create %s: %s", path, strerror(errno));
    bool ok = true;
    for (const Gene *gene = all->genes; gene < all->genes + all->gene_count; gene++)
        for (bool more = gene->kind == CODING && random_below(&random, 8) == 0; ok && more;
             more = random_below(&random, 4) > 0)
            ok = append_pseudogene(all->genome, gene, &random, &bases, error);
    for (size_t at = 0; at < bases.size; at += LINE_WIDTH)
        fprintf(file, "%s%.*s\n", at ? "" : ">pseudogenes\n", (int)smaller(LINE_WIDTH, (int64_t)(bases.size - at)),
                bases.data + at);
    buffer_free(&bases);
    return (fclose(file) == 0 || FAIL(error, "cannot write %s: %s", path, strerror(errno))) && ok;
}
