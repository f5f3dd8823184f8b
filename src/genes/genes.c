/* Gathers a file's exons into transcripts, and those into genes. The lines may come in any order. In GTF, an exon
 * names its transcript and gene. In GFF3 it names its parents, and a gene is the ancestor that has no parent. */
#include "genes/genes.h"

#include <stdlib.h>
#include <string.h>

#include "bucket_order.h"
#include "contig_names.h"
#include "support/log.h"
#include "support/starts_with.h"

enum { MAX_GENERATIONS = 16 }; /* ends a circle of parents */

typedef struct {
    Exon exon;
    uint32_t transcript;
} ListedExon;

/* Exons belong together when all of this agrees, and the two names that follow it. */
typedef struct {
    uint32_t contig, strand;
} TranscriptPlace;

typedef struct {
    const Reference *reference;
    FeatureFile file;
    ContigNames contigs;
    NameTable transcript_numbers, gene_numbers;
    NameTable parents; /* by a GFF3 feature's ID: an offset into the names */
    Buffer key, names, gene_names, transcripts, exons;
    uint32_t name_count, last_transcript;
    size_t without_gene, first_without_gene; /* GTF's exons that have no gene_id, and the line of the first */
    size_t exon_lines, coding_lines;
} GeneParser;

static bool add_name(GeneParser *parser, const char *name, Error *error) {
    return buffer_append(&parser->names, name, strlen(name) + 1, error);
}

/* Most exons follow another of their transcript, which spares the look-up. */
static bool continues_transcript(const GeneParser *parser, TranscriptPlace place, const char *name, const char *gene) {
    if (parser->exons.size == 0)
        return false;
    const Transcript *last = (const Transcript *)parser->transcripts.data + parser->last_transcript;
    const char *last_name = parser->names.data + last->name;
    return last->contig == place.contig && last->strand == place.strand && strcmp(last_name, name) == 0 &&
           strcmp(last_name + strlen(name) + 1, gene) == 0;
}

/* A transcript's name is followed by its gene's, which is empty in GFF3. */
static bool find_transcript(GeneParser *parser, TranscriptPlace place, const char *name, const char *gene,
                            Error *error) {
    Buffer *key = &parser->key;
    key->size = 0;
    if (!buffer_append(key, &place, sizeof place, error) || !buffer_append(key, name, strlen(name) + 1, error) ||
        !buffer_append(key, gene, strlen(gene), error))
        return false;
    const size_t *known = name_table_find(&parser->transcript_numbers, key->data, key->size);
    parser->last_transcript = (uint32_t)(known ? *known : parser->transcript_numbers.count);
    Transcript transcript = {.name = parser->names.size, .contig = place.contig, .strand = (uint8_t)place.strand};
    return known ||
           (name_table_add(&parser->transcript_numbers, key->data, key->size, parser->last_transcript, error) &&
            buffer_append(&parser->transcripts, &transcript, sizeof transcript, error) &&
            add_name(parser, name, error) && add_name(parser, gene, error));
}

static bool add_exon(GeneParser *parser, Exon exon, TranscriptPlace place, const char *name, const char *gene,
                     Error *error) {
    return (continues_transcript(parser, place, name, gene) || find_transcript(parser, place, name, gene, error)) &&
           buffer_append(&parser->exons, &(ListedExon){exon, parser->last_transcript}, sizeof(ListedExon), error);
}

static bool add_to_owners(GeneParser *parser, Exon exon, TranscriptPlace place, char *attributes, Error *error) {
    static const char *const GTF_KEYS[] = {"transcript_id", "gene_id"}, *const GFF3_KEYS[] = {"Parent", "gene_id"};
    bool has_parents = is_gff3(attributes);
    char *values[2];
    if (!cut_attributes(attributes, has_parents ? GFF3_KEYS : GTF_KEYS, values))
        return FAIL_AT_LINE(&parser->file, error, "%s", "a quote is never closed; is the file cut short?");
    if (!has_parents && (values[0] || values[1])) { /* either stands in for the other */
        if (!values[1] && parser->without_gene++ == 0)
            parser->first_without_gene = parser->file.line;
        return add_exon(parser, exon, place, values[!values[0]], values[values[1] != NULL], error);
    }
    if (!values[0])
        return FAIL_AT_LINE(&parser->file, error, "the exon has no %s in column 9; add it, or remove the line",
                            has_parents ? "Parent" : "gene_id or transcript_id");
    for (char *parent; (parent = strsep(&values[0], ","));) {
        unescape(parent);
        if (*parent && !add_exon(parser, exon, place, parent, "", error))
            return false;
    }
    return true;
}

static bool take_exon(GeneParser *parser, const Feature *feature, Error *error) {
    TranscriptPlace place = {.strand = feature->strand};
    if (feature->start >= feature->end)
        return FAIL_AT_LINE(&parser->file, error, "%s", "the exon starts after its end; swap the two");
    if (!contig_names_find(&parser->contigs, &parser->file, feature->contig, &place.contig, error))
        return false;
    if (place.contig == NO_CONTIG)
        return true;
    const Contig *contig = &parser->reference->contigs[place.contig];
    if (feature->end > contig->length)
        return FAIL_AT_LINE(&parser->file, error,
                            "the exon ends at %lld, past the %d bases of %.100s; use this assembly's annotation",
                            (long long)feature->end, contig->length, feature->contig);
    Exon exon = {contig->start + feature->start, contig->start + feature->end};
    return add_to_owners(parser, exon, place, feature->attributes, error);
}

/* Any GFF3 feature may have exons, but for a transcript's other parts, which are most of a file. */
static bool note_parent(GeneParser *parser, const Feature *feature, Error *error) {
    static const char *const KEYS[] = {"ID", "Parent"};
    char *values[2];
    if (!is_gff3(feature->attributes) || strcmp(feature->type, "CDS") == 0 || strstr(feature->type, "UTR") ||
        !cut_attributes(feature->attributes, KEYS, values) || !values[0] || !values[1])
        return true;
    *strchrnul(values[1], ',') = '\0';
    unescape(values[0]);
    unescape(values[1]);
    return name_table_find(&parser->parents, values[0], strlen(values[0])) ||
           (name_table_add(&parser->parents, values[0], strlen(values[0]), parser->names.size, error) &&
            add_name(parser, values[1], error));
}

static bool read_features(GeneParser *parser, Error *error) {
    for (Feature feature; feature_file_next(&parser->file, &feature, error);) {
        if (parser->file.ended)
            return true;
        bool is_exon = strcmp(feature.type, "exon") == 0 || strcmp(feature.type, "pseudogenic_exon") == 0;
        parser->exon_lines += is_exon;
        parser->coding_lines += strcmp(feature.type, "CDS") == 0;
        if (!(is_exon ? take_exon : note_parent)(parser, &feature, error))
            return false;
    }
    return false;
}

static bool check_exons(const GeneParser *parser, Error *error) {
    const ContigNames *contigs = &parser->contigs;
    const char *path = parser->file.path;
    if (parser->exons.size == 0 && contigs->lacking == 0)
        return FAIL(error, "%.700s has no line with 'exon' in column 3; --genes takes GTF or GFF3 with exons", path);
    if (parser->exons.size == 0)
        return FAIL(error,
                    "the reference has none of the contigs in %.500s, whose first is '%s' where the reference's is "
                    "'%.100s'; rename the annotation's contigs, or use this reference's annotation",
                    path, contigs->first_lacking, index_contig_name(contigs->index, 0));
    if (contigs->lacking > 0)
        log_warning("the reference lacks %zu contig%s of %s, such as '%s'; the genes there are left out",
                    contigs->lacking, plural((long long)contigs->lacking), path, contigs->first_lacking);
    if (parser->coding_lines > 2 * parser->exon_lines) /* as in a bacterium's file, where only RNA genes have exons */
        log_warning(
            "%s has %zu lines of CDS and only %zu of exons, and a gene without exons is left out; add them with "
            "gffread --force-exons",
            path, parser->coding_lines, parser->exon_lines);
    if (parser->without_gene > 0)
        log_warning(
            "%s lacks the gene_id of %zu exon%s, first on line %zu; such a transcript counts as a gene of its own",
            path, parser->without_gene, plural((long long)parser->without_gene), parser->first_without_gene);
    return true;
}

/* Ensembl and RefSeq put a feature's kind before its ID in GFF3. Without that, a gene's name is that of their GTF. A
 * transcript keeps it, as it does in the FASTA that gffread or RSEM makes. */
static size_t skip_kind(const GeneParser *parser, size_t name) {
    static const char *const KINDS[] = {"gene:", "transcript:", "gene-", "rna-"};
    for (size_t i = 0; i < sizeof KINDS / sizeof *KINDS; i++)
        if (starts_with(parser->names.data + name, KINDS[i]) && parser->names.data[name + strlen(KINDS[i])])
            return name + strlen(KINDS[i]);
    return name;
}

static size_t oldest_ancestor(const GeneParser *parser, size_t name) {
    for (int i = 0; i < MAX_GENERATIONS; i++) {
        const char *id = parser->names.data + name;
        const size_t *parent = name_table_find(&parser->parents, id, strlen(id));
        if (!parent)
            break;
        name = *parent;
    }
    return name;
}

static bool find_gene(GeneParser *parser, Transcript *transcript, Error *error) {
    const char *names = parser->names.data;
    size_t gene = transcript->name + strlen(names + transcript->name) + 1;
    if (!names[gene])
        gene = skip_kind(parser, oldest_ancestor(parser, transcript->name));
    const size_t *known = name_table_find(&parser->gene_numbers, names + gene, strlen(names + gene));
    transcript->gene = (uint32_t)(known ? *known : parser->gene_numbers.count);
    return known ||
           (name_table_add(&parser->gene_numbers, names + gene, strlen(names + gene), transcript->gene, error) &&
            buffer_append(&parser->gene_names, &gene, sizeof gene, error));
}

static bool find_genes(GeneParser *parser, Error *error) {
    Transcript *transcripts = (Transcript *)parser->transcripts.data;
    NameTable seen = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < parser->transcript_numbers.count; i++) {
        ok = find_gene(parser, &transcripts[i], error);
        const char *name = parser->names.data + transcripts[i].name;
        transcripts[i].repeats_name = name_table_find(&seen, name, strlen(name)) != NULL;
        transcripts[i].name_number = (uint32_t)seen.count;
        ok = ok && (transcripts[i].repeats_name || name_table_add(&seen, name, strlen(name), i, error));
    }
    parser->name_count = (uint32_t)seen.count;
    name_table_free(&seen);
    return ok;
}

static size_t transcript_of(const void *exon) {
    return ((const ListedExon *)exon)->transcript;
}

static int compare_exons(const void *first, const void *second) {
    const ListedExon *a = first, *b = second;
    return (a->exon.start > b->exon.start) - (a->exon.start < b->exon.start);
}

/* Exons of one transcript that overlap or touch become one. */
static bool gather_exons(Genes *genes, Buffer *list, Error *error) {
    const ListedExon *listed = (const ListedExon *)list->data;
    size_t count = list->size / sizeof *listed;
    BucketOrder order = {sizeof *listed, genes->transcript_count, transcript_of, compare_exons};
    if (!sort_by_buckets(list->data, count, order, error) ||
        !(genes->exons = allocate_zeroed(count, sizeof(Exon), error)))
        return false;
    for (size_t i = 0; i < count;) {
        uint32_t number = listed[i].transcript;
        Exon exon = listed[i].exon;
        for (; i < count && listed[i].transcript == number && listed[i].exon.start <= exon.end; i++)
            exon.end = max_int64(exon.end, listed[i].exon.end);
        Transcript *transcript = &genes->transcripts[number];
        if (transcript->exon_count++ == 0)
            transcript->first_exon = genes->exon_count;
        transcript->length += (int32_t)(exon.end - exon.start);
        genes->exons[genes->exon_count++] = exon;
    }
    return true;
}

bool genes_read(Genes *genes, const char *path, const Index *index, int threads, Error *error) {
    GeneParser parser = {.reference = index_reference(index)};
    bool ok = feature_file_open(&parser.file, path, threads, error) &&
              contig_names_init(&parser.contigs, index, error) && read_features(&parser, error) &&
              check_exons(&parser, error) && find_genes(&parser, error);
    *genes = (Genes){.names = parser.names.data,
                     .gene_names = (size_t *)parser.gene_names.data,
                     .transcripts = (Transcript *)parser.transcripts.data,
                     .gene_count = (uint32_t)parser.gene_numbers.count,
                     .transcript_count = (uint32_t)parser.transcript_numbers.count,
                     .name_count = parser.name_count};
    ok = ok && gather_exons(genes, &parser.exons, error);
    feature_file_close(&parser.file);
    contig_names_free(&parser.contigs);
    name_table_free(&parser.transcript_numbers);
    name_table_free(&parser.gene_numbers);
    name_table_free(&parser.parents);
    buffer_free(&parser.key);
    buffer_free(&parser.exons);
    return ok;
}

void genes_free(Genes *genes) {
    free(genes->names);
    free(genes->gene_names);
    free(genes->transcripts);
    free(genes->exons);
    *genes = (Genes){0};
}

bool genes_list_junctions(const Genes *genes, Buffer *list, Error *error) {
    for (uint32_t number = 0; number < genes->transcript_count; number++) {
        const Transcript *transcript = &genes->transcripts[number];
        const Exon *exons = &genes->exons[transcript->first_exon];
        for (uint32_t i = 1; i < transcript->exon_count; i++) {
            Junction junction = {.start = exons[i - 1].end,
                                 .length = (int32_t)(exons[i].start - exons[i - 1].end),
                                 .strand = transcript->strand,
                                 .is_annotated = true};
            if (junction.length >= MIN_INTRON && !buffer_append(list, &junction, sizeof junction, error))
                return false;
        }
    }
    return true;
}
